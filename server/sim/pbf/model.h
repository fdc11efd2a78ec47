/* A pbf session's constants and arrays, the same on every back end.
 *
 * Lengths are in support radii (two spacings) and times in seconds. So the kernels have no scale,
 * and a cell of the neighbour grid is the unit cube. */
#pragma once

#include "sim/vec.h"

enum {
    /* About 30 at rest. Any beyond this, in a badly crushed spot, are ignored for a substep. */
    PBF_MOST_NEIGHBOURS = 64,
    /* About 24 at rest. Only so many of a row of three cells are searched, so that the work stays
     * linear however many particles are crushed into one cell. */
    PBF_MOST_IN_ROW = 192,
    /* Lists are interleaved for this many particles, so that a vector or a warp reads one line. */
    PBF_CPU_LANES = 8,
    PBF_CUDA_LANES = 32,
};

/* A substep, in order. LAMBDA and CORRECT repeat for each iteration. */
typedef enum {
    PBF_STAGE_SORT,
    PBF_STAGE_NEIGHBOURS,
    PBF_STAGE_LAMBDA,
    PBF_STAGE_CORRECT,
    PBF_STAGE_MOVE,
    PBF_STAGE_SMOOTH,
    PBF_STAGE_CONFINE,
    PBF_STAGE_COUNT,
} pbf_stage;

/* Constant through a tick. */
typedef struct {
    vec size;
    vec gravity_kick; /* the velocity gained in a substep */
    uint32_t count;
    uint32_t cells_x, cells_y, cells_z; /* with an empty border, so that rows need no bounds */
    uint32_t substeps, iterations, sweep_count;
    float dt, top_speed;
    float smoothing;          /* XSPH's c for this dt */
    float confinement;        /* the velocity gained in a substep for each unit of vorticity */
    float tension, repulsion; /* the two halves of the artificial pressure */
    float escape;             /* how far a particle may back out of a pointer in a substep */
    float quanta;             /* of the stream, in a unit of length */
} pbf_model;

/* A pointer's path through a tick. */
typedef struct {
    vec from; /* w: the radius */
    vec path;
} pbf_sweep;

/* Particles are sorted by cell in every substep. Only the first two arrays outlast one. */
typedef struct {
    vec *position;        /* w: the particle's number, oldest first; exact up to 2^24 */
    vec *velocity;        /* w: unused */
    vec *previous;        /* `position` before the substep, in the new order */
    vec *guess;           /* where the particle is headed */
    vec *field;           /* `guess`, with w for neighbours: lambda, later the vorticity's size */
    vec *motion;          /* the velocity that the move gave; w: density */
    vec *curl;            /* vorticity */
    float *density;       /* as the last iteration found it */
    uint32_t *cell;       /* of each particle, in the old order */
    uint32_t *order;      /* old indexes, grouped by cell */
    uint32_t *cell_start; /* one more than there are cells */
    uint32_t *neighbour_count;
    uint32_t *neighbours; /* byte offsets into arrays of vec, which saves a shift for each pair */
} pbf_arrays;

SIM_INLINE uint32_t pbf_cell_count(const pbf_model *model) {
    return model->cells_x * model->cells_y * model->cells_z;
}

/* Particles that the arrays have room for: whole warps, and then the CPU's far-away dummy. */
SIM_INLINE size_t pbf_capacity(const pbf_model *model) {
    return ((size_t)model->count / PBF_CUDA_LANES + 2) * PBF_CUDA_LANES;
}

/* The bytes of the quantised positions. */
SIM_INLINE size_t pbf_rows_size(const pbf_model *model) {
    return (size_t)model->count * 3 * sizeof(int32_t);
}

/* Where particle i's list starts; its entries lie `lanes` apart. */
SIM_INLINE size_t pbf_list_start(uint32_t i, uint32_t lanes) {
    return (size_t)(i - i % lanes) * PBF_MOST_NEIGHBOURS + i % lanes;
}

/* X(member, length) for every array: drives measuring, allocating, freeing and comparing. */
#define PBF_EACH_ARRAY(X, model)                                                                   \
    X(position, pbf_capacity(model))                                                               \
    X(velocity, pbf_capacity(model))                                                               \
    X(previous, pbf_capacity(model))                                                               \
    X(guess, pbf_capacity(model))                                                                  \
    X(field, pbf_capacity(model))                                                                  \
    X(motion, pbf_capacity(model))                                                                 \
    X(curl, pbf_capacity(model))                                                                   \
    X(density, pbf_capacity(model))                                                                \
    X(cell, pbf_capacity(model))                                                                   \
    X(order, pbf_capacity(model))                                                                  \
    X(cell_start, (size_t)pbf_cell_count(model) + 1)                                               \
    X(neighbour_count, pbf_capacity(model))                                                        \
    X(neighbours, pbf_capacity(model) * PBF_MOST_NEIGHBOURS)
