/* Position Based Fluids (Macklin and Mueller 2013) for one particle. The portable path and the CUDA
 * kernels call these functions; avx2.c is checked against them. model.h gives the units. */
#pragma once

#include "sim/pbf/model.h"

/* Density is sum (1 - r^2)^3, the poly6 kernel, scaled to be 1 in a cubic lattice at the rest
 * spacing of 1/2: there the sum is (64 + 6 * 27 + 12 * 8 + 8 * 1) / 64. */
#define PBF_POLY6 (64.0f / 330)

/* The spiky kernel's slope, 45 / pi (1 - r)^2, for a particle of the same mass. Poly6's own factor
 * is 315 / (64 pi). */
#define PBF_SPIKY (PBF_POLY6 * 45 * 64 / 315)

/* Walls push a little harder than the kernel's slope. At 1 the layers along them set into a crystal
 * that drags, and a slosh keeps 0.28 of its height after four periods instead of 0.36; from 1.2 on
 * a resting pool simmers. */
#define PBF_WALL_PUSH 1.12f

#define PBF_RELAXATION 0.01f /* keeps lambda finite where gradients vanish */
#define PBF_TINY_SQUARE 1e-12f
#define PBF_EVEN_VORTICITY 0.01f
#define PBF_CRUSHED_DENSITY 2.0f
#define PBF_WALL_MARGIN 0.125f
#define PBF_MARGIN_STAGGER 0.0002f

SIM_INLINE float pbf_poly6(float r2) {
    float t = sim_at_least(1 - r2, 0);
    return t * t * t;
}

/* The spiky gradient at offset d is -PBF_SPIKY * pbf_spiky(|d|^2) * d. */
SIM_INLINE float pbf_spiky(float r2) {
    float inverse = sim_inverse_root(r2 + PBF_TINY_SQUARE);
    float t = sim_at_least(1 - r2 * inverse, 0);
    return t * t * inverse;
}

/* Poly6 integrated over the half-space that begins at distance u. */
SIM_INLINE float pbf_half_space(float u) {
    float u2 = u * u;
    float series = 1 + u2 * (-4.0f / 3 + u2 * (6.0f / 5 + u2 * (-4.0f / 7 + u2 * (1.0f / 9))));
    return 0.5f - 315.0f / 256 * u * series;
}

/* The spiky kernel integrated over the plane at distance u: 30 int_u^1 (1 - r)^3 r dr. */
SIM_INLINE float pbf_half_space_slope(float u) {
    float m = 1 - u, m2 = m * m;
    return PBF_WALL_PUSH * m2 * m2 * (7.5f - 6 * m);
}

/* The density that one axis's two walls add, and its slope. */
SIM_INLINE float pbf_wall_pair(float at, float size, float *slope) {
    float density = 0;
    *slope = 0;
    if (at < 1) {
        density += pbf_half_space(at);
        *slope -= pbf_half_space_slope(at);
    }
    if (size - at < 1) {
        density += pbf_half_space(size - at);
        *slope += pbf_half_space_slope(size - at);
    }
    return density;
}

/* Each wall counts as a half-space of liquid. Returns the gradient of their density; w: the
 * density. */
SIM_INLINE vec pbf_walls(const pbf_model *model, vec p) {
    vec wall;
    wall.w = pbf_wall_pair(p.x, model->size.x, &wall.x) +
             pbf_wall_pair(p.y, model->size.y, &wall.y) +
             pbf_wall_pair(p.z, model->size.z, &wall.z);
    return wall;
}

/* Margins differ a little from particle to particle: two that a corner put on the same point would
 * have no gradient to part them. */
SIM_INLINE vec pbf_keep_in_tank(const pbf_model *model, vec p, uint32_t i) {
    float margin = PBF_WALL_MARGIN + PBF_MARGIN_STAGGER * (float)(i % PBF_CPU_LANES);
    return vec_make(sim_clamp(p.x, margin, model->size.x - margin),
                    sim_clamp(p.y, margin, model->size.y - margin),
                    sim_clamp(p.z, margin, model->size.z - margin), 0);
}

