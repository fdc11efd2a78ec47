// Numbers from 0 to 1 that depend only on a place, with the same bits on every driver.
float hash(vec2 cell) {
    uvec2 bits = uvec2(ivec2(floor(cell)) + 32768) * uvec2(0x9e3779b1u, 0x85ebca77u);
    uint mixed = (bits.x ^ bits.y ^ bits.y >> 15) * 0xc2b2ae3du;
    return float((mixed ^ mixed >> 16) & 0xffffu) / 65535.0;
}

float value_noise(vec2 at) {
    vec2 t = smoothstep(0.0, 1.0, fract(at));
    return mix(mix(hash(at), hash(at + vec2(1.0, 0.0)), t.x),
               mix(hash(at + vec2(0.0, 1.0)), hash(at + 1.0), t.x), t.y);
}
