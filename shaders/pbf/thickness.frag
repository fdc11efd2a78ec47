// Pass 2: the same sprites add up their chords. Seen from the sun they add up a shadow.
#include "pbf/liquid.glsl"

uniform float chord; // through a sphere's middle, less the share that neighbours overlap
uniform float from_sun;

in vec2 offset;
flat in vec3 ball;
flat in vec3 dye;
out vec4 sum; // a: thickness in diagonals of the tank, which suits half floats; rgb: dye times that

void main() {
    float through = chord * sqrt(max(1.0 - dot(offset, offset), 0.0));
    // What a solid hides counts only where there is nothing else, so that the blur keeps its colour.
    sum = vec4(dye, 1.0) * through * mix(1.0, 0.05, ball.z) / high.w;
    if (from_sun > 0.0)
        sum.rgb = through * (absorption(dye) + 2.5 / high.w);
}
