/* What the encoder and the decoder agree on. docs/protocol.md describes the bits. */
#pragma once

#include "codec/sample.h"

#include <stdbool.h>

enum {
    FRAME_VERSION = 1,
    FRAME_FLAG_KEY = 1,
    FRAME_MOST_ROWS = 1 << 24,
};

typedef enum { CHANNEL_UNCHANGED, CHANNEL_WHOLE, CHANNEL_PREDICTED } channel_mode;

/* Rice coding: a block of values shares one parameter. */
enum {
    RICE_BLOCK = 32,
    RICE_PARAMETER_BITS = 5,
    RICE_ALL_ZERO = 31, /* in place of a parameter */
    RICE_ESCAPE = 16,   /* this many zero bits, then the value in full */
};

/* One channel as both ends remember it. Arithmetic on values wraps, so it cannot overflow. */
typedef struct {
    char name[SAMPLE_NAME_SIZE];
    sample_coding coding;
    uint32_t rows, columns; /* the rows are those of all the planes */
    uint32_t planes, sources;
    float quantum;
    uint32_t *values; /* row by row; the bits of floats if the coding is plain */
    uint32_t *change; /* what the last predicted frame added to each value */
    size_t capacity;  /* of each of the two */
} track;

/* Makes room for `rows`, losing the values. False if there is no memory. */
bool track_resize(track *channel, uint32_t rows);
void track_free(track *channel);

static inline bool coding_is_floats(sample_coding coding) {
    return coding == CODING_PLAIN || coding == CODING_SLOPES;
}

static inline size_t track_size(const track *channel) {
    return (size_t)channel->rows * channel->columns;
}
