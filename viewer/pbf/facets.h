/* A frame's meshes, with normals that are smooth except at creases. Start from `(facets){0}`. */
#pragma once

#include "gl.h"
#include "shot.h"

typedef struct {
    gl_table corners; /* two texels each: the place and the normal */
    size_t count;     /* of triangles */
    buffer source;    /* the arrays that it was made from */
} facets;

/* Does nothing while the meshes stay the same. */
bool facets_upload(facets *self, const shot *frame, failure *why);
void facets_free(facets *self);
