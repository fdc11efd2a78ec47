/* A frame's particles as the texture that pbf/sprite.vert reads. Start from `(sprites){0}`. */
#pragma once

#include "camera.h"
#include "gl.h"
#include "shot.h"

typedef struct {
    GLuint texture;
    size_t rows;
    buffer texels;
    size_t count;
    /* Ghosts come after the particles. They carry the surface on through the side walls, so that
     * the rim which smoothing rounds off lies outside the tank and the waterline is sharp. */
    size_t with_ghosts;
} sprites;

bool sprites_upload(sprites *self, const shot *frame, box tank, float spacing, failure *why);
void sprites_free(sprites *self);
