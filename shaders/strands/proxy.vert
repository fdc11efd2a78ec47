// The box round the strands, outside which no pixel needs shading.
#include "common/scene.glsl"

uniform vec4 proxy[2];

void main() {
    gl_Position = project((view * vec4(mix(proxy[0].xyz, proxy[1].xyz, box_corner(gl_VertexID)), 1.0)).xyz);
    gl_Position.z = 0.0;
}
