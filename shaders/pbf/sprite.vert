// One triangle around each particle, which has half the set-up of a square. Point sprites would have
// a largest size, and would vanish once their centre left the screen.
#include "pbf/liquid.glsl"

uniform sampler2D particles; // xyz; w: the colour as 0xrrggbb
uniform float radius;
uniform float stride;   // 1 draws every particle
uniform float from_sun; // 1 draws onto the floor, for the shadow

out vec2 offset; // from the centre, in radii
flat out float center_depth;
flat out vec3 dye;

void main() {
    int index = gl_VertexID / 3 * int(stride), corner = gl_VertexID % 3, width = textureSize(particles, 0).x;
    vec4 particle = texelFetch(particles, ivec2(index % width, index / width), 0);
    offset = vec2(1.7321 * float(corner - 1), corner == 1 ? 2.0 : -1.0);
    dye = to_dye(vec3((ivec3(int(particle.w)) >> ivec3(16, 8, 0)) & 255) / 255.0);

    vec3 center = (view * vec4(particle.xyz, 1.0)).xyz;
    center_depth = -center.z;
    gl_Position = project(center + vec3(radius * offset, 0.0));
    if (from_sun > 0.0) {
        vec2 on_floor = particle.xz - sun.xz * (particle.y - low.y) / sun.y + radius * offset;
        gl_Position = vec4((on_floor - shaded.xy) / shaded.zw, 0.0, 1.0);
    }
}
