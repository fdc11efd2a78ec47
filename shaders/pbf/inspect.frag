// Shows one pass by itself.
#include "pbf/surface.glsl"

uniform sampler2D source;
uniform float content; // 0 depth, 1 thickness, 2 normals

in vec2 screen;
out vec4 color;

void main() {
    vec4 value = texture(source, screen);
    vec3 shown = vec3(sqrt(value.a));
    if (content == 0.0)
        shown = vec3(clamp(0.5 - 0.8 * (value.r - eye.w) / high.w, 0.08, 1.0) * sign(value.r));
    if (content == 2.0)
        shown = (0.5 + 0.5 * to_world(unpack_normal(value))) * sign(value.w);
    color = vec4(shown, 1.0);
}
