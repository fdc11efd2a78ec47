#include "kinds/pbf.h"

#include "kinds/common.h"

#include <math.h>

enum { WATER_COLOR = 0x2c9fd2 };

/* Past this many spacings from the origin, a float no longer resolves a slow particle's move. */
static const double MOST_SPACINGS = 4096;

// clang-format off
static const kind_key BLOCK_KEYS[] = {
    {"min", KEY_VECTOR, offsetof(pbf_block, min), "m", "the low corner",
     .length = 3, .most = 1000, .required = true},
    {"max", KEY_VECTOR, offsetof(pbf_block, max), "m", "the high corner",
     .length = 3, .most = 1000, .required = true},
    {"color", KEY_COLOR, offsetof(pbf_block, color), "", "the liquid's colour",
     .fallback = {WATER_COLOR}},
};
static const kind_record BLOCK = KIND_RECORD(BLOCK_KEYS, pbf_block);

static const kind_key PARAMS[] = {
    {"size", KEY_VECTOR, offsetof(pbf_params, size), "m", "the tank's far corner",
     .length = 3, .least = 0.001, .most = 1000, .fallback = {1.6, 1, 0.8}},
    {"spacing", KEY_REAL, offsetof(pbf_params, spacing), "m", "between particles at rest",
     .least = 1e-4, .most = 10, .fallback = {0.04}},
    {"blocks", KEY_LIST, offsetof(pbf_params, block_count), "", "boxes of liquid at the start",
     .length = PBF_MOST_BLOCKS, .item = &BLOCK, .derived = "a column against the wall at x = 0"},
    {"substeps", KEY_INTEGER, offsetof(pbf_params, substeps), "",
     "steps in a tick; more make the liquid stiffer",
     .least = 1, .most = 64, .fallback = {3}, .live = true},
    {"iterations", KEY_INTEGER, offsetof(pbf_params, iterations), "",
     "density corrections in a substep",
     .least = 1, .most = 64, .fallback = {3}, .live = true},
    {"viscosity", KEY_REAL, offsetof(pbf_params, viscosity), "", "XSPH's c for a step of 1/120 s",
     .most = 1, .fallback = {0.03}, .live = true},
    {"vorticity", KEY_REAL, offsetof(pbf_params, vorticity), "",
     "the strength of vorticity confinement; 0 is off",
     .most = 1, .fallback = {0.1}, .live = true},
    {"cohesion", KEY_REAL, offsetof(pbf_params, cohesion), "",
     "the strength of the artificial pressure, which holds drops together; 0 is off",
     .most = 1, .fallback = {0.1}, .live = true},
    KIND_COMMON_KEYS("spacing / 32"),
};

static const kind_field FIELDS[] = {
    [PBF_POSITION] = {"position", "(N,3)", "m", "oldest particle first"},
    [PBF_VELOCITY] = {"velocity", "(N,3)", "m/s", "in the same order"},
    [PBF_DENSITY] = {"density", "(N)", "", "over rest density, with what the walls add"},
    [PBF_COLOR] = {"color", "(N,3)", "", "sRGB from 0 to 1"},
};

static const kind_preset PRESETS[] = {
    {"dam-break", "a column of water falls and runs along a tank",
     "{\"size\": [1.6, 1, 0.8], \"spacing\": 0.032}", .demo = {true, .knob = "spacing"}},
    {"two-dams", "columns of two colours meet in the middle",
     "{\"size\": [1.2, 0.9, 1.2], \"spacing\": 0.04, \"blocks\": ["
     "{\"min\": [0, 0, 0], \"max\": [0.48, 0.64, 0.48], \"color\": \"#2c9fd2\"},"
     "{\"min\": [0.72, 0, 0.72], \"max\": [1.2, 0.64, 1.2], \"color\": \"#f2d43c\"}]}",
     .demo = {true, .knob = "spacing"}},
};
// clang-format on

