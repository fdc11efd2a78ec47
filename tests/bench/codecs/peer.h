/* A codec under test. Each gets the same exact frames and the same bound on their error. */
#pragma once

#include "base/buffer.h"
#include "base/macros.h"

#include <stdio.h>
#include <stdlib.h>

C_LINKAGE_BEGIN

typedef struct {
    bool is_particles; /* then there is a row of three for each; else it is a map */
    size_t rows, columns;
    float precision;
} clip_format;

/* Calls that fail end the program. */
typedef struct {
    const char *name;
    bool takes_particles, takes_maps;
    bool reorders; /* its particles, so that only each axis's sorted values can be compared */
    void *(*open)(const clip_format *format);
    void (*encode)(void *self, const clip_format *format, const float *values, buffer *out);
    void (*decode)(void *self, const clip_format *format, const buffer *frame, float *values);
    void (*close)(void *self);
} peer;

extern const peer DECANT_PEER, DRACO_PEER, ZFP_PEER, LERC_PEER, FFV1_PEER, ZSTD_PEER;

static inline void peer_require(bool ok, const char *what) {
    if (!ok) {
        fprintf(stderr, "failed: %s\n", what);
        exit(EXIT_FAILURE);
    }
}

/* For those that code whole numbers: a step that leaves a little of the bound for rounding. */
static inline float peer_step(const clip_format *format) {
    return 1.998f * format->precision;
}

C_LINKAGE_END
