#include "codec/decant_decoder.h"
#include "codec/format.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An array in floats, made when it is asked for: a viewer that is behind decodes more frames than
 * it draws. */
typedef struct {
    float *values;
    size_t capacity;
    bool current;
} float_view;

struct decant_decoder {
    bool has_frame;
    char kind[SAMPLE_NAME_SIZE];
    uint32_t counter;
    track tracks[SAMPLE_MOST_CHANNELS];
    float_view views[SAMPLE_MOST_CHANNELS];
    size_t track_count;
};

/* Reads zeros past the end, so one check after a run of reads is enough. */
typedef struct {
    const uint8_t *data;
    size_t size;
    uint64_t bit;
} reader;

static bool overran(const reader *in) {
    return in->bit > 8 * (uint64_t)in->size;
}

static size_t bytes_left(const reader *in) {
    return overran(in) ? 0 : in->size - (size_t)(in->bit / 8);
}

/* At least 57 bits. */
static inline uint64_t peek(const reader *in) {
    uint64_t word = 0, at = in->bit / 8;
    if (at + sizeof word <= in->size)
        memcpy(&word, in->data + at, sizeof word);
    else if (at < in->size)
        memcpy(&word, in->data + at, in->size - (size_t)at);
    return word >> in->bit % 8;
}

static uint32_t get_bits(reader *in, unsigned count) {
    uint64_t bits = peek(in) & (((uint64_t)1 << count) - 1);
    in->bit += count;
    return (uint32_t)bits;
}

