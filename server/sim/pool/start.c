/* The pool's starting state: its water, and the islands as a bed under it. */
#include "sim/pool/solver.h"

#include <stdlib.h>

/* Where an upright line enters and leaves a solid. False if it misses. */
static bool cross_solid(const solid_params *solid, float x, float z, float *bottom, float *top) {
    vec offset = vec_make(x - (float)solid->position[0], 0, z - (float)solid->position[2], 0);
    if (solid->shape == SOLID_SPHERE) {
        *top = sqrtf(fmaxf((float)(solid->radius * solid->radius) - vec_dot(offset, offset), 0));
        *bottom = -*top;
    } else {
        float turn[4];
        solid_unit_rotation(solid, turn);
        vec back = vec_make(-turn[0], -turn[1], -turn[2], turn[3]);
        vec start = vec_rotate(back, offset), way = vec_rotate(back, vec_make(0, 1, 0, 0));
        const float starts[] = {start.x, start.y, start.z}, ways[] = {way.x, way.y, way.z};
        *bottom = -INFINITY;
        *top = INFINITY;
        for (int axis = 0; axis < 3; axis++) {
            float slope = ways[axis] == 0 ? 1e-20f : ways[axis],
                  half = (float)solid->size[axis] / 2;
            float a = (-half - starts[axis]) / slope, b = (half - starts[axis]) / slope;
            *bottom = fmaxf(*bottom, fminf(a, b));
            *top = fminf(*top, fmaxf(a, b));
        }
    }
    bool hit = *bottom < *top;
    *bottom += (float)solid->position[1];
    *top += (float)solid->position[1];
    return hit;
}

/* A box that is thinner than a cell could pass between the cells' centres, and hold no water back.
 */
static solid_params thickened(const grid_job *job, solid_params solid) {
    float turn[4];
    solid_unit_rotation(&solid, turn);
    for (int axis = 0; axis < 3; axis++) {
        vec way = vec_rotate(vec_make(turn[0], turn[1], turn[2], turn[3]), vec_axis(axis));
        solid.size[axis] = fmax(solid.size[axis], 1.001f * fmaxf(fabsf(way.x) * job->cell[0],
                                                                 fabsf(way.z) * job->cell[1]));
    }
    return solid;
}

/* Water passes under what hangs above its level, and round the rest. */
static void raise_island(const pool_state *state, const solid_params *solid, grid_patch *bed) {
    const grid_job *job = &state->job.grid;
    const double *size = solid->size;
    double reach =
        solid->shape == SOLID_SPHERE ? solid->radius : hypot(hypot(size[0], size[1]), size[2]) / 2;
    int32_t first_x = 0, end_x = 0, first_z = 0, end_z = 0;
    grid_cells_between(job, 0, solid->position[0] - reach, solid->position[0] + reach, &first_x,
                       &end_x);
    grid_cells_between(job, 1, solid->position[2] - reach, solid->position[2] + reach, &first_z,
                       &end_z);
    float tallest = (float)pool_tallest(state->grid.base.params);
    for (int32_t z = first_z; z < end_z; z++) {
        for (int32_t x = first_x; x < end_x; x++) {
            float bottom = 0, top = 0, *cell = grid_patch_at(bed, x, z);
            if (cross_solid(solid, ((float)x + 0.5f) * job->cell[0],
                            ((float)z + 0.5f) * job->cell[1], &bottom, &top) &&
                bottom <= state->level)
                *cell = fmaxf(*cell, fminf(top, tallest));
        }
    }
}

static void fill(const grid_patch *patch, const int32_t first[2], const int32_t end[2],
                 float value) {
    for (int32_t z = first[1]; z < end[1]; z++)
        for (int32_t x = first[0]; x < end[0]; x++)
            *grid_patch_at(patch, x, z) = value;
}

static void lay_out(pool_state *state, const grid_patch *depth, grid_patch *bed) {
    const pool_params *params = state->grid.base.params;
    const int32_t origin[2] = {0, 0}, cells[2] = {depth->shape.nx, depth->shape.nz};
    fill(depth, origin, cells, (float)params->depth);
    for (int64_t i = 0; i < params->block_count; i++) {
        int32_t first[2], end[2];
        for (int axis = 0; axis < 2; axis++) {
            double cell = heightmap_cell(&params->map, axis);
            first[axis] = (int32_t)lround(params->blocks[i].min[axis] / cell);
            end[axis] = (int32_t)fmin(round(params->blocks[i].max[axis] / cell), cells[axis]);
        }
        fill(depth, first, end, (float)params->blocks[i].depth);
    }
    double sum = 0;
    for (int32_t i = 0; i < cells[0] * cells[1]; i++)
        sum += *grid_patch_at(depth, i % cells[0], i / cells[0]);
    state->level = sum / (cells[0] * cells[1]);

    fill(bed, (int32_t[]){0, bed->first}, (int32_t[]){bed->shape.stride, bed->end}, POOL_WALL);
    fill(bed, origin, cells, 0);
    for (int64_t i = 0; i < params->collider_count; i++) {
        solid_params solid = thickened(&state->job.grid, params->colliders[i]);
        raise_island(state, &solid, bed);
    }
    for (int32_t z = 0; z < cells[1]; z++)
        for (int32_t x = 0; x < cells[0]; x++)
            *grid_patch_at(depth, x, z) =
                fmaxf(*grid_patch_at(depth, x, z) - *grid_patch_at(bed, x, z), 0);
}

bool pool_reset(sim_context *context, sim_state *base, failure *why) {
    pool_state *state = (pool_state *)base;
    pool_job *job = &state->job;
    grid_shape shape = job->grid.shapes[GRID_CELLS];
    grid_patch depth = {0}, bed = {0};
    bool ok = grid_read(context, shape, job->depth, 0, shape.nz, &depth, why) &&
              grid_read(context, shape, job->bed, -1, shape.nz + 1, &bed, why);
    if (ok)
        lay_out(state, &depth, &bed);
    ok = ok && grid_write(context, job->depth, &depth, why) &&
         grid_write(context, job->bed, &bed, why) &&
         grid_clear(context, shape, job->pressure, 1, why) &&
         grid_clear(context, shape, job->faces[0].velocity, 2, why) &&
         grid_clear(context, shape, job->faces[0].flux, 2, why);
    free(depth.values);
    free(bed.values);
    state->deepest = pool_deepest(base->params);
    state->fastest = 0;
    state->ticks = 0;
    grid_make_stale(&state->grid, 0, shape.nz);
    return ok;
}
