#include "pbf/sprites.h"

enum { ROW_TEXELS = 2048, GHOST_LAYERS = 2 };

/* In spacings. A particle's ghosts slide out of it as it comes from FAR to NEAR a wall. */
static const float GHOST_STEP = 1.55f, NEAR = 0.55f, FAR = 1.0f;

/* As a whole number, which a float holds exactly. */
static float pack_color(vec3s color) {
    float packed = 0;
    for (int channel = 0; channel < 3; channel++)
        packed = 256 * packed + roundf(255 * glm_clamp_zo(color.raw[channel]));
    return packed;
}

static void add(sprites *self, vec4s texel) {
    buffer_append(&self->texels, &texel, sizeof texel);
}

static size_t added(const sprites *self) {
    return self->texels.size / sizeof(vec4s);
}

static void add_particles(sprites *self, const shot *frame) {
    decant_array position = shot_array(frame, "position", 3);
    decant_array colors = shot_array(frame, "color", 3);
    float common = colors.rows ? pack_color(shot_vector(colors, 0)) : 0;
    for (size_t i = 0; i < position.rows; i++)
        add(self, glms_vec4(shot_vector(position, i),
                            i < colors.rows ? pack_color(shot_vector(colors, i)) : common));
}

/* Earlier ghosts get ghosts too, which fills the corners. */
static void add_ghosts(sprites *self, box tank, int axis, float spacing) {
    for (size_t i = 0, count = added(self); i < count; i++) {
        vec4s texel = ((const vec4s *)(const void *)self->texels.data)[i];
        float to_low = texel.raw[axis] - tank.low.raw[axis];
        float to_high = tank.high.raw[axis] - texel.raw[axis];
        float nearness = glm_clamp_zo((FAR - fminf(to_low, to_high) / spacing) / (FAR - NEAR));
        for (int layer = 0; nearness > 0 && layer < GHOST_LAYERS; layer++) {
            texel.raw[axis] += copysignf(nearness * GHOST_STEP * spacing, to_low - to_high);
            add(self, texel);
        }
    }
}

bool sprites_upload(sprites *self, const shot *frame, box tank, float spacing, failure *why) {
    buffer_clear(&self->texels);
    add_particles(self, frame);
    self->count = added(self);
    add_ghosts(self, tank, 0, spacing);
    add_ghosts(self, tank, 2, spacing);
    self->with_ghosts = added(self);
    size_t rows = self->with_ghosts / ROW_TEXELS + 1;
    if (!buffer_pad(&self->texels, (rows * ROW_TEXELS - self->with_ghosts) * sizeof(vec4s)))
        return failure_no_memory(why);
    if (rows > self->rows) {
        glDeleteTextures(1, &self->texture);
        self->texture = gl_texture(GL_RGBA32F, ROW_TEXELS, (int)rows, NULL);
        self->rows = rows;
    }
    glBindTexture(GL_TEXTURE_2D, self->texture);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, ROW_TEXELS, (int)rows, GL_RGBA, GL_FLOAT,
                    self->texels.data);
    return true;
}

void sprites_free(sprites *self) {
    glDeleteTextures(1, &self->texture);
    buffer_free(&self->texels);
}
