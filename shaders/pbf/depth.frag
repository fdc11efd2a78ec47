// Pass 1: each sprite is cut to a sphere, and writes its linear view depth.
#include "common/scene.glsl"

uniform float radius;

in vec2 offset;
flat in float center_depth;
out vec4 surface; // r: depth, 0 where there is none; g: cover

void main() {
    float height = 1.0 - dot(offset, offset);
    if (height < 0.0)
        discard;
    float depth = max(center_depth - radius * sqrt(height), lens.z);
    gl_FragDepth = depth / lens.w;
    surface = vec4(depth, 1.0, 0.0, 0.0);
}
