/* The stages, vectorised along rows eight cells at a time. */
#include "sim/smear/solver.h"

const grid_stage SMEAR_AVX2_STAGES[] = {SMEAR_EACH_STAGE(GRID_STAGE){0}};
