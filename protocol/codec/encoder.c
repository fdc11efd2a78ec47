#include "codec/encoder.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

/* Bits go out lowest first. A failed allocation sticks in `out`, and later writes are dropped. */
typedef struct {
    buffer *out;
    uint64_t pending;
    unsigned pending_bits; /* under 8 between calls */
} bit_writer;

enum { MOST_BLOCK_BYTES = 1 + RICE_BLOCK * (RICE_ESCAPE + 32) / 8 + sizeof(uint64_t) };

/* At most 56 bits, into room that was reserved. */
static inline void put_bits(bit_writer *writer, uint8_t **at, uint64_t bits, unsigned count) {
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are stored as they lie");
    writer->pending |= bits << writer->pending_bits;
    writer->pending_bits += count;
    memcpy(*at, &writer->pending, sizeof writer->pending);
    *at += writer->pending_bits / 8;
    writer->pending >>= writer->pending_bits & ~7U;
    writer->pending_bits %= 8;
}

static void put_block(bit_writer *shared, const uint32_t *residuals, uint32_t count) {
    uint8_t *at = buffer_reserve(shared->out, MOST_BLOCK_BYTES);
    if (!at)
        return;
    bit_writer writer = *shared; /* a local copy stays in registers across the stores */
    uint32_t folded[RICE_BLOCK];
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += folded[i] = residuals[i] << 1 ^ -(residuals[i] >> 31);
    unsigned parameter = 0;
    while (parameter < RICE_ALL_ZERO - 1 && (uint64_t)count << (parameter + 1) < sum + count / 2)
        parameter++;
    put_bits(&writer, &at, sum ? parameter : RICE_ALL_ZERO, RICE_PARAMETER_BITS);
    for (uint32_t i = 0; sum && i < count; i++) {
        uint64_t high = folded[i] >> parameter, low = folded[i] & ((1U << parameter) - 1);
        if (high < RICE_ESCAPE)
            put_bits(&writer, &at, (low << 1 | 1) << high, (unsigned)high + 1 + parameter);
        else
            put_bits(&writer, &at, (uint64_t)folded[i] << RICE_ESCAPE, RICE_ESCAPE + 32);
    }
    writer.out->size = (size_t)(at - writer.out->data);
    *shared = writer;
}

static void put_byte(buffer *out, size_t value) {
    buffer_append(out, &(uint8_t){(uint8_t)value}, 1);
}

static void end_bits(bit_writer *writer) {
    if (writer->pending_bits)
        put_byte(writer->out, writer->pending);
}

static void put_name(buffer *out, const char *name) {
    put_byte(out, strlen(name));
    buffer_append(out, name, strlen(name));
}

static uint32_t block_rows(const track *channel, uint32_t first) {
    return channel->rows - first < RICE_BLOCK ? channel->rows - first : RICE_BLOCK;
}

/* Codes each value against the one in the row before. */
static void put_by_rows(buffer *out, const track *channel, const uint32_t *values) {
    bit_writer writer = {.out = out};
    size_t columns = channel->columns;
    for (uint32_t first = 0; first < channel->rows; first += RICE_BLOCK) {
        uint32_t count = block_rows(channel, first), residuals[RICE_BLOCK];
        for (size_t column = 0; column < columns; column++) {
            for (size_t i = 0, at = first * columns + column; i < count; i++, at += columns)
                residuals[i] = values[at] - (at < columns ? 0 : values[at - columns]);
            put_block(&writer, residuals, count);
        }
    }
    end_bits(&writer);
}

/* Codes each value against its last one moved on by its last change, and remembers both. */
static void put_predicted(buffer *out, track *channel, const uint32_t *values) {
    bit_writer writer = {.out = out};
    size_t columns = channel->columns;
    put_byte(out, CHANNEL_PREDICTED);
    for (uint32_t first = 0; first < channel->rows; first += RICE_BLOCK) {
        uint32_t count = block_rows(channel, first), residuals[RICE_BLOCK];
        for (size_t column = 0; column < columns; column++) {
            for (size_t i = 0, at = first * columns + column; i < count; i++, at += columns) {
                uint32_t change = values[at] - channel->values[at];
                residuals[i] = change - channel->change[at];
                channel->values[at] = values[at];
                channel->change[at] = change;
            }
            put_block(&writer, residuals, count);
        }
    }
    end_bits(&writer);
}

