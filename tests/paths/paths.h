/* Checks one code path against the portable one. It needs no test library, so that the same program
 * runs on AVX2, on CUDA through tests/cuda_host, and on a real GPU. */
#pragma once

#include "scenes.h"

/* Prints and counts one check. */
void report(bool held, const char *format, ...) PRINTF_LIKE(2);

/* Whether the last sample's array of that name is within `precision` of the exact field. */
bool sample_is_within_precision(sim_context *context, sim_state *state, const char *name,
                                size_t field);

/* Sessions that differ in size, shape, parameters, substeps and iterations. */
enum { UNEQUAL_SCENES = 5 };
pbf_params unequal_scene(int index);

typedef struct {
    int members;
    const int (*ticks)[2];   /* when each joins, and when it leaves */
    const float *tolerances; /* for each field; the first is the one that is streamed */
    sim_state *(*start)(sim_context *context, int index);
    void (*touch)(sim_context *context, sim_state *state, int index, int tick);
} batch_trial;

void compare_whole_ticks(sim_context *portable, sim_context *other, const batch_trial *trial);

void compare_stages(sim_context *portable, sim_context *other);
void compare_ticks(sim_context *portable, sim_context *other);
void compare_tanks(sim_context *portable, sim_context *other);
void compare_strands(sim_context *portable, sim_context *other);
void compare_glasses(sim_context *portable, sim_context *other);
void compare_heightmaps(sim_context *portable, sim_context *other);
