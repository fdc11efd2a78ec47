/* Writes a recording front to back, so that it plays however it is cut off. A call that returns
 * false leaves the cause in errno. */
#pragma once

#include "recording/reader.h"

typedef struct {
    FILE *file; /* borrowed */
    uint64_t frame_count, size;
} recording_writer;

/* `description` is the session's INFO as JSON. */
bool recording_write_start(recording_writer *writer, FILE *file, const char *description);

/* The first must be a keyframe. */
bool recording_write_frame(recording_writer *writer, const recording_frame *frame,
                           const void *data);

/* Adds a late joiner's keyframe, from which playing can start in place of the frame with the same
 * `seq`. It may come before or after that frame. */
bool recording_write_seek_point(recording_writer *writer, const recording_frame *frame,
                                const void *data);

/* Marks the recording as whole. */
bool recording_write_end(recording_writer *writer);
