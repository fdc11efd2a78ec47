// Follows a ray to the water, where it is reflected and refracted, or to what it meets first.
#include "pool/basin.glsl"

uniform float show; // 1 for the normals, 2 for the caustics
uniform float wet;
uniform float deepest;

in vec2 screen;
out vec4 color;

// For each depth of the deepest water, so that a pool of any size has a pool's colour.
const vec3 ABSORPTION = vec3(0.50, 0.105, 0.06);
const vec3 SCATTERED = vec3(0.01, 0.12, 0.17);

vec3 ground(vec3 origin, vec3 direction) {
    vec3 behind = surroundings(origin, direction);
    vec2 at = origin.xz + direction.xz * (origin.y - low.y) / max(-direction.y, 1e-4);
    float height = high.y - low.y, shade = 0.0;
    for (float up = 0.0; up <= 1.0; up += 0.25) {
        vec2 raised = at + sun.xz / sun.y * height * up;
        float apart = length(raised - clamp(raised, low.xz, high.xz));
        shade = max(shade, smoothstep(height * (0.1 + 0.25 * up), 0.0, apart));
    }
    float close = exp(-3.0 * length(at - clamp(at, low.xz, high.xz)) / height);
    return behind * mix(vec3(1.0), vec3(0.45, 0.5, 0.6), shade) * (1.0 - 0.35 * close);
}

vec3 water_color(vec3 at, vec3 direction, vec3 normal, float blur) {
    vec3 bent = refract(direction, normal, 1.0 / WATER_INDEX);
    bent = normalize(vec3(bent.x, min(bent.y, -0.05), bent.z));
    vec3 start = vec3(at.x, clamp(at.y, 0.0, high.y * 0.999), at.z);
    Hit under = meet_basin(start, bent);
    under.reach = min(under.reach, high.w);
    vec3 end = start + under.reach * bent, passed = exp(-ABSORPTION * under.reach / deepest);
    vec3 filtered = exp(-ABSORPTION * max(at.y - end.y, 0.0) / deepest);
    vec3 below = mix(SCATTERED, thing_color(under, end, bent, 1.5 * blur, true, filtered), passed);

    vec3 mirrored = reflect(direction, normal);
    mirrored.y = abs(mirrored.y);
    Hit over = meet_basin(at + 1e-4 * high.w * normal, mirrored);
    vec3 above = over.thing == SKY
                     ? 1.5 * sky(mirrored)
                     : thing_color(over, at + over.reach * mirrored, mirrored, 3.0 * blur, false, vec3(1.0));
    if (over.thing == SKY)
        above += 60.0 * SUNLIGHT * smoothstep(0.990, 0.999, dot(mirrored, sun.xyz));
    return mix(below, above, fresnel(-dot(direction, normal), 0.035));
}

void main() {
    vec3 direction = normalize(to_world(view_ray(screen))), side;
    vec3 seen = ground(eye.xyz, direction);
    Hit hit = meet_basin(eye.xyz, direction);
    float reach = meet_relief(eye.xyz, direction, side);
    vec3 at = eye.xyz + min(reach, high.w + eye.w) * direction;
    vec4 water = smooth_texture(surface, at.xz);
    vec3 normal = side == vec3(0.0) ? normal_of(water.yz) : side;
    float wetness = reach < hit.reach ? smoothstep(wet, 2.0 * wet, at.y) : 0.0;

    if (hit.thing != SKY && wetness < 1.0)
        seen = thing_color(hit, eye.xyz + hit.reach * direction, direction, pixel * hit.reach, false, vec3(1.0));
    if (wetness > 0.0) {
        // The face of a bore is churned white.
        float foam = smoothstep(0.9, 2.4, length(water.yz)) * (0.4 + value_noise(at.xz / slab.w * 0.7));
        vec3 clear = water_color(at, direction, normal, pixel * reach);
        seen = mix(seen, mix(clear, vec3(0.85, 0.92, 0.95), 0.5 * foam), wetness);
    }
    color = vec4(to_display(seen), 1.0);
    if (background.z > 0.0 && hit.thing == SKY && wetness == 0.0)
        color.rgb = picture_at(screen);
    if (show == 1.0 && wetness > 0.0)
        color.rgb = 0.5 + 0.5 * normalize(normal * vec3(4.0, 1.0, 4.0)).xzy;
    if (show == 2.0)
        color.rgb = to_display(0.4 * textureLod(caustics, vec2(screen.x, 1.0 - screen.y), 0.0).rrr);
}
