// A capsule, or the scalp from the table.
#include "common/table.glsl"
#include "strands/studio.glsl"

uniform vec4 limb[2]; // one end and the radius; the other end and what it is
uniform float from_lamp;

out vec3 at;
out vec3 normal;

const int STEPS = 40; // as in renderer.c

void capsule() {
    int quad = gl_VertexID / 6, corner = gl_VertexID % 6;
    int column = quad % STEPS + (0x16 >> corner & 1), row = quad / STEPS + (0x34 >> corner & 1);
    int far_half = row / (STEPS / 2 + 1);
    float turn = 6.2831853 * float(column % STEPS) / float(STEPS), rise = 3.1415927 * float(row - far_half) / float(STEPS);
    vec3 axis = normalize(limb[1].xyz - limb[0].xyz + vec3(0.0, 1e-9, 0.0));
    vec3 across = normalize(cross(axis, abs(axis.z) < 0.9 ? vec3(0.0, 0.0, 1.0) : vec3(1.0, 0.0, 0.0)));
    normal = sin(rise) * (cos(turn) * across + sin(turn) * cross(axis, across)) - cos(rise) * axis;
    // A little small, so that the scalp's flat triangles lie over it.
    at = limb[far_half].xyz + 0.985 * limb[0].w * normal;
}

void main() {
    if (limb[1].w < -0.5) {
        at = table_entry(2 * gl_VertexID).xyz;
        normal = table_entry(2 * gl_VertexID + 1).xyz;
    } else {
        capsule();
    }
    gl_Position = project((view * vec4(at, 1.0)).xyz);
    if (from_lamp > 0.0)
        gl_Position = vec4(2.0 * under_lamp(at) - 1.0, 1.0);
}
