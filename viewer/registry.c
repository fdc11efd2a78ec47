#include "renderer.h"

const renderer *const RENDERERS[] = {
    &PBF_RENDERER, &SPRING_RENDERER, &POOL_RENDERER, &SMEAR_RENDERER, &STRANDS_RENDERER, NULL,
};
