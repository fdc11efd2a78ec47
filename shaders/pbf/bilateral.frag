// Pass 3: a bilateral filter along one axis, with its width fixed in metres.
#include "common/scene.glsl"

uniform sampler2D surface;
uniform vec2 axis;
uniform float width;      // how far it reaches
uniform float edge_width; // how far it blurs the cover, which rounds the outline
uniform float range;      // a step in depth that it still smooths over

out vec4 smoothed;

const float MOST_TAPS = 10.0;

void main() {
    ivec2 at = ivec2(gl_FragCoord.xy), size = textureSize(surface, 0);
    vec2 own = texelFetch(surface, at, 0).rg;
    smoothed = vec4(0.0);
    if (own.r == 0.0)
        return;
    float pixel = own.r * 2.0 * lens.y / float(size.y);
    float stride = max(1.0, width / pixel / MOST_TAPS);
    // The inverse of depth is linear across the screen on a plane, so planes stay planes.
    vec2 depth = vec2(1.0 / own.r, 1.0), cover = vec2(own.g, 1.0);
    for (float reach = stride; reach * pixel < width; reach += stride) {
        ivec2 offset = ivec2(axis * (reach + 0.5));
        vec2 a = texelFetch(surface, min(at + offset, size - 1), 0).rg;
        vec2 b = texelFetch(surface, max(at - offset, 0), 0).rg;
        vec2 near = max(1.0 - pow(reach * pixel / vec2(width, edge_width), vec2(2.0)), 0.0);
        near *= near;
        cover += near.y * vec2(a.g + b.g, 2.0);

        // Two taps that lie on one slope through this pixel count in full, however steep it is.
        vec2 depths = vec2(a.r, b.r), present = sign(depths), steps = (depths - own.r) / range;
        float bend = 0.5 * (steps.x + steps.y);
        vec2 alike = max(exp(-steps * steps), present.x * present.y * exp(-4.0 * bend * bend - 0.02 * steps * steps));
        vec2 weights = near.x * present * alike;
        depth += vec2(dot(weights, 1.0 / max(depths, lens.z)), weights.x + weights.y);
    }
    smoothed.rg = vec2(depth.y / depth.x, cover.x / cover.y);
}
