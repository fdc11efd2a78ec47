/* Decant's codec, with the rounding and the floats that a server and a viewer would add. */
#include "codec/decant_decoder.h"
#include "codec/encoder.h"
#include "peer.h"
#include "scenes.h"

#include <stdlib.h>

typedef struct {
    frame_encoder encoder;
    decant_decoder *decoder;
    int32_t rounded[];
} own_codec;

static void *open_own(const clip_format *format) {
    own_codec *self =
        must_allocate(sizeof *self + format->rows * format->columns * sizeof(int32_t));
    self->decoder = decant_decoder_create();
    peer_require(self->decoder, "memory");
    return self;
}

static void close_own(void *data) {
    own_codec *self = data;
    frame_encoder_free(&self->encoder);
    decant_decoder_destroy(self->decoder);
    free(self);
}

static void encode(void *data, const clip_format *format, const float *values, buffer *out) {
    own_codec *self = data;
    float quantum =
        format->is_particles ? peer_step(format) : sample_height_quantum(peer_step(format));
    float quanta = 1 / quantum;
    for (size_t i = 0; i < format->rows * format->columns; i++)
        self->rounded[i] = (int32_t)(values[i] * quanta + 0.5f);
    frame_sample sample = {0};
    sample_add(&sample, "values", format->is_particles ? CODING_POINTS : CODING_HEIGHTS,
               (uint32_t)format->rows, (uint32_t)format->columns, quantum, self->rounded);
    bool key = false;
    peer_require(frame_encode(&self->encoder, "clip", &sample, out, &key), "memory");
}

static void decode(void *data, const clip_format *format, const buffer *frame, float *values) {
    own_codec *self = data;
    decant_array array = {0};
    peer_require(decant_decode(self->decoder, frame->data, frame->size) == DECANT_DECODED &&
                     decant_decoder_array(self->decoder, "values", &array),
                 "Decant");
    memcpy(values, array.values, format->rows * format->columns * sizeof *values);
}

const peer DECANT_PEER = {"Decant", true, true, false, open_own, encode, decode, close_own};
