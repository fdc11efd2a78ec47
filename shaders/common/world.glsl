// The sky, the floor and the pointers, as functions of a ray. So a liquid can reflect and refract
// them truly, including the parts that are off the screen. Colours are linear.
#include "common/light.glsl"

uniform sampler2D shadow; // the sunlight that the liquid takes from the floor, as optical depth

const vec3 SUNLIGHT = vec3(0.78, 0.70, 0.58);
const vec3 SKYLIGHT = vec3(0.34, 0.40, 0.50);
const vec3 HORIZON = vec3(0.66, 0.74, 0.84);

// The floor fades out a few tanks away, and the sky starts this far down to meet it.
const float SKY_DIP = 0.3;

vec3 sky(vec3 direction) {
    float up = max(direction.y + SKY_DIP, 0.0) / (1.0 + SKY_DIP);
    vec3 color = mix(HORIZON, vec3(0.10, 0.28, 0.70), 1.15 * up / (up + 0.16));
    // Clouds are a few crossed waves. They are there for the liquid to reflect.
    vec2 at = 3.2 * direction.xz / (up + 0.3);
    vec2 waves = sin(at + 1.1 * sin(1.3 * at.yx + vec2(0.5, 2.0)));
    float cloud = waves.x * waves.y + 0.2 * sin(3.1 * at.x + 3.0 * waves.y);
    cloud = smoothstep(-0.1, 1.0, cloud) * smoothstep(0.05, 0.6, up);
    float toward_sun = max(dot(direction, sun.xyz), 0.0);
    toward_sun *= toward_sun;
    toward_sun *= toward_sun;
    return mix(color, vec3(3.2, 3.15, 3.1), cloud) + SUNLIGHT * toward_sun * toward_sun;
}

// A bright patch of sky over the viewer's shoulder, which puts a spark on every drop.
vec3 sky_patch() {
    return to_world(normalize(vec3(0.45, 0.5, 0.75)));
}

// Of that and the sun, in a mirror.
float glint(vec3 mirrored, float sunny) {
    float off_sun = max(1.0 - dot(mirrored, sun.xyz), 0.0), off_patch = max(1.0 - dot(mirrored, sky_patch()), 0.0);
    return sunny * (30.0 * exp(-900.0 * off_sun) + 4.0 * exp(-40.0 * off_sun)) + 14.0 * exp(-45.0 * off_patch);
}

// The share of a pixel `width` wide that lines of the given thickness cover, one to each unit.
vec2 lines(vec2 at, vec2 width, float thickness) {
    vec2 a = at + 0.5 * (thickness + width), b = a - width;
    return ((floor(a) - floor(b)) * thickness + min(fract(a), thickness) - min(fract(b), thickness)) /
           width;
}

vec3 floor_color(vec2 at) {
    vec2 tile = (at - low.xz) / low.w, width = max(fwidth(tile), 1e-3);
    vec2 grout = lines(tile, width, 0.04), odd = lines(0.5 * tile - 0.25, 0.5 * width, 0.5);
    vec3 albedo = mix(vec3(0.80, 0.77, 0.72), vec3(0.64, 0.62, 0.59), odd.x + odd.y - 2.0 * odd.x * odd.y);
    albedo *= 1.0 - 0.6 * max(grout.x, grout.y);
    for (int i = 0; i < int(background.w); i++) {
        vec2 within = min(at - grates[i].xy, grates[i].zw - at) / low.w;
        vec2 plate = clamp(within / width + 0.5, 0.0, 1.0), slots = clamp((within - 0.12) / width + 0.5, 0.0, 1.0);
        slots *= lines(4.0 * tile, 4.0 * width, 0.6);
        albedo = mix(albedo, mix(vec3(0.36, 0.38, 0.41), vec3(0.015), slots.x * slots.y), plate.x * plate.y);
    }
    vec3 lit = exp(-texture(shadow, 0.5 + 0.5 * (at - shaded.xy) / shaded.zw).rgb);
    return albedo * (SKYLIGHT + SUNLIGHT * sun.y * lit);
}

// The distance to the nearest pointer on a ray, or FAR_AWAY; and its normal there.
float meet_pointers(vec3 origin, vec3 direction, out vec3 normal) {
    float nearest = FAR_AWAY;
    normal = -direction;
    for (int i = 0; i < int(sun.w); i++) {
        vec3 offset = origin - pointers[i].xyz;
        float along = -dot(offset, direction), radius = pointers[i].w;
        float square = along * along - dot(offset, offset) + radius * radius;
        float reach = max(along - sqrt(max(square, 0.0)), 0.0);
        if (square > 0.0 && along > 0.0 && reach < nearest) {
            nearest = reach;
            normal = normalize(offset + reach * direction);
        }
    }
    return nearest;
}

vec3 pointer_color(vec3 normal, vec3 direction) {
    vec3 light = SKYLIGHT * (1.1 + 0.3 * normal.y) + SUNLIGHT * max(dot(normal, sun.xyz), 0.0);
    float spot = smoothstep(0.95, 1.0, dot(reflect(direction, normal), sun.xyz));
    return mix(vec3(0.9, 0.2, 0.06) * light, HORIZON, fresnel(-dot(normal, direction), 0.04)) + spot;
}

// The floor or the sky.
vec3 surroundings(vec3 origin, vec3 direction) {
    float down = max(-direction.y, 1e-4), reach = max(origin.y - low.y, 0.0) / down;
    vec2 at = origin.xz + reach * direction.xz;
    float far_off = length(at - 0.5 * (low.xz + high.xz)) / high.w;
    float clear = step(direction.y, 0.0) * (1.0 - smoothstep(0.55, 1.7, far_off));
    return mix(sky(direction), floor_color(at), clear);
}
