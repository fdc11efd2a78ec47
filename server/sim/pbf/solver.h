/* The pbf solver: what its back ends share, and what each must provide. */
#pragma once

#include "kinds/pbf.h"
#include "sim/pbf/model.h"
#include "sim/sim.h"

C_LINKAGE_BEGIN

typedef struct pbf_backend pbf_backend;

typedef struct {
    sim_state base;
    const pbf_backend *backend;
    pbf_model model;
    pbf_arrays arrays;     /* in the back end's memory */
    int32_t *quantised;    /* (count,3) in host memory */
    int32_t *device_rows;  /* CUDA only: the same on the device */
    uint32_t *cell_tally;  /* CUDA only: particles in each cell; zero between sorts */
    uint32_t *tile_totals; /* CUDA only: particles in each tile of cells */
    float shown_size[3], shown_spacing;
    int32_t *shown_colors;
    uint32_t color_rows;
} pbf_state;

struct pbf_backend {
    uint32_t lanes;
    bool (*allocate)(sim_context *context, pbf_state *state, failure *why);
    void (*release)(sim_context *context, pbf_state *state);
    bool (*step)(sim_context *context, sim_state *const *states, size_t count, failure *why);
    /* One stage of the first substep alone, so that it can be checked and timed. */
    bool (*run_stage)(sim_context *context, sim_state *const *states, size_t count, pbf_stage stage,
                      failure *why);
    bool (*quantise)(sim_context *context, sim_state *const *states, size_t count, failure *why);
};

extern const sim_solver PBF_SOLVER;
extern const pbf_backend PBF_CPU, PBF_CUDA;
extern const char *const PBF_STAGE_NAMES[PBF_STAGE_COUNT];

/* Brings `model` up to date with the parameters and pointers. */
void pbf_refresh_model(pbf_state *state);

/* Writes model.sweep_count sweeps. */
void pbf_write_sweeps(const pbf_state *state, pbf_sweep *sweeps);

/* Metres in the model's unit of length. */
static inline double pbf_unit(const pbf_params *params) {
    return 2 * params->spacing;
}

/* The stream's step in metres. */
float pbf_quantum(const pbf_params *params);

void pbf_archive(sim_context *context, sim_state *base, sim_archive *archive);

bool pbf_read_field(sim_context *context, sim_state *base, size_t field, sim_field *out,
                    failure *why);

C_LINKAGE_END
