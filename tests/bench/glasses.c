/* The spring table. */
#include "bench.h"

#include <stdio.h>

static sim_state *shaken_glass(sim_context *context, const spring_params *params, int cubes) {
    sim_state *glass = scene_create_glass(context, params);
    for (int k = 0; k < cubes; k++)
        scene_add_ice(context, glass, k, 0.018);
    scene_op(context, glass, SPRING_SHAKE, &(shake_arguments){3600});
    return glass;
}

static void time_glasses(const bench *self, size_t glasses, int grid, int cubes, int model) {
    spring_params params = scene_glass(grid, 8);
    params.model = model;
    workload load = workload_start(self, self->quick ? 2 : glasses);
    load.units = 1e-3 * (double)load.sessions;
    for (size_t c = 0; c < self->count; c++)
        for (size_t k = 0; k < load.sessions; k++)
            load.states[c][k] = shaken_glass(self->columns[c].context, &params, cubes);
    char name[64];
    snprintf(name, sizeof name, "%zu, %s %d, %d cubes", load.sessions,
             model ? "single on grid" : "grid", grid, cubes);
    bench_row(self, name, &load, run_tick);
    workload_end(self, &load);
}

void bench_glasses(const bench *self) {
    bench_head(self, "spring: thousand glass-ticks a second, while shaken", "glasses");
    time_glasses(self, 1000, 4, 0, SPRING_MODEL_GRID);
    time_glasses(self, 1000, 4, 0, SPRING_MODEL_SINGLE);
    time_glasses(self, 1000, 4, 3, SPRING_MODEL_GRID);
    time_glasses(self, 1000, 4, 16, SPRING_MODEL_GRID);
    time_glasses(self, 1000, 16, 3, SPRING_MODEL_GRID);
    time_glasses(self, 100, 64, 3, SPRING_MODEL_GRID);
    sim_context *context = self->columns[self->count - 1].context;
    spring_params params = scene_glass(4, 8);
    sim_state *glass = scene_create_glass(context, &params);
    for (int k = 0; k < 3; k++)
        scene_add_ice(context, glass, k, 0.024);
    bench_stream(context, glass, scene_stir_glass, "a stirred glass with three cubes");
    sim_destroy(context, glass);
}
