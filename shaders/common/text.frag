uniform sampler2D atlas;

in vec2 in_atlas;
in vec4 ink;
out vec4 color; // premultiplied

void main() {
    float cover = texture(atlas, in_atlas).r;
    color = vec4(ink.rgb, 1.0) * ink.a * (in_atlas.x < 0.0 ? 1.0 : cover);
}