/* Pushes p out of the capsule that a pointer sweeps in this substep. A particle that was already
 * inside leaves at a bounded speed, so that a pointer which appears in the liquid is no bomb. */
SIM_INLINE vec pbf_avoid_sweep(const pbf_model *model, const pbf_sweep *sweep, uint32_t substep,
                               vec p, const vec *previous) {
    vec path = vec_scale(sweep->path, 1 / (float)model->substeps);
    vec start = vec_madd(sweep->from, (float)substep, path);
    float along = vec_dot(vec_sub(p, start), path) / (vec_dot(path, path) + PBF_TINY_SQUARE);
    vec away = vec_sub(p, vec_madd(start, sim_clamp(along, 0, 1), path));
    float radius = sweep->from.w, square = vec_dot(away, away);
    if (!(square < radius * radius))
        return p;
    vec before = vec_sub(*previous, start);
    float wanted = sim_at_most(sqrtf(vec_dot(before, before)) + model->escape, radius);
    float distance = sqrtf(square + PBF_TINY_SQUARE);
    float push = sim_clamp(wanted - distance, 0, model->top_speed * model->dt);
    return vec_madd(p, push / distance, away);
}

/* Liquid that is trapped against a wall flows through a pointer, rather than be crushed by it. */
SIM_INLINE vec pbf_collide(const pbf_model *model, const pbf_arrays *arrays,
                           const pbf_sweep *sweeps, uint32_t substep, vec p, uint32_t i) {
    for (uint32_t k = 0; k < model->sweep_count && arrays->density[i] < PBF_CRUSHED_DENSITY; k++)
        p = pbf_avoid_sweep(model, &sweeps[k], substep, p, &arrays->previous[i]);
    return pbf_keep_in_tank(model, p, i);
}

/* Where gravity and its velocity would take particle i. */
SIM_INLINE vec pbf_predict(const pbf_model *model, const pbf_arrays *arrays, uint32_t i) {
    vec p = vec_load(&arrays->position[i]), v = vec_load(&arrays->velocity[i]);
    p.x = sim_unfused_madd(p.x, model->dt, v.x + model->gravity_kick.x);
    p.y = sim_unfused_madd(p.y, model->dt, v.y + model->gravity_kick.y);
    p.z = sim_unfused_madd(p.z, model->dt, v.z + model->gravity_kick.z);
    return pbf_keep_in_tank(model, p, i);
}

/* Never a border cell, whatever the coordinate, NaN included. */
SIM_INLINE uint32_t pbf_cell_along(float at, uint32_t cells) {
    return at > 0 ? (uint32_t)(int32_t)sim_at_most(at, (float)(int32_t)(cells - 3)) + 1 : 1;
}

SIM_INLINE uint32_t pbf_cell_of(const pbf_model *model, vec p) {
    uint32_t row =
        pbf_cell_along(p.y, model->cells_y) * model->cells_z + pbf_cell_along(p.z, model->cells_z);
    return row * model->cells_x + pbf_cell_along(p.x, model->cells_x);
}

/* The 27 cells around `cell` are 9 rows of 3, each one run of sorted particles. Returns the first
 * cell of a row. */
SIM_INLINE uint32_t pbf_row_start(const pbf_model *model, uint32_t cell, uint32_t row) {
    return cell + ((row / 3 - 1) * model->cells_z + row % 3 - 1) * model->cells_x - 1;
}

/* Where the search of a row ends, given its entry in `cell_start`. */
SIM_INLINE uint32_t pbf_row_end(const uint32_t *starts) {
    uint32_t end = sim_load_index(starts + 3), most = sim_load_index(starts) + PBF_MOST_IN_ROW;
    return end < most ? end : most;
}

/* Moves the particle at old index `from` to its sorted place. */
SIM_INLINE void pbf_place(const pbf_model *model, const pbf_arrays *arrays, uint32_t from,
                          uint32_t to) {
    arrays->guess[to] = pbf_predict(model, arrays, from);
    arrays->previous[to] = vec_load(&arrays->position[from]);
}

