#include "common/light.glsl"

uniform vec2 material; // the refractive index; how strongly it is coloured, with water at 1

// For each metre. It goes with the tank's size, so that a cup and a lake both look like water.
vec3 absorption(vec3 dye) {
    return (0.06 + dye) * 1.6 * material.y / high.w;
}

// Of a triangle that just holds the unit circle.
vec2 sprite_corner(int vertex) {
    return vec2(1.7321 * float(vertex % 3 - 1), vertex % 3 == 1 ? 2.0 : -1.0);
}

vec2 on_screen(vec3 in_view) {
    return 0.5 + 0.5 * in_view.xy / (lens.xy * max(-in_view.z, lens.z));
}