static void put_whole(buffer *out, const track *channel) {
    put_byte(out, CHANNEL_WHOLE);
    buffer_append(out, &channel->rows, sizeof channel->rows);
    buffer_append(out, &channel->planes, sizeof(uint16_t));
    if (channel->coding == CODING_SLOPES)
        buffer_append(out, &channel->sources, sizeof(uint16_t));
    if (coding_is_floats(channel->coding)) {
        buffer_append(out, channel->values, track_size(channel) * sizeof(float));
        return;
    }
    buffer_append(out, &channel->quantum, sizeof channel->quantum);
    put_by_rows(out, channel, channel->values);
    put_by_rows(out, channel, channel->change);
}

static void put_header(const frame_encoder *encoder, bool key, buffer *out) {
    put_byte(out, FRAME_VERSION);
    put_byte(out, key ? FRAME_FLAG_KEY : 0);
    buffer_append(out, &encoder->counter, sizeof encoder->counter);
}

bool frame_encode_keyframe(const frame_encoder *encoder, buffer *out) {
    assert(encoder->kind);
    put_header(encoder, true, out);
    put_name(out, encoder->kind);
    put_byte(out, encoder->track_count);
    for (size_t i = 0; i < encoder->track_count; i++) {
        const track *channel = &encoder->tracks[i];
        put_name(out, channel->name);
        put_byte(out, channel->coding);
        buffer_append(out, &channel->columns, sizeof(uint16_t));
        put_whole(out, channel);
    }
    return !out->failed;
}

static uint32_t all_rows(const sample_channel *given) {
    return given->rows * (given->planes ? given->planes : 1);
}

static bool remember(track *channel, const sample_channel *given) {
    assert(strlen(given->name) < sizeof channel->name && given->rows <= FRAME_MOST_ROWS);
    snprintf(channel->name, sizeof channel->name, "%s", given->name);
    channel->coding = given->coding;
    channel->columns = given->columns;
    channel->quantum = given->quantum;
    channel->planes = given->planes;
    channel->sources = given->sources;
    if (!track_resize(channel, all_rows(given)))
        return false;
    size_t bytes = track_size(channel) * sizeof *channel->values;
    if (bytes)
        memcpy(channel->values, given->values, bytes);
    memset(channel->change, 0, bytes);
    return true;
}

static bool put_update(buffer *out, track *channel, const sample_channel *given) {
    assert(channel->coding == given->coding && channel->columns == given->columns);
    bool comparable = channel->rows == all_rows(given) && channel->planes == given->planes &&
                      channel->sources == given->sources && channel->quantum == given->quantum;
    size_t bytes = track_size(channel) * sizeof *channel->values;
    if (comparable && (!bytes || !memcmp(channel->values, given->values, bytes))) {
        put_byte(out, CHANNEL_UNCHANGED);
    } else if (comparable && !coding_is_floats(channel->coding)) {
        put_predicted(out, channel, given->values);
    } else {
        if (!remember(channel, given))
            return false;
        put_whole(out, channel);
    }
    return !out->failed;
}

bool frame_encode(frame_encoder *encoder, const char *kind, const frame_sample *sample, buffer *out,
                  bool *key) {
    *key = !encoder->kind;
    encoder->kind = kind;
    encoder->counter++;
    encoder->track_count = sample->channel_count;
    if (!*key)
        put_header(encoder, false, out);
    bool ok = true;
    for (size_t i = 0; ok && i < sample->channel_count; i++)
        ok = *key ? remember(&encoder->tracks[i], &sample->channels[i])
                  : put_update(out, &encoder->tracks[i], &sample->channels[i]);
    ok = ok && (*key ? frame_encode_keyframe(encoder, out) : !out->failed);
    if (!ok)
        frame_encoder_restart(encoder);
    return ok;
}

void frame_encoder_restart(frame_encoder *encoder) {
    encoder->kind = NULL;
}

void frame_encoder_free(frame_encoder *encoder) {
    for (size_t i = 0; i < SAMPLE_MOST_CHANNELS; i++)
        track_free(&encoder->tracks[i]);
    *encoder = (frame_encoder){0};
}
