/* The pool and smear tables. */
#include "bench.h"

#include <stdio.h>

/* Each session's finger goes on from where it is. */
static void run_stirred(const workload *load, sim_context *context, sim_state **states) {
    for (size_t k = 0; k < load->sessions; k++) {
        const double *size = ((const heightmap_params *)states[k]->params)->size;
        const float *at = states[k]->pointers.items[0].to;
        double angle = atan2(at[2] - size[1] / 2, at[0] - size[0] / 2);
        scene_circle(states[k], (int)lround(60 * angle / (2 * M_PI)) + 1);
    }
    run_tick(load, context, states);
}

static void time_maps(const bench *self, const sim_solver *solver, void *params, size_t sessions,
                      const char *what) {
    const double *grid = ((const heightmap_params *)params)->grid;
    workload load = workload_start(self, sessions);
    load.units = 1e-6 * grid[0] * grid[1] * (double)sessions;
    for (size_t c = 0; c < self->count; c++) {
        for (size_t k = 0; k < sessions; k++) {
            load.states[c][k] = scene_start(self->columns[c].context, solver, params);
            scene_circle(load.states[c][k], 0);
        }
    }
    char name[64];
    snprintf(name, sizeof name, "%zu of %.0f x %.0f, %s", sessions, grid[0], grid[1], what);
    bench_row(self, name, &load, solver == &POOL_SOLVER ? run_tick : run_stirred);
    workload_end(self, &load);
}

static void time_pools(const bench *self, size_t sessions, int side, pool_water_model model) {
    side = self->quick ? side / 16 : side;
    pool_params params = scene_pool(side, side, model);
    /* The same cells at every size, so that the substeps are the same. */
    params.map.size[0] = params.map.size[1] = side / 128.0;
    params.rain = 4;
    params.damping = 0.4;
    time_maps(self, &POOL_SOLVER, &params, sessions, model == POOL_RIPPLE ? "ripple" : "shallow");
}

static void time_smears(const bench *self, size_t sessions, int side, smear_transport transport) {
    side = self->quick ? side / 16 : side;
    smear_params params = scene_cream(side, side, 3);
    params.transport = transport;
    time_maps(self, &SMEAR_SOLVER, &params, sessions,
              transport == SMEAR_CLASSIC ? "classic" : "conserve");
}

void bench_heightmaps(const bench *self) {
    bench_head(self, "pool: million cell-ticks a second, in rain", "pools");
    for (pool_water_model model = POOL_SHALLOW; model <= POOL_RIPPLE; model++) {
        time_pools(self, 1, 256, model);
        time_pools(self, 1, 810, model);
    }
    time_pools(self, 64, 64, POOL_SHALLOW);
    bench_head(self, "smear: million cell-ticks a second, three colours, stirred", "smears");
    for (smear_transport transport = SMEAR_CONSERVE; transport <= SMEAR_CLASSIC; transport++) {
        time_smears(self, 1, 512, transport);
        time_smears(self, 1, 1620, transport);
    }
    if (self->has_gpu) {
        time_smears(self, 64, 512, SMEAR_CONSERVE);
        bench_head(self, "pool: the same in a large batch", "pools");
        time_pools(self, 64, 256, POOL_SHALLOW);
    }
}
