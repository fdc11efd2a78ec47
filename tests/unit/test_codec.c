#include "codec/decant_decoder.h"
#include "codec/encoder.h"
#include "unit.h"

enum { MOST_ROWS = 200 };

typedef struct {
    uint64_t seed;
    uint32_t rows;
    int32_t points[MOST_ROWS * 3];
    float box[3];
    frame_encoder encoder;
    buffer frame;
} source;

/* Changes the data in one of the ways that a session can, and encodes it. Returns `key`. */
static bool next_frame(source *from) {
    uint32_t what = random_below(&from->seed, 12), spread = 1U << random_below(&from->seed, 8);
    if (what == 0)
        from->rows = random_below(&from->seed, MOST_ROWS + 1);
    if (what == 1)
        from->box[1] += 0.25f;
    if (what == 2)
        frame_encoder_restart(&from->encoder);
    for (size_t i = 0; what > 3 && i < 3 * (size_t)from->rows; i++) {
        bool leaps = random_below(&from->seed, 60) == 0;
        uint32_t move = random_below(&from->seed, leaps ? UINT32_MAX : spread) - spread / 2;
        from->points[i] = (int32_t)((uint32_t)from->points[i] + move);
    }
    frame_sample sample = {{{"position", CODING_POINTS, from->rows, 3, 0.5f, from->points}}, 1};
    sample_add_plain(&sample, "size", 1, 3, from->box);
    bool key = false;
    buffer_clear(&from->frame);
    assert_true(frame_encode(&from->encoder, "test", &sample, &from->frame, &key));
    return key;
}

static void end_source(source *from) {
    frame_encoder_free(&from->encoder);
    buffer_free(&from->frame);
}

static void assert_decodes(decant_decoder *decoder, const buffer *frame, const source *from) {
    assert_int_equal(decant_decode(decoder, frame->data, frame->size), DECANT_DECODED);
    assert_string_equal(decant_decoder_kind(decoder), "test");
    decant_array array;
    assert_true(decant_decoder_array(decoder, "size", &array));
    assert_memory_equal(array.values, from->box, sizeof from->box);
    assert_true(decant_decoder_array(decoder, "position", &array));
    assert_int_equal(array.rows, from->rows);
    for (size_t i = 0; i < 3 * array.rows; i++)
        assert_true(array.values[i] == (float)from->points[i] * 0.5f);
    assert_false(decant_decoder_array(decoder, "velocity", &array));
}

TEST(a_viewer_who_joins_at_any_frame_decodes_the_same_bytes) {
    for (uint64_t seed = 0; seed < 40; seed++) {
        source from = {.seed = seed, .rows = (uint32_t)seed * 5};
        decant_decoder *first = decant_decoder_create(), *late = decant_decoder_create();
        for (uint64_t number = 0; number < 60; number++) {
            bool key = next_frame(&from);
            assert_true(key || number);
            assert_decodes(first, &from.frame, &from);
            if (number == seed) {
                buffer_clear(&from.frame);
                assert_true(frame_encode_keyframe(&from.encoder, &from.frame));
            }
            if (number >= seed)
                assert_decodes(late, &from.frame, &from);
        }
        decant_decoder_destroy(first);
        decant_decoder_destroy(late);
        end_source(&from);
    }
}

TEST(a_gap_is_noticed_and_a_keyframe_mends_it) {
    source from = {.seed = 3, .rows = 50};
    decant_decoder *decoder = decant_decoder_create();
    next_frame(&from);
    assert_decodes(decoder, &from.frame, &from);
    next_frame(&from);
    assert_false(next_frame(&from));
    assert_int_equal(decant_decode(decoder, from.frame.data, from.frame.size),
                     DECANT_NEEDS_KEYFRAME);
    assert_null(decant_decoder_kind(decoder));
    frame_encoder_restart(&from.encoder);
    assert_true(next_frame(&from));
    assert_decodes(decoder, &from.frame, &from);
    from.frame.data[0] = FRAME_VERSION + 1;
    assert_int_equal(decant_decode(decoder, from.frame.data, from.frame.size), DECANT_NEWER_FORMAT);
    decant_decoder_destroy(decoder);
    end_source(&from);
}

