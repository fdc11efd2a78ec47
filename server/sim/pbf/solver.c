/* The part of the pbf solver that is the same on every back end. */
#include "sim/pbf/solver.h"

#include <stdlib.h>

/* Of a spacing. A perfect lattice would stand on its own columns instead of flowing. */
static const double JITTER = 0.02;

const char *const PBF_STAGE_NAMES[PBF_STAGE_COUNT] = {
    "sort", "neighbours", "lambda", "correct", "move", "smooth", "confine",
};

static sim_needs measure(const void *values) {
    const pbf_params *params = values;
    double particles = 0, cells = 1;
    for (int64_t b = 0; b < params->block_count; b++)
        particles += (double)pbf_block_particles(&params->blocks[b], params->spacing);
    for (int axis = 0; axis < 3; axis++)
        cells *= ceil(params->size[axis] / pbf_unit(params)) + 2;
    /* The arrays of pbf_arrays; then the quantised rows, the encoder's past and its frames. */
    double particle_bytes = 7 * sizeof(vec) + (4 + PBF_MOST_NEIGHBOURS) * sizeof(uint32_t) + 96;
    double substep_work = particles * (110 + 35 * (double)params->iterations) + cells;
    return (sim_needs){
        .particles = particles,
        .bytes = (particles + 2 * PBF_CUDA_LANES) * particle_bytes + cells * 2 * sizeof(uint32_t) +
                 sizeof(pbf_state),
        .work = substep_work * (double)params->substeps,
    };
}

/* One row serves for all particles if they have the same colour. */
static bool list_colors(pbf_state *state, failure *why) {
    const pbf_params *params = state->base.params;
    state->color_rows = 1;
    for (int64_t b = 0; b < params->block_count; b++)
        if (params->blocks[b].color != params->blocks[0].color)
            state->color_rows = state->model.count;
    int32_t *out = state->shown_colors = calloc(3 * (size_t)state->color_rows, sizeof *out);
    for (int64_t b = 0, left = state->color_rows; out && b < params->block_count; b++)
        for (int64_t k = pbf_block_particles(&params->blocks[b], params->spacing); k && left;
             k--, left--)
            for (int shift = 16; shift >= 0; shift -= 8)
                *out++ = (int32_t)(params->blocks[b].color >> shift & 255);
    return out || failure_no_memory(why);
}

static bool allocate(sim_context *context, sim_state *base, failure *why) {
    pbf_state *state = (pbf_state *)base;
    state->backend = &PBF_CPU;
#ifdef DECANT_CUDA
    if (context->path == SIM_CUDA)
        state->backend = &PBF_CUDA;
#endif
    sim_needs needs = measure(base->params);
    if (needs.particles > 0x1p24 || needs.bytes > 0x1p34)
        return FAIL(why, FAILURE_TOO_LARGE,
                    "pbf holds at most 16777216 particles and 16 GB in one session; this one "
                    "needs %.0f and %.0f GB",
                    needs.particles, needs.bytes / 0x1p30);
    pbf_refresh_model(state);
    return list_colors(state, why) && state->backend->allocate(context, state, why);
}

static void release(sim_context *context, sim_state *base) {
    pbf_state *state = (pbf_state *)base;
    state->backend->release(context, state);
    free(state->shown_colors);
}

/* Fills a block with a lattice, numbering particles from `first`; returns the next number. */
static uint32_t fill_block(const pbf_params *params, const pbf_block *block, uint32_t first,
                           vec *position) {
    int64_t side[3];
    double pitch[3];
    for (int axis = 0; axis < 3; axis++) {
        side[axis] = pbf_block_side(block, axis, params->spacing);
        /* Where the count was rounded up, the lattice is squeezed to stay inside the block. */
        double extent = block->max[axis] - block->min[axis];
        pitch[axis] = fmin(params->spacing, extent / (double)side[axis]);
    }
    uint32_t number = first;
    for (int64_t k = 0; k < side[0] * side[1] * side[2]; k++, number++) {
        int64_t index[3] = {k % side[0], k / side[0] / side[2], k / side[0] % side[2]};
        float at[3];
        for (int axis = 0; axis < 3; axis++) {
            double chance = sim_random((uint64_t)params->common.seed, 3 * (uint64_t)number + axis);
            double place = (double)index[axis] + 0.5 + JITTER * (chance - 0.5);
            at[axis] = (float)((block->min[axis] + place * pitch[axis]) / pbf_unit(params));
        }
        position[number] = vec_make(at[0], at[1], at[2], (float)number);
    }
    return number;
}

static bool reset(sim_context *context, sim_state *base, failure *why) {
    pbf_state *state = (pbf_state *)base;
    const pbf_params *params = base->params;
    size_t size = state->model.count * sizeof(vec);
    vec *values = calloc(state->model.count + 1, sizeof(vec));
    if (!values)
        return failure_no_memory(why);
    bool ok = sim_copy(context, state->arrays.velocity, values, size, why);
    uint32_t number = 0;
    for (int64_t b = 0; b < params->block_count; b++)
        number = fill_block(params, &params->blocks[b], number, values);
    ok = ok && sim_copy(context, state->arrays.position, values, size, why);
    free(values);
    return ok;
}

static bool step(sim_context *context, sim_state *const *states, size_t count, failure *why) {
    for (size_t i = 0; i < count; i++)
        pbf_refresh_model((pbf_state *)states[i]);
    return ((pbf_state *)states[0])->backend->step(context, states, count, why);
}

static void describe(pbf_state *state) {
    const pbf_params *params = state->base.params;
    for (int axis = 0; axis < 3; axis++)
        state->shown_size[axis] = (float)params->size[axis];
    state->shown_spacing = (float)params->spacing;
    frame_sample *sample = &state->base.sample;
    sample_add_plain(sample, "size", 1, 3, state->shown_size);
    sample_add_plain(sample, "spacing", 1, 1, &state->shown_spacing);
    sample->particles = 1U << sample->channel_count;
    sample_add(sample, "position", CODING_POINTS, state->model.count, 3, pbf_quantum(params),
               state->quantised);
    if (state->color_rows > 1)
        sample->particles |= 1U << sample->channel_count;
    sample_add(sample, "color", CODING_STEPS, state->color_rows, 3, 1.0f / 255, state->shown_colors)
        ->stamp = 1;
}

static bool sample(sim_context *context, sim_state *const *states, size_t count, failure *why) {
    for (size_t i = 0; i < count; i++) {
        pbf_refresh_model((pbf_state *)states[i]);
        describe((pbf_state *)states[i]);
    }
    return ((pbf_state *)states[0])->backend->quantise(context, states, count, why);
}

static void make_tiny(void *values) {
    pbf_params *params = values;
    params->size[0] = 0.6;
    params->size[1] = params->size[2] = 0.32;
}

const sim_solver PBF_SOLVER = {
    .kind = &PBF_KIND,
    .state_size = sizeof(pbf_state),
    .measure = measure,
    .allocate = allocate,
    .release = release,
    .reset = reset,
    .step = step,
    .sample = sample,
    .read_field = pbf_read_field,
    .archive = pbf_archive,
    .make_tiny = make_tiny,
};
