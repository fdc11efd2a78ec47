/* The smear's stages that move cream. */
#pragma once

#include "sim/smear/velocity.h"

/* Wakes the tiles that a finger can reach, or where the velocity map is fast enough to matter. */
SIM_INLINE void smear_wake(const grid_job *grid, grid_span span, grid_note *note) {
    const smear_job *job = (const smear_job *)grid;
    grid_shape cells = grid->shapes[GRID_CELLS], coarse = grid->shapes[GRID_COARSE];
    int32_t top = span.z * GRID_TILE_HEIGHT,
            bottom = grid_clamp(top + GRID_TILE_HEIGHT, 0, cells.nz);
    int32_t first_row = smear_spline_at(top, cells.nz, coarse.nz).before;
    int32_t last_row = smear_spline_at(bottom, cells.nz, coarse.nz).after;
    for (int32_t tile = span.first; tile < span.end; tile++) {
        int32_t left = tile * GRID_TILE_WIDTH, right = left + GRID_TILE_WIDTH;
        int32_t first = smear_spline_at(left, cells.nx, coarse.nx).before;
        int32_t last = smear_spline_at(right, cells.nx, coarse.nx).after;
        uint32_t awake = 0;
        for (int32_t z = first_row; z <= last_row; z++) {
            const float *u = job->velocity[0] + grid_at(coarse, 0, z);
            const float *v = job->velocity[1] + grid_at(coarse, 0, z);
            for (int32_t x = first; x <= last; x++)
                awake |= u[x] * u[x] + v[x] * v[x] > job->still * job->still;
        }
        for (const grid_touch *touch = grid->touches; touch < grid->touches + grid->touch_count;
             touch++)
            awake |= touch->first_x < right && left < touch->end_x && touch->first_z < bottom &&
                     top < touch->end_z;
        grid->awake[grid_at(grid->shapes[GRID_TILES], tile, span.z)] = awake;
        if (awake && (uint32_t)bottom > note->most[SMEAR_NOTE_END_ROW])
            note->most[SMEAR_NOTE_END_ROW] = (uint32_t)bottom;
        if (awake && (uint32_t)(cells.nz - top) > note->most[SMEAR_NOTE_ROWS_FROM_END])
            note->most[SMEAR_NOTE_ROWS_FROM_END] = (uint32_t)(cells.nz - top);
    }
}

SIM_INLINE void smear_refine(const grid_job *grid, grid_span span, grid_note *note) {
    (void)note;
    const smear_job *job = (const smear_job *)grid;
    grid_shape cells = grid->shapes[GRID_CELLS], coarse = grid->shapes[GRID_COARSE];
    smear_spline z = smear_spline_at(span.z, cells.nz, coarse.nz);
    int32_t row = grid_at(cells, 0, span.z);
    float *u = job->drift[0] + row, *v = job->drift[1] + row, *mobility = job->mobility + row;
    const float *coarse_u = job->velocity[0], *coarse_v = job->velocity[1];
    float still = job->still, mobile = job->mobile;
    GRID_EACH (x, span.first, span.end) {
        smear_spline across = smear_spline_at(x, cells.nx, coarse.nx);
        u[x] = smear_spline_value(coarse_u, coarse, across, z);
        v[x] = smear_spline_value(coarse_v, coarse, across, z);
    }
    GRID_EACH (x, span.first, span.end)
        mobility[x] = sim_smoothstep(still, mobile, sqrtf(u[x] * u[x] + v[x] * v[x]));
}

/* `classic`: a cell loses a share of its cream, and gains that of the place that the velocity came
 * from. Nothing makes the two add up. */
SIM_INLINE void smear_trace_back(const grid_job *grid, grid_span span, grid_note *note) {
    (void)note;
    const smear_job *job = (const smear_job *)grid;
    grid_shape shape = grid->shapes[GRID_CELLS];
    for (int32_t x = span.first; job->is_classic && x < span.end; x++) {
        int32_t i = grid_at(shape, x, span.z);
        float from_x = (float)x - job->drift[0][i] / grid->cell[0];
        float from_z = (float)span.z - job->drift[1][i] / grid->cell[1];
        float gains = SMEAR_FOLLOWS * smear_bilinear(job->mobility, shape, from_x, from_z);
        float loses = SMEAR_FOLLOWS * job->mobility[i];
        for (uint32_t color = 0; color < job->colors; color++) {
            const float *old = job->height[0][color];
            float height =
                old[i] - loses * old[i] + gains * smear_bilinear(old, shape, from_x, from_z);
            job->height[1][color][i] = height < 1e-20f ? 0 : sim_at_most(height, job->tallest);
        }
    }
}

