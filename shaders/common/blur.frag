// A Gaussian along one axis.

uniform sampler2D source;
uniform vec2 stride; // the standard deviation is 1.7 of these

in vec2 screen;
out vec4 color;

void main() {
    color = 0.24 * texture(source, screen);
    color += 0.203 * (texture(source, screen + stride) + texture(source, screen - stride));
    color += 0.124 * (texture(source, screen + 2.0 * stride) + texture(source, screen - 2.0 * stride));
    color += 0.053 * (texture(source, screen + 3.0 * stride) + texture(source, screen - 3.0 * stride));
}
