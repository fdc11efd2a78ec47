/* What a solver hands to the encoder: named arrays that hold all that is needed to draw. The
 * codec knows codings, not kinds. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { SAMPLE_MOST_CHANNELS = 16, SAMPLE_NAME_SIZE = 32, SAMPLE_MOST_COLUMNS = 64 };

/* These numbers go on the wire. */
typedef enum {
    CODING_PLAIN = 0,   /* a few floats, exact, sent when they change */
    CODING_POINTS = 1,  /* int32 multiples of `quantum`, each predicted from its own past */
    CODING_NORMALS = 2, /* two columns of points on an octahedron, decoded to unit vectors */
} sample_coding;

typedef struct {
    const char *name;
    sample_coding coding;
    uint32_t rows, columns;
    float quantum;
    const void *values; /* row by row; borrowed */
} sample_channel;

typedef struct {
    sample_channel channels[SAMPLE_MOST_CHANNELS];
    size_t channel_count;
} frame_sample;

static inline void sample_add_plain(frame_sample *sample, const char *name, uint32_t rows,
                                    uint32_t columns, const float *values) {
    sample_channel channel = {name, CODING_PLAIN, rows, columns, 0, values};
    sample->channels[sample->channel_count++] = channel;
}

static inline void sample_add_points(frame_sample *sample, const char *name, sample_coding coding,
                                     uint32_t rows, uint32_t columns, float quantum,
                                     const int32_t *values) {
    sample_channel channel = {name, coding, rows, columns, quantum, values};
    sample->channels[sample->channel_count++] = channel;
}