SIM_INLINE void pbf_find_neighbours(const pbf_model *model, const pbf_arrays *arrays, uint32_t i,
                                    uint32_t lanes) {
    vec p = vec_load(&arrays->guess[i]);
    uint32_t *list = arrays->neighbours + pbf_list_start(i, lanes);
    uint32_t cell = pbf_cell_of(model, p), count = 0;
    for (uint32_t row = 0; row < 9; row++) {
        const uint32_t *starts = arrays->cell_start + pbf_row_start(model, cell, row);
        for (uint32_t j = sim_load_index(starts), end = pbf_row_end(starts); j < end; j++) {
            vec d = vec_sub(p, vec_load(&arrays->guess[j]));
            if (vec_dot(d, d) < 1 && j != i && count < PBF_MOST_NEIGHBOURS)
                list[(size_t)count++ * lanes] = j * (uint32_t)sizeof(vec);
        }
    }
    arrays->neighbour_count[i] = count;
}

/* Runs the statement that follows with `entry` at each of particle i's neighbours. */
#define PBF_EACH_NEIGHBOUR(arrays, i, lanes)                                                       \
    for (const uint32_t *entry = (arrays)->neighbours + pbf_list_start(i, lanes),                  \
                        *entry_end = entry + (size_t)(arrays)->neighbour_count[i] * (lanes);       \
         entry < entry_end; entry += (lanes))

SIM_INLINE vec pbf_neighbour(const vec *array, const uint32_t *entry) {
    return vec_load((const vec *)(const void *)((const char *)array + sim_load_index(entry)));
}

/* lambda = -C / (sum |grad C|^2 + relaxation), where C = density - 1. Cutting C off below keeps
 * the thin neighbourhood of a free surface from pulling harder than `tension`. */
SIM_INLINE void pbf_find_lambda(const pbf_model *model, const pbf_arrays *arrays, uint32_t i,
                                uint32_t lanes) {
    vec p = vec_load(&arrays->guess[i]), sum = vec_make(0, 0, 0, 0);
    float weight = 1, squares = 0;
    PBF_EACH_NEIGHBOUR (arrays, i, lanes) {
        vec d = vec_sub(p, pbf_neighbour(arrays->guess, entry));
        float r2 = vec_dot(d, d), slope = pbf_spiky(r2);
        weight += pbf_poly6(r2);
        sum = vec_madd(sum, slope, d);
        squares += slope * slope * r2;
    }
    vec wall = pbf_walls(model, p), own = vec_madd(wall, -PBF_SPIKY, sum);
    float density = PBF_POLY6 * weight + wall.w;
    float stiffness = PBF_SPIKY * PBF_SPIKY * squares + vec_dot(own, own) + PBF_RELAXATION;
    arrays->density[i] = density;
    arrays->field[i] = vec_with(p, -sim_at_least(density - 1, -model->tension) / stiffness);
}

/* Moves the guess by sum (lambda_i + lambda_j + s) grad W, where the artificial pressure s is
 * -repulsion W^4, and then out of the solids. */
SIM_INLINE void pbf_correct(const pbf_model *model, const pbf_arrays *arrays,
                            const pbf_sweep *sweeps, uint32_t substep, uint32_t i, uint32_t lanes) {
    vec p = vec_load(&arrays->field[i]), sum = vec_make(0, 0, 0, 0);
    float repulsion = model->repulsion;
    PBF_EACH_NEIGHBOUR (arrays, i, lanes) {
        vec other = pbf_neighbour(arrays->field, entry), d = vec_sub(p, other);
        float r2 = vec_dot(d, d), weight = pbf_poly6(r2), square = weight * weight;
        sum = vec_madd(sum, (p.w + other.w - repulsion * square * square) * pbf_spiky(r2), d);
    }
    /* Walls only push: tension toward them would make the liquid climb. */
    vec moved = vec_madd(vec_madd(p, -PBF_SPIKY, sum), sim_at_most(p.w, 0), pbf_walls(model, p));
    arrays->guess[i] = pbf_collide(model, arrays, sweeps, substep, moved, i);
}