int64_t pbf_block_side(const pbf_block *block, int axis, double spacing) {
    return llrint((block->max[axis] - block->min[axis]) / spacing);
}

int64_t pbf_block_particles(const pbf_block *block, double spacing) {
    return pbf_block_side(block, 0, spacing) * pbf_block_side(block, 1, spacing) *
           pbf_block_side(block, 2, spacing);
}

double pbf_longest_side(const pbf_params *params) {
    return fmax(params->size[0], fmax(params->size[1], params->size[2]));
}

static bool check_tank(const pbf_params *params, failure *why) {
    for (int axis = 0; axis < 3; axis++) {
        double side = params->size[axis], spacings = side / params->spacing;
        if (spacings < 1 || spacings > MOST_SPACINGS)
            return FAIL(why, spacings < 1 ? FAILURE_INVALID : FAILURE_TOO_LARGE,
                        "params.size[%d] is %g, which is %g times params.spacing (%g); a side "
                        "must be 1 to %g spacings long",
                        axis, side, spacings, params->spacing, MOST_SPACINGS);
    }
    return kind_check_precision(&params->common, pbf_longest_side(params), why);
}

static bool check_block(const pbf_params *params, int index, failure *why) {
    const pbf_block *block = &params->blocks[index];
    double slack = 1e-4 * params->spacing; /* forgives corners that were computed in floats */
    for (int axis = 0; axis < 3; axis++) {
        if (block->max[axis] > params->size[axis] + slack)
            return FAIL(why, FAILURE_INVALID,
                        "params.blocks[%d].max[%d] is %g, outside the tank: params.size[%d] is %g",
                        index, axis, block->max[axis], axis, params->size[axis]);
        if (pbf_block_side(block, axis, params->spacing) < 1)
            return FAIL(why, FAILURE_INVALID,
                        "params.blocks[%d] runs from %g to %g along %c and holds no particle; max "
                        "must exceed min by more than half of params.spacing (%g)",
                        index, block->min[axis], block->max[axis], 'x' + axis, params->spacing);
    }
    for (int other = 0; other < index; other++) {
        const pbf_block *earlier = &params->blocks[other];
        bool apart = false;
        for (int axis = 0; axis < 3; axis++)
            apart |= block->min[axis] > earlier->max[axis] - slack ||
                     earlier->min[axis] > block->max[axis] - slack;
        if (!apart)
            return FAIL(why, FAILURE_INVALID,
                        "params.blocks[%d] overlaps params.blocks[%d]; blocks may only touch",
                        index, other);
    }
    return true;
}

/* A whole number of spacings on each axis, so that it starts at rest density. */
static pbf_block default_column(const pbf_params *params) {
    static const double SHARE[3] = {0.36, 0.72, 1};
    pbf_block block = {.color = WATER_COLOR};
    for (int axis = 0; axis < 3; axis++) {
        double layers = fmax(1, floor(SHARE[axis] * params->size[axis] / params->spacing + 1e-6));
        block.max[axis] = fmin(round(layers * params->spacing * 1e9) / 1e9, params->size[axis]);
    }
    return block;
}

static bool complete(void *values, kind_given given, failure *why) {
    pbf_params *params = values;
    if (!kind_was_given(&PBF_KIND.params, given, "precision"))
        params->common.precision = params->spacing / 32;
    if (!check_tank(params, why))
        return false;
    if (!kind_was_given(&PBF_KIND.params, given, "blocks")) {
        params->block_count = 1;
        params->blocks[0] = default_column(params);
    }
    for (int i = 0; i < params->block_count; i++)
        if (!check_block(params, i, why))
            return false;
    return true;
}

const kind_table PBF_KIND = {
    .name = "pbf",
    .help = "particles of liquid in a closed tank (Position Based Fluids)",
    .params = KIND_RECORD(PARAMS, pbf_params),
    .complete = complete,
    .fields = FIELDS,
    .field_count = COUNT_OF(FIELDS),
    .presets = PRESETS,
    .preset_count = COUNT_OF(PRESETS),
};
