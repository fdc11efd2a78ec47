/* Reads a recording. It needs only libc, zlib and the decoder, and is used by one thread at a time.
 */
#pragma once

#include "base/failure.h"
#include "codec/decant_decoder.h"

#include <stdint.h>
#include <stdio.h>

typedef struct recording recording;

/* As in the frame's message. Ticks never fall; they repeat where a paused session changed, and
 * leap over a gap. */
typedef struct {
    int64_t tick, seq;
    int64_t time; /* the server's clock, in microseconds */
    bool key;
    size_t size; /* of the data */
} recording_frame;

typedef enum { RECORDING_WHOLE, RECORDING_CUT_SHORT, RECORDING_DAMAGED } recording_ending;

/* Checks the whole file. One that is cut short or damaged opens with the frames before the fault,
 * if there is at least one. A failure's message starts with the path. */
recording *recording_open(const char *path, failure *why);

/* The same for a stream that can seek, which it takes over even if it fails. */
recording *recording_open_stream(FILE *file, failure *why);

void recording_close(recording *self);

/* The session's INFO when the recording began, as JSON text that has not been parsed. */
const char *recording_description(const recording *self);

recording_ending recording_how_it_ends(const recording *self);

/* A sentence such as "the recording is cut short after 57 frames"; NULL if it is whole. */
const char *recording_fault(const recording *self);

/* At least 1. */
size_t recording_frame_count(const recording *self);
const recording_frame *recording_frame_at(const recording *self, size_t index);

/* The last frame whose tick is at most `tick`; or else the first. */
size_t recording_find_tick(const recording *self, int64_t tick);

/* Returns the recording's own decoder, holding that frame until the next call; NULL on failure.
 * The next frame costs one decoding, and any other starts from the seek point before it. */
decant_decoder *recording_decode(recording *self, size_t index, failure *why);
