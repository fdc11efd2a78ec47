// Colours, reflection, and the picture of --background.
#include "common/scene.glsl"

uniform sampler2D picture; // in sRGB

vec3 to_linear(vec3 color) {
    return pow(color, vec3(2.2));
}

// Leaves all but the brightest colours alone, and rolls those off.
vec3 to_display(vec3 color) {
    const float KNEE = 0.75;
    vec3 over = max(color - KNEE, 0.0);
    color = min(color, KNEE) + (1.0 - KNEE) * over / (over + 1.0 - KNEE);
    return pow(max(color, 0.0), vec3(1.0 / 2.2));
}

// Schlick's share of light that is reflected.
float fresnel(float cosine, float head_on) {
    float away = 1.0 - clamp(cosine, 0.0, 1.0), square = away * away;
    return head_on + (1.0 - head_on) * square * square * away;
}

// A dye is minus the logarithm of a linear colour. Dyes add up as real ones do, so blue behind
// yellow looks green.
vec3 to_dye(vec3 srgb) {
    return -2.2 * log(max(srgb, 0.12));
}

vec3 picture_at(vec2 screen) {
    return texture(picture, 0.5 + (screen - 0.5) * background.xy * vec2(1.0, -1.0)).rgb;
}

// The picture as it lies behind a point, for light that was bent on its way there.
vec3 picture_behind(vec3 at) {
    vec4 seen = project((view * vec4(at, 1.0)).xyz);
    return to_linear(picture_at(0.5 + 0.5 * seen.xy / max(seen.w, lens.z)));
}