/* A wave from -1 to 1 with a period of 1, for arguments above -1024. */
SIM_INLINE float smear_wave(float at) {
    at += 1024;
    float folded = 2 * fabsf(at - (float)(int32_t)at - 0.5f);
    return folded * folded * (6 - 4 * folded) - 1;
}

/* A finger during one substep. */
typedef struct {
    float x, z;           /* of its centre, from the first face of the row, in radii */
    float step;           /* from face to face */
    float side_x, side_z; /* across its way; zero while it rests */
    float radius, height, film, grooves[3];
    float carry, push; /* shares of a cell: along the axis, and outward at its rim */
} smear_finger;

/* The speed at which a finger squeezes cream outward: in its radii a tick, and as a share of its
 * own speed. */
#define SMEAR_SQUEEZE 0.035f
#define SMEAR_SHED 0.2f

SIM_INLINE smear_finger smear_finger_of(const smear_job *job, grid_touch touch, grid_span span,
                                        int axis) {
    const grid_job *grid = &job->grid;
    float time = ((float)span.substep + 0.5f) / (float)grid->substeps,
          per_radius = 1 / touch.radius;
    float speed = sqrtf(touch.move_x * touch.move_x + touch.move_z * touch.move_z);
    float per_cell = 1 / (grid->cell[axis] * (float)grid->substeps);
    float cells = touch.radius / sim_at_least(grid->cell[0], grid->cell[1]);
    smear_finger finger = {
        (touch.x + time * touch.move_x - (axis ? 0.5f : 1) * grid->cell[0]) * per_radius,
        (touch.z + time * touch.move_z - ((float)span.z + (axis ? 1 : 0.5f)) * grid->cell[1]) *
            per_radius,
        grid->cell[0] * per_radius,
        -touch.move_z / (speed + 1e-20f),
        touch.move_x / (speed + 1e-20f),
        touch.radius,
        touch.height,
        0.8f * job->full_cover,
        /* Grooves that the grid is too coarse for are left out. */
        {0.22f * sim_smoothstep(5, 10, cells), 0.16f * sim_smoothstep(10, 20, cells),
         0.1f * sim_smoothstep(20, 40, cells)},
        (axis ? touch.move_z : touch.move_x) * per_cell,
        (SMEAR_SQUEEZE * touch.radius + SMEAR_SHED * speed) * per_cell,
    };
    return finger;
}

/* The room under a finger: a thin film with the grooves of the skin, opening toward the rim. */
SIM_INLINE float smear_gap(smear_finger finger, float x, float z) {
    float square = x * x + z * z, across = sim_clamp(x * finger.side_x + z * finger.side_z, -2, 2);
    float grooves = finger.grooves[0] * smear_wave(1.37f * across + 0.3f) +
                    finger.grooves[1] * smear_wave(3.11f * across) +
                    finger.grooves[2] * smear_wave(5.83f * across + 0.6f);
    float lifted = sim_at_least(finger.height - finger.radius * (1 - 0.6f * square), 0);
    return finger.film * (1 + grooves) + lifted + 0.3f * finger.radius * square * square * square;
}

/* What drives cream through each face along one axis. The velocity map carries it; a finger scrapes
 * along what does not fit under it; and where either has softened it, steep piles slump. */
