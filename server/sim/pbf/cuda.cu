/* The CUDA back end's host side. State stays on the device; a tick sends one description of the
 * batch, replays one graph, and reads back a flag for each session. */
#include "sim/cuda/device.cuh"
#include "sim/pbf/kernels.cuh"
#include "sim/pbf/solver.h"

#include <string.h>

/* All that a tick's launches depend on. Parameters and pointers change without changing it. */
struct tick_plan {
    pbf_batch batch;
    uint32_t members, blocks, tiles, substeps, iterations, confined;
};

static uint32_t blocks_of(const pbf_model *model) {
    return (model->count + PARTICLE_THREADS - 1) / PARTICLE_THREADS;
}

/* With room for the entry after the last cell. */
static uint32_t tiles_of(const pbf_model *model) {
    return pbf_cell_count(model) / TILE_CELLS + 1;
}

static uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static void write_members(const cuda_queue *queue, sim_state *const *states,
                          const tick_plan *plan) {
    const pbf_batch *batch = &plan->batch;
    uint32_t block = 0, tile = 0, sweep = 0;
    for (uint32_t k = 0; k < plan->members; k++) {
        const pbf_state *state = (const pbf_state *)states[k];
        const pbf_model *model = &state->model;
        cuda_staged(queue, batch->members)[k] = {*model,
                                                 state->arrays,
                                                 state->cell_tally,
                                                 state->tile_totals,
                                                 state->device_rows,
                                                 block,
                                                 tile,
                                                 tiles_of(model),
                                                 sweep};
        cuda_staged(queue, batch->diverged)[k] = 0;
        for (uint32_t end = block + blocks_of(model); block < end; block++)
            cuda_staged(queue, batch->block_owner)[block] = k;
        for (uint32_t end = tile + tiles_of(model); tile < end; tile++)
            cuda_staged(queue, batch->tile_owner)[tile] = k;
        pbf_write_sweeps(state, cuda_staged(queue, batch->sweeps) + sweep);
        sweep += model->sweep_count;
    }
}

/* Describes the batch to the device, and fills `plan`. */
static bool send_batch(cuda_queue *queue, sim_state *const *states, size_t count, tick_plan *plan,
                       failure *why) {
    memset(plan, 0, sizeof *plan);
    plan->members = (uint32_t)count;
    size_t sweeps = 0;
    for (size_t k = 0; k < count; k++) {
        const pbf_model *model = &((const pbf_state *)states[k])->model;
        plan->blocks += blocks_of(model);
        plan->tiles += tiles_of(model);
        plan->substeps = larger(plan->substeps, model->substeps);
        plan->iterations = larger(plan->iterations, model->iterations);
        plan->confined |= model->confinement > 0;
        sweeps += model->sweep_count;
    }
    /* Sweeps go last, so that their number moves nothing else. */
    size_t indexes_at = count * sizeof(pbf_member);
    size_t sweeps_at = indexes_at + (count + plan->blocks + plan->tiles + 3) / 4 * sizeof(vec);
    size_t size = sweeps_at + sweeps * sizeof(pbf_sweep);
    if (!cuda_reserve_staging(queue, size, why))
        return false;
    char *device = queue->staged_on_device;
    uint32_t *indexes = (uint32_t *)(device + indexes_at);
    plan->batch = {(const pbf_member *)device, indexes, indexes + plan->blocks,
                   indexes + plan->blocks + plan->tiles, (const pbf_sweep *)(device + sweeps_at)};
    write_members(queue, states, plan);
    return cuda_copy(queue, device, queue->staged_on_host, size, why);
}

typedef void particle_kernel(pbf_batch batch, uint32_t substep, uint32_t iteration);

/* Launches a tick's kernels, and launches none after the first that fails. */
struct launcher {
    cuda_queue *queue;
    const tick_plan *plan;
    failure *why;
    bool ok;
    uint32_t substep, iteration;
};

static void over_particles(launcher *run, particle_kernel *kernel) {
    run->ok =
        run->ok && cuda_launch(run->queue, run->why, kernel, run->plan->blocks, PARTICLE_THREADS,
                               run->plan->batch, run->substep, run->iteration);
}

static void over_tiles(launcher *run, void (*kernel)(pbf_batch, uint32_t), uint32_t blocks) {
    run->ok = run->ok && cuda_launch(run->queue, run->why, kernel, blocks, TILE_CELLS,
                                     run->plan->batch, run->substep);
}

static void launch_stage(launcher *run, pbf_stage stage) {
    particle_kernel *const kernels[PBF_STAGE_COUNT] = {
        place_kernel, neighbours_kernel, lambda_kernel,  correct_kernel,
        move_kernel,  smooth_kernel,     confine_kernel,
    };
    if (stage == PBF_STAGE_SORT) {
        over_particles(run, tally_kernel);
        over_tiles(run, scan_within_tiles, run->plan->tiles);
        over_tiles(run, scan_tile_totals, run->plan->members);
        over_tiles(run, add_tile_starts, run->plan->tiles);
        over_particles(run, group_kernel);
    }
    if (stage != PBF_STAGE_CONFINE || run->plan->confined)
        over_particles(run, kernels[stage]);
}

