/* The stages as kernels. grid/cuda.cu launches them. */
#include "sim/grid/kernel.cuh"
#include "sim/smear/solver.h"

static const grid_kernel KERNELS[] = {SMEAR_EACH_STAGE(GRID_KERNEL){}};

const grid_kernel *const SMEAR_KERNELS = KERNELS;
