// The picture wherever no ray meets the glass. trace.frag draws the rest over it.
#include "spring/bar.glsl"

in vec2 screen;
out vec4 color;

void main() {
    vec3 origin = eye.xyz / radius, direction = normalize(to_world(view_ray(screen))), on_table;
    vec3 mirrored = polish(origin, direction, on_table) * back_wall(direction * vec3(1.0, -1.0, 1.0));
    color = vec4(background.z > 0.0 ? picture_at(screen) : to_display(room(origin, direction) + mirrored), 1.0);
}