static bool record_tick(cuda_queue *queue, const void *plan, failure *why) {
    launcher run = {queue, (const tick_plan *)plan, why, true, 0, 0};
    for (; run.substep < run.plan->substeps; run.substep++) {
        launch_stage(&run, PBF_STAGE_SORT);
        launch_stage(&run, PBF_STAGE_NEIGHBOURS);
        for (; run.iteration < run.plan->iterations; run.iteration++) {
            launch_stage(&run, PBF_STAGE_LAMBDA);
            launch_stage(&run, PBF_STAGE_CORRECT);
        }
        run.iteration = 0;
        launch_stage(&run, PBF_STAGE_MOVE);
        launch_stage(&run, PBF_STAGE_SMOOTH);
        launch_stage(&run, PBF_STAGE_CONFINE);
    }
    run.substep = 0;
    over_particles(&run, check_kernel);
    return run.ok;
}

static bool clear_tally(cuda_queue *queue, const pbf_state *state, failure *why) {
    size_t size = pbf_cell_count(&state->model) * sizeof(uint32_t);
    return cuda_check(queue, cudaMemsetAsync(state->cell_tally, 0, size, queue->stream),
                      "clearing GPU memory", why);
}

static bool step(sim_context *context, sim_state *const *states, size_t count, failure *why) {
    cuda_queue *queue = context->queue;
    tick_plan plan;
    bool ok = send_batch(queue, states, count, &plan, why) &&
              cuda_run_graph(queue, record_tick, &plan, sizeof plan, why) &&
              cuda_copy(queue, cuda_staged(queue, plan.batch.diverged), plan.batch.diverged,
                        count * sizeof(uint32_t), why);
    /* A sort that was cut short leaves tallies, which would send the next one out of bounds. */
    for (size_t k = 0; !ok && k < count; k++)
        clear_tally(queue, (const pbf_state *)states[k], NULL);
    if (!cuda_finish(queue, ok, why))
        return false;
    for (size_t k = 0; k < count; k++)
        states[k]->diverged = cuda_staged(queue, plan.batch.diverged)[k];
    return true;
}

static bool run_stage(sim_context *context, sim_state *const *states, size_t count, pbf_stage stage,
                      failure *why) {
    tick_plan plan;
    launcher run = {
        context->queue, &plan, why, send_batch(context->queue, states, count, &plan, why), 0, 0};
    launch_stage(&run, stage);
    return cuda_finish(context->queue, run.ok, why);
}

static bool quantise(sim_context *context, sim_state *const *states, size_t count, failure *why) {
    tick_plan plan;
    launcher run = {
        context->queue, &plan, why, send_batch(context->queue, states, count, &plan, why), 0, 0};
    over_particles(&run, quantise_kernel);
    for (size_t k = 0; run.ok && k < count; k++) {
        const pbf_state *state = (const pbf_state *)states[k];
        run.ok = cuda_copy(context->queue, state->quantised, state->device_rows,
                           pbf_rows_size(&state->model), why);
    }
    return cuda_finish(context->queue, run.ok, why);
}

static bool allocate(sim_context *context, pbf_state *state, failure *why) {
    cuda_queue *queue = context->queue;
    const pbf_model *model = &state->model;
    size_t tally_size = pbf_cell_count(model) * sizeof(uint32_t);
    bool ok = cuda_allocate_pinned(queue, (void **)&state->quantised, pbf_rows_size(model), why) &&
              cuda_allocate(queue, (void **)&state->device_rows, pbf_rows_size(model), why) &&
              cuda_allocate(queue, (void **)&state->tile_totals, tiles_of(model) * sizeof(uint32_t),
                            why) &&
              cuda_allocate(queue, (void **)&state->cell_tally, tally_size, why) &&
              clear_tally(queue, state, why);
#define ALLOCATE(member, length)                                                                   \
    ok = ok && cuda_allocate(queue, (void **)&state->arrays.member,                                \
                             (length) * sizeof *state->arrays.member, why);
    PBF_EACH_ARRAY(ALLOCATE, model)
#undef ALLOCATE
    return cuda_finish(queue, ok, why);
}

static void release(sim_context *context, pbf_state *state) {
    cuda_queue *queue = context->queue;
    cuda_release(queue, state->device_rows);
    cuda_release(queue, state->tile_totals);
    cuda_release(queue, state->cell_tally);
#define RELEASE(member, length) cuda_release(queue, state->arrays.member);
    PBF_EACH_ARRAY(RELEASE, &state->model)
#undef RELEASE
    cuda_finish(queue, true, NULL);
    cuda_release_pinned(queue, state->quantised);
}

const pbf_backend PBF_CUDA = {PBF_CUDA_LANES, allocate, release, step, run_stage, quantise};
