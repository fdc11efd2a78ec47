/* The tick, for eight guides at a time. */
#include "sim/strands/cpu_team.h"

void strands_avx2_feel_neighbours(void *job, size_t tile) {
    strands_feel_neighbours(job, (uint32_t)tile);
}

void strands_avx2_tick(void *job, size_t tile) {
    strands_workspace work;
    strands_tick(job, (uint32_t)tile, &work);
}
