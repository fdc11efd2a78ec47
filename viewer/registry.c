#include "renderer.h"

const renderer *const RENDERERS[] = {
    &PBF_RENDERER,
    NULL,
};
