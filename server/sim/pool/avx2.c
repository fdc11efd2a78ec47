/* The stages, vectorised along rows eight cells at a time. */
#include "sim/pool/solver.h"

const grid_stage POOL_AVX2_STAGES[] = {POOL_EACH_STAGE(GRID_STAGE){0}};
