#include "codec/planner.h"

#include <math.h>
#include <stdlib.h>

#ifndef BIAS
#define BIAS 0
#endif
#ifndef RND
#define RND 0.35f
#define FIXB 11
#define STEPK 1.0f
#endif
/* Below a half, so that a cosine which barely matters is dropped. */
static const float ROUNDING = RND;

/* Past this, the integer cosines could overflow. */
enum { MOST_FOR_COSINES = 1 << 16 };

height_planner *planner_create(const height_track *track) {
    size_t tiles = track->planes * track->across * track->down, flags = (tiles + 3) / 4 * 4;
    height_planner *self = calloc(sizeof *self + flags + tiles * sizeof(uint32_t), 1);
    if (!self)
        return NULL;
    self->track = track;
    self->changed_tiles = (uint32_t *)(void *)(self->changed + flags);
    /* The table is rounded, so its transpose is not quite its inverse. One step of Newton's method
     * mends that. */
    for (size_t k = 0; k < TILE; k++) {
        double sums[TILE] = {0};
        for (size_t other = 0; other < TILE; other++) {
            double overlap = 0;
            for (size_t x = 0; x < TILE; x++)
                overlap += TILE_COSINE_TABLE[k][x] * TILE_COSINE_TABLE[other][x] / (4096.0 * 4096);
            for (size_t x = 0; x < TILE; x++)
                sums[x] += ((k == other ? 2 : 0) - overlap) * TILE_COSINE_TABLE[other][x] / 4096;
        }
        for (size_t x = 0; x < TILE; x++)
            self->analysis[k][x] = self->turned[x][k] = (float)sums[x];
    }
    return self;
}

static const uint32_t *wanted_at(const height_planner *self, tile_place place) {
    return self->values + (place.plane * self->track->rows + place.z) * self->track->columns +
           place.x;
}

static inline bool is_off(uint32_t wanted, uint32_t got) {
    return wanted - got + HEIGHT_SLACK > 2 * HEIGHT_SLACK;
}

LOOPS compare_loops(const height_planner *self, tile_place place, uint8_t *changed) {
    const uint32_t *wanted = wanted_at(self, place), *got = self->track->frames[1] + place.at;
    uint32_t off = 0;
    for (size_t z = 0; z < place.height && !off; z++)
        for (size_t x = 0; x < place.width; x++)
            off |= is_off(wanted[z * self->track->columns + x], got[z * self->track->stride + x]);
    *changed = off != 0;
}
VECTORISE(compare, (const height_planner *self, tile_place place, uint8_t *changed),
          (self, place, changed))

bool planner_look(height_planner *self, const sample_channel *given, uint64_t stamp) {
    const height_track *track = self->track;
    self->values = given->values;
    self->changed_count = 0;
    for (size_t band = 0; band < track->planes * track->down; band++) {
        tile_place place = heights_place(track, band * track->across);
        bool touched = !given->row_stamps;
        for (size_t z = place.z; !touched && z < place.z + place.height; z++)
            touched = given->row_stamps[z] > stamp;
        memset(self->changed + place.number, 0, track->across);
        for (size_t number = place.number; touched && number < place.number + track->across;
             number++) {
            compare(self, heights_place(track, number), &self->changed[number]);
            self->changed_tiles[self->changed_count] = (uint32_t)number;
            self->changed_count += self->changed[number];
        }
    }
    return self->changed_count;
}

/* What a forecast leaves to correct. Beyond the map's edge the last cell is repeated. */
LOOPS subtract(const height_planner *self, tile_place place, const uint32_t *restrict cells,
               int32_t *restrict misses) {
    const uint32_t *wanted = wanted_at(self, place);
    for (size_t z = 0; z < TILE; z++) {
        size_t row = z < place.height ? z : place.height - 1;
        const uint32_t *from = wanted + row * self->track->columns;
        for (size_t x = 0; x < place.width; x++)
            misses[z * TILE + x] = (int32_t)(from[x] - cells[row * TILE + x]);
        for (size_t x = place.width; x < TILE; x++)
            misses[z * TILE + x] = misses[z * TILE + place.width - 1];
    }
}

static inline int32_t size_of(int32_t value) {
    uint32_t size = value < 0 ? -(uint32_t)value : (uint32_t)value;
    return (int32_t)(size < 1 << 23 ? size : 1 << 23);
}

/* Roughly the quarter bits that numbers take. */
static inline __attribute__((always_inline)) int32_t cost_of(const uint32_t *numbers) {
    int32_t cost = 0;
    for (size_t i = 0; i < TILE_CELLS; i++) {
        int32_t size = size_of((int32_t)numbers[i]);
        cost += size ? 14 + 2 * half_octave(size | 1) + (size > 1) : 0;
    }
    return cost;
}

static inline __attribute__((always_inline)) uint32_t diagonals_of(const uint32_t *numbers) {
    uint32_t diagonals = 0;
    for (uint32_t i = 0; i < TILE_CELLS; i++) {
        uint32_t own = (i % TILE + i / TILE + 1) & -(uint32_t)(numbers[i] != 0);
        diagonals = own > diagonals ? own : diagonals;
    }
    return diagonals;
}

LOOPS multiply(const float (*restrict left)[TILE], const float (*restrict right)[TILE],
               float (*restrict out)[TILE]) {
    for (size_t z = 0; z < TILE; z++)
        for (size_t x = 0; x < TILE; x++) {
            float sum = 0;
#pragma GCC unroll 16
            for (size_t k = 0; k < TILE; k++)
                sum += left[z][k] * right[k][x];
            out[z][x] = sum;
        }
}

