/* How much liquid lies around each particle, from a grid and with no search for neighbours. */
#pragma once

#include "camera.h"
#include "shot.h"

/* Start from `(crowd){0}`, and free `cells`. */
typedef struct {
    buffer cells;
    uint32_t mask, strides[3];
    float scale;
} crowd;

/* False if there is no memory. */
bool crowd_count(crowd *self, decant_array position, box tank, float spacing);

/* For one that was counted: 0 alone, about 1 in single file, and 8 deep in the liquid. */
float crowd_around(const crowd *self, vec3s position);
