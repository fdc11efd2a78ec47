/* The text on the picture: figures, help, and what is wrong. */
#pragma once

#include "input.h"
#include "lettering.h"

typedef struct {
    double frames_per_second; /* 0 while nothing moves */
    double latency;           /* from a tick's end to the screen, in seconds; 0 if unknown */
    float detail;             /* the liquid's resolution, as a share of the window's */
} overlay_figures;

bool overlay_draw(lettering *letters, const window_input *input, const overlay_figures *figures,
                  const gl_target *out, failure *why);
