/* Position Based Fluids in a closed box from the origin to `size`. */
#pragma once

#include "kinds/kind.h"

C_LINKAGE_BEGIN

enum { PBF_MOST_BLOCKS = 64 };

typedef struct {
    double min[3], max[3];
    int64_t color;
} pbf_block;

typedef struct {
    kind_common_params common;
    double size[3], spacing;
    int64_t block_count;
    pbf_block blocks[PBF_MOST_BLOCKS];
    int64_t substeps, iterations;
    double viscosity, vorticity, cohesion;
} pbf_params;

/* Indexes into the table's fields. */
typedef enum { PBF_POSITION, PBF_VELOCITY, PBF_DENSITY, PBF_COLOR } pbf_field;

extern const kind_table PBF_KIND;

double pbf_longest_side(const pbf_params *params);

/* How many particles the block holds along one axis. */
int64_t pbf_block_side(const pbf_block *block, int axis, double spacing);
int64_t pbf_block_particles(const pbf_block *block, double spacing);

C_LINKAGE_END
