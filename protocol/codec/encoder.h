/* Turns one session's samples into frames. Start from `(frame_encoder){0}`. */
#pragma once

#include "base/buffer.h"
#include "codec/format.h"

typedef struct {
    const char *kind; /* NULL until a frame has been made */
    uint32_t counter;
    track tracks[SAMPLE_MOST_CHANNELS];
    size_t track_count;
} frame_encoder;

/* Appends the next frame to `out`, and says in `key` whether it decodes alone. Between keyframes
 * the channels' names, codings and columns must stay the same. Allocates only when something
 * grows. False if there is no memory; the next frame is then a keyframe. */
bool frame_encode(frame_encoder *encoder, const char *kind, const frame_sample *sample, buffer *out,
                  bool *key);

/* Appends the last frame again as a keyframe. It leaves a new decoder in the same state as one that
 * has followed the stream, and changes nothing here. */
bool frame_encode_keyframe(const frame_encoder *encoder, buffer *out);

/* Makes the next frame a keyframe. */
void frame_encoder_restart(frame_encoder *encoder);

void frame_encoder_free(frame_encoder *encoder);