TEST(cut_frames_are_refused_and_flipped_ones_do_no_harm) {
    source from = {.seed = 5, .rows = 70};
    decant_decoder *decoder = decant_decoder_create();
    buffer key = {0};
    next_frame(&from);
    for (int round = 0; round < 3000; round++) {
        buffer_clear(&key);
        assert_true(frame_encode_keyframe(&from.encoder, &key));
        assert_decodes(decoder, &key, &from);
        next_frame(&from);
        const buffer *whole = round % 4 < 2 ? &key : &from.frame;
        bool cut = round % 2;
        size_t size = cut ? random_below(&from.seed, (uint32_t)whole->size) : whole->size;
        uint8_t *bytes =
            calloc(size ? size : 1, 1); /* exact, so that a sanitizer sees an overrun */
        memcpy(bytes, whole->data, size);
        if (!cut)
            bytes[random_below(&from.seed, (uint32_t)size)] ^= 1U << random_below(&from.seed, 8);
        decant_decode_result result = decant_decode(decoder, bytes, size);
        assert_true(!cut || result == DECANT_DAMAGED);
        decant_array array;
        assert_true(result == DECANT_DECODED || !decant_decoder_array(decoder, "size", &array));
        free(bytes);
    }
    buffer_free(&key);
    decant_decoder_destroy(decoder);
    end_source(&from);
}

/* Worked out from docs/protocol.md, so that the format cannot drift from its description. */
TEST(the_documented_bits_decode) {
    static const uint8_t KEY[] = {
        1,    1,    7, 0, 0, 0, 1, 'k', 1,       /* version, key, counter, kind, one channel */
        1,    'p',  1, 1, 0, 1,                  /* its name, points, one column, whole */
        2,    0,    0, 0, 0, 0, 0, 0,   0, 0x3f, /* two rows, and a quantum of 0.5 */
        0x01, 0x0d,                              /* parameter 1; 0001 0 is +3; 1 1 is -1 */
        0x1f,                                    /* the changes are all zero */
    };
    static const uint8_t NEXT[] = {1, 0, 8, 0, 0, 0, 2, 0x80, 0x01}; /* parameter 0; +1; 0 */
    decant_decoder *decoder = decant_decoder_create();
    decant_array array;
    assert_int_equal(decant_decode(decoder, KEY, sizeof KEY), DECANT_DECODED);
    assert_true(decant_decoder_array(decoder, "p", &array));
    assert_memory_equal(array.values, ((float[]){1.5f, 1}), 2 * sizeof(float));
    assert_int_equal(decant_decode(decoder, NEXT, sizeof NEXT), DECANT_DECODED);
    assert_true(decant_decoder_array(decoder, "p", &array));
    assert_memory_equal(array.values, ((float[]){2, 1}), 2 * sizeof(float));
    decant_decoder_destroy(decoder);
}

TEST(normals_are_derived_from_the_sum_of_the_maps) {
    static const int32_t HEIGHTS[] = {0, 100, 200, 0, 100, 200, 0, 200, 400, 0, 200, 400};
    frame_sample sample = {0};
    sample_add_slopes(&sample, "normal",
                      sample_add_heights(&sample, "height", 2, 2, 3, 0.01f, HEIGHTS),
                      (float[]){4, 1});
    source from = {0};
    bool key = false;
    assert_true(frame_encode(&from.encoder, "test", &sample, &from.frame, &key));
    decant_decoder *decoder = decant_decoder_create();
    assert_int_equal(decant_decode(decoder, from.frame.data, from.frame.size), DECANT_DECODED);
    decant_array array;
    assert_true(decant_decoder_array(decoder, "normal", &array));
    assert_memory_equal(array.shape, ((size_t[]){2, 3, 3}), sizeof array.shape);
    for (size_t i = 0; i < 18; i += 3) {
        ASSERT_BETWEEN(array.values[i], -0.601, -0.599);
        ASSERT_BETWEEN(array.values[i + 1], 0.799, 0.801);
    }
    decant_decoder_destroy(decoder);
    end_source(&from);
}

RUN_TESTS(cmocka_unit_test(normals_are_derived_from_the_sum_of_the_maps),
          cmocka_unit_test(a_viewer_who_joins_at_any_frame_decodes_the_same_bytes),
          cmocka_unit_test(a_gap_is_noticed_and_a_keyframe_mends_it),
          cmocka_unit_test(cut_frames_are_refused_and_flipped_ones_do_no_harm),
          cmocka_unit_test(the_documented_bits_decode))
