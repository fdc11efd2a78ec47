#include "common/light.glsl"

// For each metre. It goes with the tank's size, so that a cup and a lake both look like water.
vec3 absorption(vec3 dye) {
    return (0.06 + dye) * 1.6 / high.w;
}
