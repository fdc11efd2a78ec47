/* The strands table. */
#include "bench.h"

#include <stdio.h>

static void time_grooms(const bench *self, size_t sessions, int guides, int points) {
    strands_params params = scene_strands(STRANDS_HAIR, self->quick ? 16 : guides, points);
    workload load = workload_start(self, self->quick ? 2 : sessions);
    load.units = 1e-6 * (double)load.sessions * (double)(params.guides * points);
    for (size_t c = 0; c < self->count; c++)
        for (size_t k = 0; k < load.sessions; k++)
            load.states[c][k] = scene_start(self->columns[c].context, &STRANDS_SOLVER, &params);
    char name[64];
    snprintf(name, sizeof name, "%zu x %d x %d", load.sessions, (int)params.guides, points);
    bench_row(self, name, &load, run_tick);
    workload_end(self, &load);
}

void bench_strands(const bench *self) {
    bench_head(self, "strands: million point-ticks a second, in wind",
               "sessions x guides x points");
    time_grooms(self, 1, 1024, 16);
    time_grooms(self, 1, 8192, 16);
    time_grooms(self, 1, 1024, 64);
    time_grooms(self, 64, 128, 8);
    sim_context *context = self->columns[self->count - 1].context;
    strands_params params = scene_strands(STRANDS_HAIR, self->quick ? 16 : 1024, 16);
    sim_state *hair = scene_start(context, &STRANDS_SOLVER, &params);
    bench_stream(context, hair, NULL, "hair");
    sim_destroy(context, hair);
}
