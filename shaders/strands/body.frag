// A shop dummy or a brush's handle, the scalp, colliders and combs.
#include "strands/studio.glsl"

uniform vec4 limb[2];
uniform vec4 head[8];
uniform float head_count;

in vec3 at;
in vec3 normal;
out vec4 color;

// The normals of all the head's limbs, weighted by nearness, which hides where they join.
vec3 blended_normal() {
    vec3 sum = 1e-6 * normal;
    for (int k = 0; k < int(head_count); k++) {
        vec3 axis = head[2 * k + 1].xyz - head[2 * k].xyz, away = at - head[2 * k].xyz;
        away -= axis * clamp(dot(away, axis) / (dot(axis, axis) + 1e-12), 0.0, 1.0);
        sum += normalize(away) * exp(min(head[2 * k].w - length(away), 0.0) * 11.0 / head[0].w);
    }
    return sum;
}

void main() {
    float part = round(limb[1].w);
    vec3 direction = normalize(at - eye.xyz), outward = normalize(part == 1.0 ? blended_normal() : normal + 1e-6);
    outward = part < 0.0 && dot(outward, direction) > 0.0 ? -outward : outward;
    vec3 albedo = part == 2.0 ? vec3(0.9, 0.2, 0.06) : part == 0.0 ? vec3(0.3, 0.42, 0.5) : vec3(0.74, 0.66, 0.6);
    float gloss = 0.06;
    if (part == 1.0 && style == 2.0) {
        albedo = limb[0] == head[0] ? vec3(0.62, 0.38, 0.24) : vec3(0.015);
        gloss = 0.9;
    }
    if (part < 0.0) {
        albedo = 0.3 * to_linear(look.rgb);
        gloss = 0.0;
    }
    vec2 shadow = shadow_at(at + 0.012 * lamp[3].w * outward);
    vec3 lit = shadow.y * exp(-shadow.x * (0.35 + 0.12 * to_dye(look.rgb))) * LAMPLIGHT;
    float room = is_back_lit() ? 0.4 : 1.0;
    vec3 light = 0.7 * lit * max(dot(outward, lamp[2].xyz), 0.0);
    light += room * (vec3(0.13, 0.14, 0.16) * (1.0 + 0.5 * outward.y) + 0.22 * max(dot(outward, toward_fill()), 0.0));
    vec3 mirrored = reflect(direction, outward);
    vec2 off = 1.0 - vec2(dot(mirrored, lamp[2].xyz), dot(mirrored, toward_fill()));
    color = vec4(to_display(albedo * light + gloss * (lit * exp(-7.0 * off.x) + 0.4 * room * exp(-7.0 * off.y))), 1.0);
}
