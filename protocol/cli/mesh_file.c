#include "cli/mesh_file.h"

#include "base/file.h"
#include "cli/cli.h"

#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <math.h>
#include <string.h>

enum { MOST_FILE_BYTES = 1 << 30 };

static const unsigned STEPS = aiProcess_Triangulate | aiProcess_PreTransformVertices |
                              aiProcess_RemoveComponent | aiProcess_JoinIdenticalVertices |
                              aiProcess_ValidateDataStructure;

/* Without these, corners that differ only in how they are shaded become one vertex. */
static const int NOT_GEOMETRY = aiComponent_NORMALS | aiComponent_TANGENTS_AND_BITANGENTS |
                                aiComponent_COLORS | aiComponent_TEXCOORDS |
                                aiComponent_BONEWEIGHTS | aiComponent_ANIMATIONS |
                                aiComponent_LIGHTS | aiComponent_CAMERAS;

/* assimp skips a line that starts with a byte order mark or a blank, and a vertex with a number
 * such as ".5". Either moves every later index by one. */
static void tidy_obj(buffer *text) {
    buffer tidy = {0};
    uint8_t last = '\n';
    for (size_t i = 0; i < text->size; i++) {
        uint8_t byte = text->data[i] == '\r' ? '\n' : text->data[i] == '\t' ? ' ' : text->data[i];
        if (last == '\n' && (byte == ' ' || byte == '\n'))
            continue;
        if (last == ' ' && byte == '.')
            buffer_append(&tidy, "0", 1);
        buffer_append(&tidy, &byte, 1);
        last = byte;
    }
    buffer_append(&tidy, "\n", 1);
    buffer_free(text);
    *text = tidy;
}

static const struct aiScene *import(const char *path, buffer *bytes,
                                    const struct aiPropertyStore *settings) {
    bool is_obj = cli_has_extension(path, ".obj"), is_stl = cli_has_extension(path, ".stl");
    if (!is_obj && !is_stl && !cli_has_extension(path, ".ply"))
        return aiImportFileExWithProperties(path, STEPS, NULL,
                                            settings); /* it may name other files */
    if (bytes->size >= 3 && !memcmp(bytes->data, "\xef\xbb\xbf", 3))
        memmove(bytes->data, bytes->data + 3, bytes->size -= 3);
    if (is_obj)
        tidy_obj(bytes);
    if (bytes->failed)
        return NULL;
    return aiImportFileFromMemoryWithProperties((const char *)bytes->data, (unsigned)bytes->size,
                                                STEPS,
                                                is_obj   ? "obj"
                                                : is_stl ? "stl"
                                                         : "ply",
                                                settings);
}

static bool add_part(const char *path, const struct aiMesh *part, mesh_file *mesh, failure *why) {
    uint32_t first = (uint32_t)(mesh->vertices.size / sizeof(float[3]));
    for (unsigned i = 0; i < part->mNumVertices; i++) {
        const float at[] = {part->mVertices[i].x, part->mVertices[i].y, part->mVertices[i].z};
        if (!isfinite(at[0] + at[1] + at[2]))
            return FAIL(why, FAILURE_INVALID, "%.300s has a vertex that is not finite", path);
        buffer_append(&mesh->vertices, at, sizeof at);
    }
    for (const struct aiFace *face = part->mFaces; face < part->mFaces + part->mNumFaces; face++)
        for (unsigned k = 0; face->mNumIndices > 1 && k < face->mNumIndices; k++)
            buffer_append(face->mNumIndices == 2 ? &mesh->segments : &mesh->triangles,
                          &(uint32_t){first + face->mIndices[k]}, sizeof(uint32_t));
    return !(mesh->vertices.failed || mesh->triangles.failed || mesh->segments.failed) ||
           failure_no_memory(why);
}

bool mesh_file_read(const char *path, mesh_file *mesh, failure *why) {
    buffer bytes = {0};
    struct aiPropertyStore *settings = aiCreatePropertyStore();
    bool ok = (settings || failure_no_memory(why)) &&
              file_read(path, MOST_FILE_BYTES, &bytes, why) &&
              (bytes.size || FAIL(why, FAILURE_INVALID, "%.300s is empty", path));
    if (ok && bytes.size > 1 &&
        (!memcmp(bytes.data, "\xff\xfe", 2) || !memcmp(bytes.data, "\xfe\xff", 2)))
        ok = FAIL(why, FAILURE_INVALID, "%.300s is UTF-16; save it as UTF-8", path);
    if (ok)
        aiSetImportPropertyInteger(settings, AI_CONFIG_PP_RVC_FLAGS, NOT_GEOMETRY);
    const struct aiScene *scene = ok ? import(path, &bytes, settings) : NULL;
    if (ok && bytes.failed)
        ok = failure_no_memory(why);
    if (ok && !scene)
        ok = FAIL(why, FAILURE_INVALID,
                  "%.200s is no OBJ, STL, PLY or glTF that can be read: %.200s", path,
                  aiGetErrorString());
    for (unsigned i = 0; ok && i < scene->mNumMeshes; i++)
        ok = add_part(path, scene->mMeshes[i], mesh, why);
    aiReleaseImport(scene);
    aiReleasePropertyStore(settings);
    buffer_free(&bytes);
    return ok &&
           (mesh->triangles.size || FAIL(why, FAILURE_INVALID, "%.300s holds no faces", path));
}

void mesh_file_free(mesh_file *mesh) {
    buffer_free(&mesh->vertices);
    buffer_free(&mesh->triangles);
    buffer_free(&mesh->segments);
}

mesh_bounds mesh_bounds_of(const mesh_file *mesh, size_t first, size_t end) {
    const float *vertices = (const float *)(const void *)mesh->vertices.data;
    const uint32_t *corners = (const uint32_t *)(const void *)mesh->triangles.data;
    mesh_bounds box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (size_t i = first; i < end; i++) {
        for (int axis = 0; axis < 3; axis++) {
            box.low[axis] = fmin(box.low[axis], vertices[3 * (size_t)corners[i] + axis]);
            box.high[axis] = fmax(box.high[axis], vertices[3 * (size_t)corners[i] + axis]);
        }
    }
    return box;
}

double mesh_longest_side(mesh_bounds box) {
    return fmax(box.high[0] - box.low[0], fmax(box.high[1] - box.low[1], box.high[2] - box.low[2]));
}

void mesh_resize(mesh_file *mesh, double scale, double fit) {
    mesh_bounds box = mesh_bounds_of(mesh, 0, mesh_corner_count(mesh));
    float *values = (float *)(void *)mesh->vertices.data;
    scale = fit > 0 && mesh_longest_side(box) > 0 ? fit / mesh_longest_side(box) : scale;
    for (size_t i = 0; i < mesh->vertices.size / sizeof *values; i++)
        values[i] =
            (float)(scale * (values[i] - (fit > 0 ? (box.low[i % 3] + box.high[i % 3]) / 2 : 0)));
}
