// Shades the G-buffer.
#include "strands/fibre.glsl"

uniform sampler2D strand_buffer;
uniform sampler2D strand_depth;

out vec4 color; // premultiplied

vec3 scattered(vec3 tangent, vec3 to_light, vec3 to_eye) {
    return shown == 2.0 ? kajiya_kay(tangent, to_light, to_eye) : marschner(tangent, to_light, to_eye);
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 stored = texelFetch(strand_buffer, pixel, 0);
    if (stored.a == 0.0)
        discard;
    float depth = lens.z * lens.w / (lens.w - texelFetch(strand_depth, pixel, 0).r * (lens.w - lens.z));
    vec3 ray = to_world(view_ray(gl_FragCoord.xy / vec2(textureSize(strand_buffer, 0))));
    vec3 at = eye.xyz + depth * ray, to_eye = -normalize(ray), tangent = normalize(stored.xyz + 1e-6);
    float bright = length(stored.xyz);

    // Light that has crossed fibres goes on, tinted. Some of it comes back from them too, which the
    // soft term stands for.
    vec2 shadow = shadow_at(at);
    vec3 albedo = to_linear(look.rgb), absorption = fibre_absorption();
    vec3 direct = shadow.y * exp(-shadow.x * (0.2 + 0.4 * absorption));
    vec3 spread = mix(0.1, 1.0, shadow.y) * exp(-shadow.x * (0.13 + 0.12 * absorption));
    float room = is_back_lit() ? 0.3 : 1.0, across = length(cross(tangent, lamp[2].xyz));
    vec3 light = LAMPLIGHT * (5.5 * direct * scattered(tangent, lamp[2].xyz, to_eye) + 0.3 * albedo * spread * across);
    light *= is_back_lit() ? 0.3 : 1.0;
    light += room * (0.8 * scattered(tangent, toward_fill(), to_eye) + vec3(0.2, 0.21, 0.24) * albedo);

    color = vec4(to_display(bright * bright * light), 1.0);
    if (shown == 3.0)
        color.rgb = 0.5 + 0.5 * tangent;
    if (shown == 4.0)
        color.rgb = vec3(shadow.y * exp(-0.3 * shadow.x));
    color *= stored.a;
}
