/* Triangles from a file as people have them, through assimp. */
#pragma once

#include "base/buffer.h"
#include "base/failure.h"

/* Start from zeros. */
typedef struct {
    buffer vertices;  /* three floats each, with the nodes' transforms applied */
    buffer triangles; /* three uint32_t each */
} mesh_file;

/* Free it either way. */
bool mesh_file_read(const char *path, mesh_file *mesh, failure *why);
void mesh_file_free(mesh_file *mesh);