SIM_INLINE void smear_drive(const smear_job *job, grid_span span, int axis) {
    const float STEEPEST = 0.9f, SLUMP = 0.2f, SMOOTHING = 0.06f;
    const grid_job *grid = &job->grid;
    grid_shape shape = grid->shapes[GRID_CELLS];
    int32_t row = grid_at(shape, 0, span.z), next = axis ? shape.stride : 1;
    int32_t side = axis ? 1 : shape.stride;
    const float *total = job->total[axis] + row, *mobility = job->mobility + row;
    const float *drift = job->drift[axis] + row;
    float *crossing = job->crossing[axis] + row, thin = 1e-3f * job->full_cover;
    float cell = grid->cell[axis], side_cell = grid->cell[!axis];
    float follows = 0.5f * SMEAR_FOLLOWS / (cell * (float)grid->substeps);
    GRID_EACH (x, span.first, span.end)
        crossing[x] = follows * (mobility[x] * drift[x] + mobility[x + next] * drift[x + next]);

    for (uint32_t k = 0; k < grid->touch_count; k++) {
        grid_span near = grid_within(span, &grid->touches[k]);
        if (near.first == near.end)
            continue;
        smear_finger finger = smear_finger_of(job, grid->touches[k], span, axis);
        float grip = grid->touches[k].strength;
        GRID_EACH (x, near.first, near.end) {
            float off_x = (float)x * finger.step - finger.x, off_z = -finger.z;
            float outward = sim_clamp(axis ? off_z : off_x, -1, 1);
            float scraped = finger.carry + finger.push * outward;
            float here = total[x], there = total[x + next], source = scraped > 0 ? here : there;
            float caught =
                sim_at_least(source - smear_gap(finger, off_x, off_z), 0) / (source + thin);

            float fall = (here - there) * (1 / cell);
            float side_fall = (total[x - side] + total[x + next - side] - total[x + side] -
                               total[x + next + side]) *
                              (0.25f / side_cell);
            float steep =
                1 - STEEPEST / sim_at_least(sqrtf(fall * fall + side_fall * side_fall), STEEPEST);
            float square = off_x * off_x + off_z * off_z;
            float soft = grip * sim_smoothstep(SMEAR_REACH * SMEAR_REACH, 1.5f, square);
            float slides = soft * (SLUMP * steep + SMOOTHING * sim_smoothstep(0.5f, 1, square)) *
                           (here - there) / (sim_at_least(here, there) + thin);
            crossing[x] += caught * (scraped - crossing[x]) + slides;
        }
    }
    /* Nothing crosses into a tile that is asleep, or over the edge. */
    if (!axis && !grid_is_awake(grid, span.end, span.z))
        crossing[span.end - 1] = 0;
    bool borders_tiles = (span.z + 1) % GRID_TILE_HEIGHT == 0 || span.z + 1 == shape.nz;
    for (int32_t x = span.first; axis && borders_tiles && x < span.end; x++)
        if (!grid_is_awake(grid, x, span.z + 1))
            crossing[x] = 0;
}

/* Half of a cell's change across itself, limited so that no new peak or hollow arises. */
SIM_INLINE float smear_half_slope(float before, float here, float after) {
    float back = here - before, forth = after - here;
    float least = sim_at_most(sim_at_least(back, forth), 0);
    float most = sim_at_least(sim_at_most(back, forth), 0);
    return sim_clamp(0.25f * (back + forth), least, most);
}

/* The cream that goes through the face after cell `i`. A cell that loses through both faces is
 * held to less than all that it has. */
SIM_INLINE float smear_flux(const float *height, const float *crossing, int32_t i, int32_t step) {
    float forth = sim_clamp(crossing[i], 0, sim_clamp(0.98f + crossing[i - step], 0.49f, 0.98f));
    float back = sim_clamp(-crossing[i], 0, sim_clamp(0.98f - crossing[i + step], 0.49f, 0.98f));
    float here = height[i], there = height[i + step];
    float flux = forth * (here + (1 - forth) * smear_half_slope(height[i - step], here, there)) -
                 back * (there - (1 - back) * smear_half_slope(here, there, height[i + 2 * step]));
    /* Thinner films would end in denormal numbers, which are slow. */
    return fabsf(flux) < 1e-14f ? 0 : flux;
}

