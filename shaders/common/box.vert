// The session's box as a strip of 14 vertices, wound counter-clockwise from outside. It is a little
// too large, so that the fragment shader has room to soften the true edge.
#include "common/scene.glsl"

out vec4 clip;

void main() {
    ivec3 corner = (ivec3(0x287a, 0x02af, 0x31e3) >> gl_VertexID) & 1;
    vec3 margin = vec3(0.004 * eye.w);
    vec3 at = mix(low.xyz - margin, high.xyz + margin, vec3(corner));
    clip = gl_Position = project((view * vec4(at, 1.0)).xyz);
}
