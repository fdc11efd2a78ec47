/* What surrounds every kind: the sky, the floor, the sun, the pointers and a glass tank. */
#pragma once

#include "camera.h"
#include "gl.h"
#include "shot.h"

/* One of the user's images. */
typedef struct {
    GLuint texture; /* 0 if there is none */
    float aspect;
} stage_picture;

enum { STAGE_BACKDROP, STAGE_GLASS, STAGE_BLUR, STAGE_PROGRAM_COUNT };

typedef struct {
    GLuint programs[STAGE_PROGRAM_COUNT], scene, vertices;
    stage_picture background, matcap;
    gl_target shadow, shadow_scratch; /* a renderer adds optical depth into `shadow` */
    float pixel;                      /* its size at depth 1, in the picture being drawn */
} stage;

/* Call stage_close either way. */
bool stage_open(stage *self, failure *why);
void stage_close(stage *self);

/* `texels` are RGBA bytes, from the top row down. `name` is for the message. */
bool stage_set_picture(stage_picture *picture, const char *name, int width, int height,
                       const void *texels, failure *why);

/* Fills the shaders' Scene block, and clears the shadow. */
void stage_begin(stage *self, const camera *lens, box subject, const shot *frame,
                 const gl_target *out);

/* Starts using a program that includes common/world.glsl. It takes texture units 0 and 1. */
void stage_use(const stage *self, GLuint program);

/* A Gaussian blur in place; `sigma` is a share of the target's height. */
void stage_blur(const stage *self, const gl_target *target, const gl_target *scratch, float sigma);

/* Softens the shadow, then draws all that lies behind the liquid. */
void stage_draw_backdrop(const stage *self, const gl_target *out);

void stage_draw_glass(const stage *self, bool near_side);