SIM_INLINE void smear_sweep(const smear_job *job, grid_span span, int axis) {
    grid_shape shape = job->grid.shapes[GRID_CELLS];
    int32_t step = axis ? shape.stride : 1;
    const float *crossing = job->crossing[axis];
    float *total = job->total[!axis];
    for (uint32_t color = 0; color < job->colors; color++) {
        const float *from = job->height[axis][color];
        float *to = job->height[!axis][color], others = color ? 1 : 0;
        GRID_EACH_CELL (i, shape, span) {
            float gain =
                smear_flux(from, crossing, i - step, step) - smear_flux(from, crossing, i, step);
            to[i] = sim_at_least(from[i] + gain, 0);
            total[i] = others * total[i] + to[i];
        }
    }
}

SIM_INLINE void smear_drive_x(const grid_job *grid, grid_span span, grid_note *note) {
    (void)note;
    smear_drive((const smear_job *)grid, span, 0);
}

SIM_INLINE void smear_sweep_x(const grid_job *grid, grid_span span, grid_note *note) {
    (void)note;
    smear_sweep((const smear_job *)grid, span, 0);
}

SIM_INLINE void smear_drive_z(const grid_job *grid, grid_span span, grid_note *note) {
    (void)note;
    smear_drive((const smear_job *)grid, span, 1);
}

SIM_INLINE void smear_sweep_z(const grid_job *grid, grid_span span, grid_note *note) {
    (void)note;
    smear_sweep((const smear_job *)grid, span, 1);
}

/* Remembers the cover, and leaves the tile as a sleeping one must be. */
SIM_INLINE void smear_settle(const grid_job *grid, grid_span span, grid_note *note) {
    const smear_job *job = (const smear_job *)grid;
    grid_shape shape = grid->shapes[GRID_CELLS];
    float *total = job->total[0], *copied_total = job->total[1], full_cover = job->full_cover;
    float *mobility = job->mobility, *along_x = job->crossing[0], *along_z = job->crossing[1];
    GRID_EACH_CELL (i, shape, span)
        total[i] = mobility[i] = along_x[i] = along_z[i] = 0;
    for (uint32_t color = 0; color < job->colors; color++) {
        const float *height = job->height[job->is_classic][color];
        float *copy = job->height[!job->is_classic][color], *stain = job->stain[color];
        GRID_EACH_CELL (i, shape, span) {
            copy[i] = height[i];
            total[i] += height[i];
            stain[i] = sim_at_least(smear_cover(full_cover, height[i]), stain[i]);
        }
    }
    uint32_t highest = note->most[SMEAR_NOTE_HEIGHT];
    GRID_EACH_CELL (i, shape, span) {
        copied_total[i] = total[i];
        highest = grid_most(highest, total[i]);
    }
    note->most[SMEAR_NOTE_HEIGHT] = highest;
}

#define SMEAR_EACH_STAGE(STAGE)                                                                    \
    STAGE(smear_advect, GRID_COARSE, GRID_BEFORE)                                                  \
    STAGE(smear_curl, GRID_COARSE, GRID_BEFORE)                                                    \
    STAGE(smear_transform_z, GRID_COARSE, GRID_BEFORE)                                             \
    STAGE(smear_transform_x, GRID_COARSE, GRID_BEFORE)                                             \
    STAGE(smear_restore_x, GRID_COARSE, GRID_BEFORE)                                               \
    STAGE(smear_restore_z, GRID_COARSE, GRID_BEFORE)                                               \
    STAGE(smear_project, GRID_COARSE, GRID_BEFORE)                                                 \
    STAGE(smear_wake, GRID_TILES, GRID_BEFORE)                                                     \
    STAGE(smear_refine, GRID_AWAKE, GRID_BEFORE)                                                   \
    STAGE(smear_trace_back, GRID_AWAKE, GRID_BEFORE)                                               \
    STAGE(smear_drive_x, GRID_AWAKE, GRID_REPEATED)                                                \
    STAGE(smear_sweep_x, GRID_AWAKE, GRID_REPEATED)                                                \
    STAGE(smear_drive_z, GRID_AWAKE, GRID_REPEATED)                                                \
    STAGE(smear_sweep_z, GRID_AWAKE, GRID_REPEATED)                                                \
    STAGE(smear_settle, GRID_AWAKE, GRID_AFTER)                                                    \
    STAGE(grid_quantise, GRID_STALE, GRID_SAMPLING)
