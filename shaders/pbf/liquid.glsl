#include "common/scene.glsl"

// A dye is minus the logarithm of a linear colour. Dyes add up as real ones do, so blue behind
// yellow looks green.
vec3 to_dye(vec3 srgb) {
    return -2.2 * log(max(srgb, 0.12));
}

// For each metre. It goes with the tank's size, so that a cup and a lake both look like water.
vec3 absorption(vec3 dye) {
    return (0.06 + dye) * 1.6 / high.w;
}
