/* Small helpers for the solver tests and the benchmark. They end the program on any failure. */
#pragma once

#include "sim/pbf/solver.h"

/* Stops with the failure's message unless `ok`. */
void must(bool ok, const failure *why);
void *must_allocate(size_t size);

/* A tank with one block in its corner, and no vorticity or cohesion. */
pbf_params scene_water(const double size[3], const double block[3], double spacing);

#define SIZE(x, y, z) ((const double[3]){x, y, z})

sim_context *scene_context(sim_path path, int threads);
sim_state *scene_create(sim_context *context, const pbf_params *params);
void scene_step(sim_context *context, sim_state *state, int ticks);
void scene_point(sim_state *state, double x, double y, double z, double radius);

/* Moves a pointer to where a circle around the tank's middle has it at `tick`. */
void scene_stir(sim_state *state, int tick);

/* The caller frees the values. */
sim_field scene_field(sim_context *context, sim_state *state, pbf_field field);

/* Whether two states have the same bits in their positions and velocities. */
bool scene_same_bits(sim_context *context, sim_state *a, sim_state *b);

/* Makes one particle's velocity NaN. */
void scene_poison(sim_context *context, sim_state *state);