LOOPS to_cosines(const height_planner *self, const int32_t *restrict misses,
                 uint32_t *restrict numbers) {
    float cells[TILE][TILE], half[TILE][TILE];
    for (size_t z = 0; z < TILE; z++)
        for (size_t x = 0; x < TILE; x++)
            cells[z][x] = (float)misses[z * TILE + x];
    multiply(self->analysis, (const float(*)[TILE])cells, half);
    multiply((const float(*)[TILE])half, self->turned, cells);
    for (size_t z = 0; z < TILE; z++)
        for (size_t x = 0; x < TILE; x++)
            numbers[z * TILE + x] = (uint32_t)(int32_t)(cells[z][x] * (1.0f / COSINE_STEP) +
                                                        copysignf(ROUNDING, cells[z][x]));
}

static inline uint32_t nearest_multiple(int32_t value, uint32_t step) {
    uint32_t size = ((value < 0 ? -(uint32_t)value : (uint32_t)value) + step / 2) / step;
    return value < 0 ? -size : size;
}

/* A forecast, and what it leaves. */
typedef struct {
    uint32_t cells[TILE_CELLS];
    int32_t misses[TILE_CELLS], worst, roughness;
} attempt;

LOOPS try_forecast(const height_planner *self, tile_place place, tile_forecast forecast,
                   attempt *out) {
    heights_forecast(self->track, place, forecast, out->cells);
    subtract(self, place, out->cells, out->misses);
    int32_t worst = 0, roughness = 0;
    for (size_t i = 0; i < TILE_CELLS; i++)
        worst = size_of(out->misses[i]) > worst ? size_of(out->misses[i]) : worst;
    for (size_t i = TILE + 1; i < TILE_CELLS; i++) {
        const uint32_t *at = (const uint32_t *)out->misses + i;
        roughness += half_octave(4 + size_of((int32_t)(2 * *at - at[-1] - at[-TILE])));
    }
    out->worst = worst;
    out->roughness = roughness;
}

/* Returns the cost. */
static inline __attribute__((always_inline)) int32_t
plan_cosines(const height_planner *self, tile_place place, const attempt *from, tile_plan *plan,
             uint32_t *cells) {
    if (from->worst > HEIGHT_SLACK)
        to_cosines(self, from->misses, plan->numbers);
    else
        memset(plan->numbers, 0, sizeof plan->numbers);
    plan->diagonals = diagonals_of(plan->numbers);
    memcpy(cells, from->cells, sizeof from->cells);
    heights_correct(plan, cells);
    const uint32_t *wanted = wanted_at(self, place);
    for (size_t z = 0; z < place.height; z++, wanted += self->track->columns) {
        uint32_t off = 0;
        for (size_t x = 0; x < place.width; x++)
            off |= is_off(wanted[x], cells[z * TILE + x]);
        for (size_t x = 0; off && x < place.width; x++) {
            plan->fix_places[plan->fix_count] = (uint8_t)(z * TILE + x);
            plan->fixes[plan->fix_count] =
                nearest_multiple((int32_t)(wanted[x] - cells[z * TILE + x]), FIX_STEP);
            plan->fix_count += is_off(wanted[x], cells[z * TILE + x]);
        }
    }
    return cost_of(plan->numbers) + 4 * FIXB * (int32_t)plan->fix_count;
}

/* Replaces the plan if steps cost less than `cost`. */
LOOPS plan_steps(const attempt *from, int32_t cost, tile_plan *plan, uint32_t *cells) {
    uint32_t steps[TILE_CELLS], down[TILE_CELLS], sloped[TILE_CELLS];
    for (size_t i = 0; i < TILE_CELLS; i++)
        steps[i] = down[i] = nearest_multiple(from->misses[i], CELL_STEP);
    for (size_t i = TILE; i < TILE_CELLS; i++)
        down[i] -= steps[i - TILE];
    sloped[0] = down[0];
    for (uint32_t i = 1; i < TILE_CELLS; i++)
        sloped[i] = down[i] - (down[i - 1] & -(uint32_t)(i % TILE != 0));
    int32_t plain_cost = cost_of(steps), sloped_cost = cost_of(sloped);
    if (STEPK * (float)(plain_cost < sloped_cost ? plain_cost : sloped_cost) >= (float)cost)
        return;
    plan->basis = plain_cost < sloped_cost ? TILE_STEPS : TILE_SLOPED_STEPS;
    memcpy(plan->numbers, plan->basis == TILE_STEPS ? steps : sloped, sizeof steps);
    plan->diagonals = diagonals_of(plan->numbers);
    plan->fix_count = 0;
    memcpy(cells, from->cells, sizeof from->cells);
    heights_correct(plan, cells);
}

LOOPS plan_tile_loops(const void *data, tile_place place, tile_plan *plan, uint32_t *cells) {
    const height_planner *self = data;
    attempt last, stencil;
    try_forecast(self, place, TILE_FROM_LAST, &last);
    try_forecast(self, place, TILE_FROM_STENCIL, &stencil);
    const attempt *best =
        stencil.roughness < last.roughness + BIAS && stencil.worst < 1 << 23 ? &stencil : &last;
    plan->forecast = best == &last ? TILE_FROM_LAST : TILE_FROM_STENCIL;
    int32_t cost =
        best->worst < MOST_FOR_COSINES ? plan_cosines(self, place, best, plan, cells) : INT32_MAX;
    if (cost > 64)
        plan_steps(best, cost, plan, cells);
}
VECTORISE(plan_tile, (const void *data, tile_place place, tile_plan *plan, uint32_t *cells),
          (data, place, plan, cells))

height_choices planner_choose(height_planner *self) {
    return (height_choices){self->changed, stencil_refit(self) ? self->weights : NULL, plan_tile,
                            self};
}