static float get_float(reader *in) {
    uint32_t bits = get_bits(in, 32);
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static bool get_name(reader *in, char name[SAMPLE_NAME_SIZE]) {
    uint32_t length = get_bits(in, 8);
    if (length >= SAMPLE_NAME_SIZE)
        return false;
    for (uint32_t i = 0; i < length; i++)
        name[i] = (char)get_bits(in, 8);
    name[length] = 0;
    return length && strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_") == length;
}

static void get_block(reader *shared, uint32_t residuals[RICE_BLOCK], uint32_t count) {
    reader in = *shared; /* a local copy stays in registers across the stores */
    unsigned parameter = get_bits(&in, RICE_PARAMETER_BITS);
    if (parameter == RICE_ALL_ZERO)
        memset(residuals, 0, RICE_BLOCK * sizeof *residuals);
    for (uint32_t i = 0; parameter != RICE_ALL_ZERO && i < count; i++) {
        uint64_t word = peek(&in);
        uint32_t high = (uint32_t)__builtin_ctzll(word | 1U << RICE_ESCAPE), folded = 0;
        if (high < RICE_ESCAPE) {
            folded = high << parameter | ((uint32_t)(word >> (high + 1)) & ((1U << parameter) - 1));
            in.bit += high + 1 + parameter;
        } else {
            folded = (uint32_t)(word >> RICE_ESCAPE);
            in.bit += RICE_ESCAPE + 32;
        }
        residuals[i] = folded >> 1 ^ -(folded & 1);
    }
    *shared = in;
}

/* Adds each residual to the value in the row before in `by_rows`; or, if that is NULL, to the
 * value's last change. */
static void get_residuals(reader *in, track *channel, uint32_t *by_rows) {
    size_t columns = channel->columns;
    for (uint32_t first = 0; first < channel->rows; first += RICE_BLOCK) {
        uint32_t count = channel->rows - first < RICE_BLOCK ? channel->rows - first : RICE_BLOCK;
        for (size_t column = 0; column < columns; column++) {
            uint32_t residuals[RICE_BLOCK];
            get_block(in, residuals, count);
            for (size_t i = 0, at = first * columns + column; i < count; i++, at += columns) {
                if (by_rows)
                    by_rows[at] = residuals[i] + (at < columns ? 0 : by_rows[at - columns]);
                else
                    channel->values[at] += channel->change[at] += residuals[i];
            }
        }
    }
    in->bit = (in->bit + 7) / 8 * 8;
}

static size_t decoded_columns(const track *channel) {
    return channel->coding == CODING_NORMALS ? 3 : channel->columns;
}

static bool make_room(track *channel, float_view *view, uint32_t rows) {
    if (!track_resize(channel, rows))
        return false;
    size_t size = (size_t)rows * decoded_columns(channel) + 1;
    if (view->capacity < size) {
        free(view->values);
        view->values = malloc(size * sizeof(float));
        view->capacity = view->values ? size : 0;
    }
    return view->values != NULL;
}

static decant_decode_result get_whole(reader *in, track *channel, float_view *view) {
    uint32_t rows = get_bits(in, 32);
    channel->planes = get_bits(in, 16);
    channel->sources = channel->coding == CODING_SLOPES ? get_bits(in, 16) : 0;
    if ((channel->planes && rows % channel->planes) ||
        (channel->coding == CODING_SLOPES && rows * channel->columns != 2))
        return DECANT_DAMAGED;
    /* A count is believed only if the bytes that are left could hold it. */
    uint64_t size = (uint64_t)rows * channel->columns;
    uint64_t least_bits =
        coding_is_floats(channel->coding) ? 32 * size : 2 * size / RICE_BLOCK * RICE_PARAMETER_BITS;
    if (rows > FRAME_MOST_ROWS || least_bits > 8 * (uint64_t)bytes_left(in))
        return DECANT_DAMAGED;
    if (!make_room(channel, view, rows))
        return DECANT_NO_MEMORY;
    if (coding_is_floats(channel->coding)) {
        for (size_t i = 0; i < size; i++) {
            view->values[i] = get_float(in);
            if (!isfinite(view->values[i]))
                return DECANT_DAMAGED;
        }
        memcpy(channel->values, view->values, size * sizeof(float));
        return DECANT_DECODED;
    }
    channel->quantum = get_float(in);
    if (!(channel->quantum > 0 && channel->quantum < 1e6f))
        return DECANT_DAMAGED;
    get_residuals(in, channel, channel->values);
    get_residuals(in, channel, channel->change);
    return DECANT_DECODED;
}

static decant_decode_result get_channel(reader *in, bool key, track *channel, float_view *view) {
    if (key) {
        bool named = get_name(in, channel->name);
        uint32_t coding = get_bits(in, 8);
        channel->columns = get_bits(in, 16);
        if (!named || coding > CODING_SLOPES ||
            (coding == CODING_NORMALS && channel->columns != 2) || !channel->columns ||
            channel->columns > SAMPLE_MOST_SIDE)
            return DECANT_DAMAGED;
        channel->coding = (sample_coding)coding;
    }
    view->current &= channel->coding != CODING_SLOPES;
    uint32_t mode = get_bits(in, 8);
    if (mode == CHANNEL_UNCHANGED && !key)
        return DECANT_DECODED;
    view->current = channel->coding == CODING_PLAIN;
    if (mode == CHANNEL_WHOLE)
        return get_whole(in, channel, view);
    if (mode != CHANNEL_PREDICTED || key || coding_is_floats(channel->coding))
        return DECANT_DAMAGED;
    get_residuals(in, channel, NULL);
    return DECANT_DECODED;
}

static decant_decode_result get_frame(decant_decoder *decoder, reader *in) {
    uint32_t version = get_bits(in, 8), flags = get_bits(in, 8), counter = get_bits(in, 32);
    if (version > FRAME_VERSION)
        return DECANT_NEWER_FORMAT;
    if (version != FRAME_VERSION || flags > FRAME_FLAG_KEY || overran(in))
        return DECANT_DAMAGED;
    bool key = flags == FRAME_FLAG_KEY;
    if (!key && (!decoder->has_frame || counter != decoder->counter + 1))
        return DECANT_NEEDS_KEYFRAME;
    decoder->counter = counter;
    if (key) {
        bool named = get_name(in, decoder->kind);
        decoder->track_count = get_bits(in, 8);
        if (!named || decoder->track_count > SAMPLE_MOST_CHANNELS)
            return DECANT_DAMAGED;
    }
    for (size_t i = 0; i < decoder->track_count; i++) {
        decant_decode_result result = get_channel(in, key, &decoder->tracks[i], &decoder->views[i]);
        if (result != DECANT_DECODED)
            return result;
    }
    return in->bit == 8 * (uint64_t)in->size ? DECANT_DECODED : DECANT_DAMAGED;
}

decant_decode_result decant_decode(decant_decoder *decoder, const void *data, size_t size) {
    decant_decode_result result = get_frame(decoder, &(reader){data, size, 0});
    decoder->has_frame = result == DECANT_DECODED;
    return result;
}

const char *decant_decode_result_text(decant_decode_result result) {
    switch (result) {
    case DECANT_DECODED:
        return "decoded";
    case DECANT_NEEDS_KEYFRAME:
        return "the frame builds on one that was not decoded";
    case DECANT_NEWER_FORMAT:
        return "the frame is in a newer format than this program knows";
    case DECANT_NO_MEMORY:
        return "there is no memory for the frame";
    default:
        return "the frame is damaged";
    }
}

const char *decant_decoder_kind(const decant_decoder *decoder) {
    return decoder->has_frame ? decoder->kind : NULL;
}

const char *decant_decoder_array_name(const decant_decoder *decoder, size_t index) {
    return decoder->has_frame && index < decoder->track_count ? decoder->tracks[index].name : NULL;
}

static void scale_points(const track *channel, float *out) {
    for (size_t k = 0, size = track_size(channel); k < size; k++)
        out[k] = (float)(int32_t)channel->values[k] * channel->quantum;
}

/* A point (x, z) stands for the direction (x, 1 - |x| - |z|, z). */
static void unfold_normals(const track *channel, float *out) {
    for (size_t row = 0; row < channel->rows; row++, out += 3) {
        float x = (float)(int32_t)channel->values[2 * row] * channel->quantum;
        float z = (float)(int32_t)channel->values[2 * row + 1] * channel->quantum;
        float y = 1 - fabsf(x) - fabsf(z);
        /* Newton's method for 1 / length, since sqrt would need libm. The length is from 0.577 to 1
         * unless the frame is damaged. */
        float square = x * x + y * y + z * z, scale = square < 1.01f ? 1 : 0;
        for (int step = 0; step < 6; step++)
            scale *= 1.5f - 0.5f * square * scale * scale;
        out[0] = x * scale;
        out[1] = y * scale;
        out[2] = z * scale;
    }
}

static float inverse_root(float square) {
    uint32_t bits = 0;
    memcpy(&bits, &square, sizeof bits);
    bits = 0x5f375a86 - (bits >> 1);
    float scale = 0;
    memcpy(&scale, &bits, sizeof scale);
    for (int step = 0; step < 3; step++)
        scale *= 1.5f - 0.5f * square * scale * scale;
    return scale;
}

static void add_slopes(const track *map, size_t rows, const float cell[2], float *out) {
    size_t columns = map->columns;
    for (size_t row = 0; row < map->rows; row++) {
        size_t z = row % rows, up = z > 0, down = z + 1 < rows;
        for (size_t x = 0; x < columns; x++) {
            size_t left = x > 0, right = x + 1 < columns;
            const uint32_t *at = map->values + row * columns + x;
            float *normal = out + 3 * (z * columns + x);
            if (left + right)
                normal[0] += (float)(int32_t)(*(at - left) - at[right]) * map->quantum /
                             (cell[0] * (float)(left + right));
            if (up + down)
                normal[2] += (float)(int32_t)(*(at - up * columns) - at[down * columns]) *
                             map->quantum / (cell[1] * (float)(up + down));
        }
    }
}

static bool derive_normals(decant_decoder *decoder, size_t index, decant_array *array) {
    const track *channel = &decoder->tracks[index];
    float_view *view = &decoder->views[index];
    float cell[2];
    memcpy(cell, channel->values, sizeof cell);
    size_t rows = 0, columns = 0;
    for (size_t i = 0; i < decoder->track_count; i++) {
        const track *map = &decoder->tracks[i];
        size_t map_rows = map->rows / (map->planes ? map->planes : 1);
        if (!(channel->sources >> i & 1))
            continue;
        if (map->coding != CODING_HEIGHTS ||
            (columns && (rows != map_rows || columns != map->columns)))
            return false;
        rows = map_rows;
        columns = map->columns;
    }
    size_t size = 3 * rows * columns;
    if (view->capacity < size) {
        free(view->values);
        view->values = malloc(size * sizeof(float));
        view->capacity = view->values ? size : 0;
    }
    if (!view->values)
        return false;
    *array = (decant_array){rows * columns, 3, view->values, 3, {rows, columns, 3}};
    if (view->current)
        return true;
    memset(view->values, 0, size * sizeof(float));
    for (size_t i = 0; i < decoder->track_count; i++)
        if (channel->sources >> i & 1)
            add_slopes(&decoder->tracks[i], rows, cell, view->values);
    for (float *normal = view->values; normal < view->values + size; normal += 3) {
        normal[1] = inverse_root(normal[0] * normal[0] + 1 + normal[2] * normal[2]);
        normal[0] *= normal[1];
        normal[2] *= normal[1];
    }
    return view->current = true;
}

bool decant_decoder_array(decant_decoder *decoder, const char *name, decant_array *array) {
    for (size_t i = 0; decoder->has_frame && i < decoder->track_count; i++) {
        const track *channel = &decoder->tracks[i];
        float_view *view = &decoder->views[i];
        if (strcmp(channel->name, name) != 0)
            continue;
        if (channel->coding == CODING_SLOPES)
            return derive_normals(decoder, i, array);
        if (!view->current)
            (channel->coding == CODING_NORMALS ? unfold_normals : scale_points)(channel,
                                                                                view->values);
        view->current = true;
        *array = (decant_array){channel->rows,
                                decoded_columns(channel),
                                view->values,
                                2,
                                {channel->rows, decoded_columns(channel)}};
        if (channel->planes)
            *array =
                (decant_array){array->rows,
                               array->columns,
                               array->values,
                               3,
                               {channel->planes, array->rows / channel->planes, array->columns}};
        return true;
    }
    return false;
}

decant_decoder *decant_decoder_create(void) {
    return calloc(1, sizeof(decant_decoder));
}

void decant_decoder_destroy(decant_decoder *decoder) {
    for (size_t i = 0; decoder && i < SAMPLE_MOST_CHANNELS; i++) {
        track_free(&decoder->tracks[i]);
        free(decoder->views[i].values);
    }
    free(decoder);
}
