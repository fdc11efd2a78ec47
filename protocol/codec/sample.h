/* What a solver hands to the encoder: named arrays that hold all that is needed to draw. The
 * codec knows codings, not kinds. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { SAMPLE_MOST_CHANNELS = 16, SAMPLE_NAME_SIZE = 32, SAMPLE_MOST_COLUMNS = 64 };
enum { SAMPLE_MOST_SIDE = 2048, SAMPLE_MOST_MAPS = 4 };

/* These numbers go on the wire. */
typedef enum {
    CODING_PLAIN = 0,   /* a few floats, exact, sent when they change */
    CODING_POINTS = 1,  /* int32 multiples of `quantum`, each predicted from its own past */
    CODING_NORMALS = 2, /* two columns of points on an octahedron, decoded to unit vectors */
    CODING_HEIGHTS = 3, /* maps of int32 multiples of `quantum`, none below zero */
    CODING_SLOPES = 4,  /* the normals of a sum of maps, which the decoder derives */
} sample_coding;

/* A decoded height may differ from the sampled one by this many quanta. */
enum { HEIGHT_SLACK = 4 };

typedef struct {
    const char *name;
    sample_coding coding;
    uint32_t rows, columns;
    float quantum;
    const void *values; /* row by row; borrowed */
    uint32_t planes;    /* sets of rows, one after another; 0 is one with no such axis */
    uint32_t sources;   /* slopes: bit i says that channel i is part of the sum */
} sample_channel;

typedef struct {
    sample_channel channels[SAMPLE_MOST_CHANNELS];
    size_t channel_count;
} frame_sample;

static inline void sample_add_plain(frame_sample *sample, const char *name, uint32_t rows,
                                    uint32_t columns, const float *values) {
    sample_channel channel = {name, CODING_PLAIN, rows, columns, 0, values, 0, 0};
    sample->channels[sample->channel_count++] = channel;
}

static inline void sample_add_points(frame_sample *sample, const char *name, sample_coding coding,
                                     uint32_t rows, uint32_t columns, float quantum,
                                     const int32_t *values) {
    sample_channel channel = {name, coding, rows, columns, quantum, values, 0, 0};
    sample->channels[sample->channel_count++] = channel;
}

/* The quantum with which rounding and the slack together stay within half of `step`. */
static inline float sample_height_quantum(float step) {
    return step / (2 * HEIGHT_SLACK + 1);
}

/* Returns the channel's bit, for sample_add_slopes. */
static inline uint32_t sample_add_heights(frame_sample *sample, const char *name, uint32_t planes,
                                          uint32_t rows, uint32_t columns, float quantum,
                                          const int32_t *values) {
    sample_channel channel = {name, CODING_HEIGHTS, rows, columns, quantum, values, planes, 0};
    sample->channels[sample->channel_count] = channel;
    return 1U << sample->channel_count++;
}

/* `cell` is a cell's width along a row, then along a column. */
static inline void sample_add_slopes(frame_sample *sample, const char *name, uint32_t sources,
                                     const float cell[2]) {
    sample_channel channel = {name, CODING_SLOPES, 1, 2, 0, cell, 0, sources};
    sample->channels[sample->channel_count++] = channel;
}
