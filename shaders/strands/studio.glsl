// The lamp, and the shadows that it casts.
#include "common/light.glsl"

uniform vec4 lamp[4]; // across, up and toward it; the middle of its view, and half of that cube's side
uniform vec4 look;    // the fibres' colour in sRGB, and their roughness
uniform float style;  // 0 hair, 1 fur, 2 brush; -1 for an uploaded mesh
uniform float shown;  // the pass
uniform sampler2D first;
uniform sampler2D opacity;
uniform sampler2D solid;

const vec3 LAMPLIGHT = vec3(1.0, 0.95, 0.88);

// Where each layer of opacity ends behind the first strand, as a share of the lamp's depth.
const vec4 LAYERS = vec4(0.012, 0.035, 0.09, 0.3);

// From 0 to 1, with z away from the lamp.
vec3 under_lamp(vec3 at) {
    vec3 offset = (at - lamp[3].xyz) / lamp[3].w;
    return 0.5 + 0.5 * vec3(dot(offset, lamp[0].xyz), dot(offset, lamp[1].xyz), -0.999 * dot(offset, lamp[2].xyz));
}

// x: how many fibres the light has crossed; y: the share of it that gets past the body.
vec2 shadow_at(vec3 at) {
    vec3 place = under_lamp(at);
    vec2 size = vec2(textureSize(first, 0)), sum = vec2(0.0);
    vec4 layers = textureLod(opacity, place.xy, 0.0);
    layers.yzw -= layers.xyz;
    float total = 0.0;
    for (int k = 0; k < 9; k++) {
        vec2 texel = floor(place.xy * size) + vec2(k % 3, k / 3) - 0.5, weights = 1.5 - abs(texel - place.xy * size);
        float behind = place.z - textureLod(first, texel / size, 0.0).r;
        vec4 starts = vec4(0.0, LAYERS.xyz), passed = clamp((behind - starts) / (LAYERS - starts), 0.0, 1.0);
        float clear = 1.0 - smoothstep(0.004, 0.03, min(place.z, 1.0) - textureLod(solid, texel / size, 0.0).r);
        sum += weights.x * weights.y * vec2(dot(passed, layers), clear);
        total += weights.x * weights.y;
    }
    return place.xy == clamp(place.xy, 0.0, 1.0) ? sum / total : vec2(0.0, 1.0);
}

bool is_back_lit() {
    return shown == 1.0;
}

// A soft light beside the camera, which needs no shadow.
vec3 toward_fill() {
    return to_world(normalize(vec3(-0.45, 0.3, 0.85)));
}
