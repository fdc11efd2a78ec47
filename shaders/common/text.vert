uniform vec2 pixels;

layout(location = 0) in vec4 corner; // xy: pixels from the top left; zw: in the atlas, or negative
layout(location = 1) in vec4 tint;

out vec2 in_atlas;
out vec4 ink;

void main() {
    in_atlas = corner.zw;
    ink = tint;
    gl_Position = vec4((2.0 * corner.xy / pixels - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
