#include "renderer.h"

const renderer *const RENDERERS[] = {
    &PBF_RENDERER,
    &SPRING_RENDERER,
    NULL,
};
