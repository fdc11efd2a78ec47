// The session's box is a little too large here, so that the fragment shader has room to soften the true edge.
#include "common/scene.glsl"

out vec4 clip;

void main() {
    vec3 margin = vec3(0.004 * eye.w);
    vec3 at = mix(low.xyz - margin, high.xyz + margin, box_corner(gl_VertexID));
    clip = gl_Position = project((view * vec4(at, 1.0)).xyz);
}
