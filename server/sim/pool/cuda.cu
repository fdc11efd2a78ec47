/* The stages as kernels. grid/cuda.cu launches them. */
#include "sim/grid/kernel.cuh"
#include "sim/pool/solver.h"

static const grid_kernel KERNELS[] = {POOL_EACH_STAGE(GRID_KERNEL){}};

const grid_kernel *const POOL_KERNELS = KERNELS;
