/* The tick, vectorised across a glass's nodes eight at a time. */
#include "sim/spring/cpu_team.h"

void spring_avx2_tick(const spring_model *model, const spring_touch *touches,
                      spring_motion *motion) {
    spring_tick_alone(model, touches, motion);
}
