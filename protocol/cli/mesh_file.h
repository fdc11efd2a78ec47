/* Triangles and lines from a file as people have them, through assimp. */
#pragma once

#include "base/buffer.h"
#include "base/failure.h"

/* Start from zeros. */
typedef struct {
    buffer vertices;  /* three floats each, with the nodes' transforms applied */
    buffer triangles; /* three uint32_t each */
    buffer segments;  /* of polylines, in the file's order: two uint32_t each */
} mesh_file;

/* Free it either way. */
bool mesh_file_read(const char *path, mesh_file *mesh, failure *why);
void mesh_file_free(mesh_file *mesh);

typedef struct {
    double low[3], high[3];
} mesh_bounds;

static inline size_t mesh_corner_count(const mesh_file *mesh) {
    return mesh->triangles.size / sizeof(uint32_t);
}

/* A vertex that no face uses does not count. */
mesh_bounds mesh_bounds_of(const mesh_file *mesh);
double mesh_longest_side(mesh_bounds box);

/* With `fit` above 0 it is centred, and its longest side gets that length. */
void mesh_resize(mesh_file *mesh, double scale, double fit);
