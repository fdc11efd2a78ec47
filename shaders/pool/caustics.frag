// A patch of floor is as bright as the patch of surface whose light it gets is large.
uniform vec2 pixels;

in vec2 entered;
in float light;
out vec4 brightness;

void main() {
    vec2 across = dFdx(entered), down = dFdy(entered);
    float area = abs(across.x * down.y - across.y * down.x) * pixels.x * pixels.y;
    brightness = vec4(light * min(area, 7.0));
}
