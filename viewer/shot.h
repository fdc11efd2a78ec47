/* One decoded frame, kept: all its arrays by name. Start from `(shot){0}`. */
#pragma once

#include "base/buffer.h"
#include "codec/decant_decoder.h"
#include "codec/sample.h"

#include <cglm/struct.h>

typedef struct {
    char kind[SAMPLE_NAME_SIZE];
    struct {
        char name[SAMPLE_NAME_SIZE];
        size_t rows, columns, offset;
    } arrays[SAMPLE_MOST_CHANNELS];
    size_t array_count;
    buffer values;
} shot;

/* These two return false if there is no memory. */
bool shot_take(shot *self, decant_decoder *decoder);

/* `before` moved toward `after` by `share`; an array whose shape changed is taken from `after`. */
bool shot_blend(shot *self, const shot *before, const shot *after, float share);

/* Has no rows if there is no such array with that many columns. */
decant_array shot_array(const shot *self, const char *name, size_t columns);

/* The first three values of a row. */
static inline vec3s shot_vector(decant_array array, size_t row) {
    const float *values = array.values + row * array.columns;
    return (vec3s){{values[0], values[1], values[2]}};
}

void shot_free(shot *self);