/* Accepts the guess and takes the velocity from the move. */
SIM_INLINE void pbf_move(const pbf_model *model, const pbf_arrays *arrays, uint32_t i) {
    vec p = vec_load(&arrays->guess[i]), before = vec_load(&arrays->previous[i]);
    vec v = vec_scale(vec_sub(p, before), 1 / model->dt);
    float square = vec_dot(v, v);
    if (square > model->top_speed * model->top_speed)
        v = vec_scale(v, model->top_speed * sim_inverse_root(square));
    arrays->position[i] = vec_with(p, before.w);
    arrays->motion[i] = vec_with(v, arrays->density[i]);
}

/* XSPH: v += c sum (v_j - v_i) W / mean density. The same pass measures the vorticity,
 * sum grad W x (v_j - v_i), when it will be needed. */
SIM_INLINE void pbf_smooth(const pbf_model *model, const pbf_arrays *arrays, uint32_t i,
                           uint32_t lanes) {
    vec p = vec_load(&arrays->guess[i]), v = vec_load(&arrays->motion[i]);
    vec pull = vec_make(0, 0, 0, 0), curl = pull;
    bool confined = model->confinement > 0;
    PBF_EACH_NEIGHBOUR (arrays, i, lanes) {
        vec d = vec_sub(p, pbf_neighbour(arrays->guess, entry));
        vec other = pbf_neighbour(arrays->motion, entry), relative = vec_sub(other, v);
        float r2 = vec_dot(d, d);
        pull = vec_madd(pull, pbf_poly6(r2) / (v.w + other.w), relative);
        if (confined)
            curl = vec_madd(curl, pbf_spiky(r2), vec_cross(relative, d));
    }
    arrays->velocity[i] = vec_madd(v, 2 * PBF_POLY6 * model->smoothing, pull);
    if (confined) {
        curl = vec_scale(curl, PBF_SPIKY);
        arrays->curl[i] = curl;
        arrays->field[i] = vec_with(p, sqrtf(vec_dot(curl, curl)));
    }
}

/* Vorticity confinement: v += confinement N x curl, where N points toward stronger vorticity. */
SIM_INLINE void pbf_confine(const pbf_model *model, const pbf_arrays *arrays, uint32_t i,
                            uint32_t lanes) {
    vec p = vec_load(&arrays->field[i]), toward = vec_make(0, 0, 0, 0);
    PBF_EACH_NEIGHBOUR (arrays, i, lanes) {
        vec other = pbf_neighbour(arrays->field, entry), d = vec_sub(p, other);
        toward = vec_madd(toward, (p.w - other.w) * pbf_spiky(vec_dot(d, d)), d);
    }
    /* N fades where the vorticity is nearly even, since its direction there is only noise. */
    float square = vec_dot(toward, toward) + PBF_EVEN_VORTICITY * p.w * p.w + PBF_TINY_SQUARE;
    arrays->velocity[i] =
        vec_madd(arrays->velocity[i], model->confinement * sim_inverse_root(square),
                 vec_cross(toward, vec_load(&arrays->curl[i])));
}

SIM_INLINE bool pbf_is_finite(const pbf_arrays *arrays, uint32_t i) {
    vec p = vec_load(&arrays->position[i]), v = vec_load(&arrays->velocity[i]);
    return vec_dot(p, p) + vec_dot(v, v) < INFINITY;
}

/* A NaN becomes 0, so that a broken state can still be sent. */
SIM_INLINE int32_t pbf_quantise_one(float at, float quanta) {
    return at > 0 ? (int32_t)rintf(at * quanta) : 0;
}

/* Writes particle i into its row of the stream, which is ordered oldest first. */
SIM_INLINE void pbf_quantise(const pbf_model *model, const pbf_arrays *arrays, uint32_t i,
                             int32_t *rows) {
    vec p = vec_load(&arrays->position[i]);
    int32_t *row = rows + 3 * (size_t)(int32_t)p.w;
    row[0] = pbf_quantise_one(p.x, model->quanta);
    row[1] = pbf_quantise_one(p.y, model->quanta);
    row[2] = pbf_quantise_one(p.z, model->quanta);
}
