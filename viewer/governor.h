/* Lowers the resolution when drawing is slow, and tries a higher one again now and then.
 * Start from `(governor){0}`. */
#pragma once

#include <stddef.h>

typedef struct {
    float picture; /* the whole picture's resolution, as a share of the window's */
    float liquid;  /* the liquid passes', as a share of the picture's */
} resolution;

/* A picture that has stood this long is drawn once more, at full detail. */
#define GOVERNOR_POLISH_SECONDS 1.0

typedef struct {
    size_t level;
    double seconds, frames, quickest; /* since the last decision */
    double calm_seconds, patience;
} governor;

/* After each picture, with the time that it took. `best` is the screen's own interval. */
void governor_record(governor *self, double seconds, double best);

resolution governor_resolution(const governor *self);
