// A mesh over the water, a strip for each instance, moved to where its sunlight lands on the floor.
#include "pool/light.glsl"

uniform vec2 quads;

out vec2 entered; // in sides of the lit floor
out float light;

void main() {
    vec2 at = vec2(gl_VertexID / 2, gl_InstanceID + gl_VertexID % 2) / quads * map_size;
    vec4 water = smooth_texture(surface, at);
    vec3 entry = vec3(at.x, max(slab.z + water.x * slab.w, 0.0), at.y), unused;
    vec3 bent = refract(-sun.xyz, normal_of(water.yz), 1.0 / WATER_INDEX);
    float reach = entry.y / max(-bent.y, 0.3);
    light = meet_solids(entry, bent, unused) < reach ? 0.0 : sun_reaches(entry);
    entered = at / lit_floor.zw;
    gl_Position = vec4(2.0 * (at + reach * bent.xz - lit_floor.xy) / lit_floor.zw - 1.0, 0.0, 1.0);
}
