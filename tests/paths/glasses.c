/* spring, for a batch of unequal glasses that join and leave. A glass's tick is one kernel, so it
 * is compared whole. */
#include "paths.h"

#include <stdlib.h>

enum { GLASSES = 5, TICKS = 12 };

static const struct {
    int grid, iterations, model, cubes, first_tick, end_tick;
} GLASS[GLASSES] = {
    {4, 8, SPRING_MODEL_GRID, 3, 0, 12}, {64, 8, SPRING_MODEL_GRID, 1, 3, 5},
    {9, 1, SPRING_MODEL_GRID, 0, 1, 8},  {6, 8, SPRING_MODEL_SINGLE, 2, 2, 12},
    {2, 4, SPRING_MODEL_GRID, 16, 0, 3},
};

/* In metres for heights and positions; normals and rotations have no unit. */
static const float TOLERANCE[] = {2e-6f, 1e-3f, 0, 1e-3f};

static sim_state *start_glass(sim_context *context, int index) {
    spring_params params = scene_glass(GLASS[index].grid, GLASS[index].iterations);
    params.model = GLASS[index].model;
    params.common.gravity[2] = index;
    sim_state *glass = scene_create_glass(context, &params);
    for (int k = 0; k < GLASS[index].cubes; k++) {
        ice_arguments ice = {
            {(char)('a' + k)}, 0.012, {0.02 * cos(2.4 * k), 0.08 - 0.004 * k, 0.02 * sin(2.4 * k)}};
        scene_op(context, glass, SPRING_ICE, &ice);
    }
    scene_op(context, glass, SPRING_POUR, &(pour_arguments){0x2244ff, 1e-5, 0.1});
    scene_op(context, glass, SPRING_SHAKE, &(shake_arguments){0.1});
    return glass;
}

static void check_glass(sim_context *portable, sim_context *other, sim_state *runs[3], int index) {
    for (size_t field = 0; field < SPRING_KIND.field_count; field++) {
        sim_field wanted = scene_field(portable, runs[0], field),
                  got = scene_field(other, runs[2], field);
        float worst = sim_field_size(&wanted) == sim_field_size(&got) ? 0 : NAN;
        for (size_t i = 0; i < sim_field_size(&wanted) && !isnan(worst); i++)
            worst = sim_at_least(fabsf(got.values[i] - wanted.values[i]), worst);
        report(worst <= TOLERANCE[field], "glass %d, %s: off by %.1e", index,
               SPRING_KIND.fields[field].name, worst);
        free(wanted.values);
        free(got.values);
    }
    report(scene_same_bits(other, runs[1], runs[2]),
           "glass %d: the same bits alone and in the batch", index);
    report(sample_is_within_precision(other, runs[2], "height", SPRING_HEIGHT),
           "glass %d: quantised within precision", index);
    for (int run = 0; run < 3; run++)
        sim_destroy(run ? other : portable, runs[run]);
}

void compare_glasses(sim_context *portable, sim_context *other) {
    sim_state *runs[GLASSES][3] = {0}; /* portable; alone; in the batch */
    for (int tick = 0; tick < TICKS; tick++) {
        sim_state *batch[GLASSES];
        size_t count = 0;
        for (int k = 0; k < GLASSES; k++) {
            for (int run = 0; run < 3 && tick >= GLASS[k].first_tick && tick < GLASS[k].end_tick;
                 run++) {
                if (tick == GLASS[k].first_tick)
                    runs[k][run] = start_glass(run ? other : portable, k);
                scene_stir_glass(runs[k][run], tick);
                if (run < 2)
                    scene_step(run ? other : portable, runs[k][run], 1);
                else
                    batch[count++] = runs[k][run];
            }
        }
        failure why;
        must(sim_step(other, batch, count, &why) && sim_sample(other, batch, count, &why), &why);
        for (int k = 0; k < GLASSES; k++)
            if (tick + 1 == GLASS[k].end_tick)
                check_glass(portable, other, runs[k], k);
    }
}
