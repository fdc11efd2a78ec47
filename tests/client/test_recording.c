/* The recording's writer and reader, with real frames. */
#include "codec/encoder.h"
#include "recording/layout.h"
#include "recording/writer.h"
#include "unit.h"

#include <zlib.h>

enum { FRAMES = 40, ROWS = 20, SEEK_EVERY = 8, GAP_AT = 25 };

typedef struct {
    char *bytes;
    size_t size;
    size_t ends[FRAMES]; /* of each frame's record */
} tape;

static int32_t point_of(size_t frame, size_t i) {
    return (int32_t)(i * 7 + frame * frame * (i % 3));
}

static int64_t tick_of(size_t frame) {
    return 100 + (int64_t)frame + (frame >= GAP_AT ? 10 : 0);
}

/* Seek points come by turns before and after their frames. */
static tape make_tape(void) {
    tape made = {0};
    FILE *file = open_memstream(&made.bytes, &made.size);
    recording_writer writer;
    frame_encoder encoder = {0};
    buffer frame = {0}, key = {0};
    assert_true(recording_write_start(&writer, file, "{\"name\": \"a\"}"));
    for (size_t n = 0; n < FRAMES; n++) {
        int32_t points[ROWS * 3];
        for (size_t i = 0; i < COUNT_OF(points); i++)
            points[i] = point_of(n, i);
        frame_sample sample = {0};
        sample_add(&sample, "position", CODING_POINTS, ROWS, 3, 1, points);
        if (n == GAP_AT)
            frame_encoder_restart(&encoder);
        recording_frame stamp = {tick_of(n), tick_of(n) - 50, 1000 * tick_of(n)};
        buffer_clear(&frame);
        buffer_clear(&key);
        assert_true(frame_encode(&encoder, "test", &sample, &frame, &stamp.key));
        assert_true(frame_encode_keyframe(&encoder, &key));
        recording_frame point = {stamp.tick, stamp.seq, stamp.time, true, key.size};
        stamp.size = frame.size;
        if (n % (2 * SEEK_EVERY) == SEEK_EVERY)
            assert_true(recording_write_seek_point(&writer, &point, key.data));
        assert_true(recording_write_frame(&writer, &stamp, frame.data));
        made.ends[n] = writer.size;
        if (n && n % (2 * SEEK_EVERY) == 0)
            assert_true(recording_write_seek_point(&writer, &point, key.data));
    }
    assert_true(recording_write_end(&writer));
    assert_int_equal(fclose(file), 0);
    assert_int_equal(made.size, writer.size);
    frame_encoder_free(&encoder);
    buffer_free(&frame);
    buffer_free(&key);
    return made;
}

static recording *open_tape(const tape *from, size_t size, failure *why) {
    FILE *file = fmemopen(from->bytes, size, "rb");
    assert_non_null(file);
    setbuf(file, NULL); /* so that the reader sees a byte that is changed under it */
    return recording_open_stream(file, why);
}

static void assert_frame(recording *played, size_t frame) {
    failure why;
    decant_array array;
    decant_decoder *decoder = recording_decode(played, frame, &why);
    assert_non_null(decoder);
    assert_true(decant_decoder_array(decoder, "position", &array));
    assert_int_equal(array.rows, ROWS);
    for (size_t i = 0; i < ROWS * 3; i++)
        assert_true(array.values[i] == (float)point_of(frame, i));
    assert_int_equal(recording_frame_at(played, frame)->tick, tick_of(frame));
}

static size_t frames_before(const tape *from, size_t offset) {
    size_t count = 0;
    while (count < FRAMES && from->ends[count] <= offset)
        count++;
    return count;
}

TEST(frames_come_back_in_any_order) {
    tape made = make_tape();
    failure why;
    recording *played = open_tape(&made, made.size, &why);
    assert_null(recording_fault(played));
    assert_string_equal(recording_description(played), "{\"name\": \"a\"}");
    assert_int_equal(recording_frame_count(played), FRAMES);
    uint64_t seed = 1;
    for (size_t i = 0; i < 300; i++)
        assert_frame(played, i < FRAMES ? i : random_below(&seed, FRAMES));
    assert_null(recording_decode(played, FRAMES, &why));
    assert_int_equal(recording_find_tick(played, 0), 0);
    assert_int_equal(recording_find_tick(played, 107), 7);
    assert_int_equal(recording_find_tick(played, tick_of(GAP_AT) - 1), GAP_AT - 1);
    assert_int_equal(recording_find_tick(played, INT64_MAX), FRAMES - 1);
    recording_close(played);
    free(made.bytes);
}

TEST(a_seek_reads_nothing_before_its_seek_point) {
    tape made = make_tape();
    failure why;
    recording *played = open_tape(&made, made.size, &why);
    made.bytes[made.ends[SEEK_EVERY - 1] - 1] ^= 1;
    made.bytes[made.ends[2 * SEEK_EVERY - 1] - 1] ^= 1;
    assert_frame(played, 2 * SEEK_EVERY + 3);
    assert_frame(played, SEEK_EVERY + 3);
    assert_null(recording_decode(played, SEEK_EVERY - 1, &why));
    assert_contains(why.message, "frame 7: the file has changed");
    assert_frame(played, 2);
    recording_close(played);
    free(made.bytes);
}

static void assert_plays_up_to(const tape *from, size_t size, size_t fault, recording_ending how) {
    failure why;
    size_t count = frames_before(from, fault);
    recording *played = open_tape(from, size, &why);
    assert_int_equal(played != NULL, count > 0);
    if (!played)
        return;
    assert_int_equal(recording_how_it_ends(played), how);
    assert_contains(recording_fault(played), how == RECORDING_DAMAGED ? "damaged" : "cut short");
    assert_int_equal(recording_frame_count(played), count);
    assert_frame(played, count - 1);
    recording_close(played);
}

TEST(every_cut_and_every_damaged_byte_leave_the_frames_before) {
    tape made = make_tape();
    uint64_t seed = 2;
    for (size_t at = 1; at < made.size; at++) {
        assert_plays_up_to(&made, at, at, RECORDING_CUT_SHORT);
        uint8_t *byte = (uint8_t *)made.bytes + at, change = 1 + random_below(&seed, 255);
        *byte ^= change;
        assert_plays_up_to(&made, made.size, at, RECORDING_DAMAGED);
        *byte ^= change;
    }
    free(made.bytes);
}

static void mend_sums(uint8_t *head) {
    size_t size = layout_get(head + RECORD_SIZE_AT, 4);
    layout_put(head + RECORD_BODY_SUM_AT, 4, crc32_z(0, head + RECORD_HEAD_SIZE, size));
    layout_put(head + RECORD_HEAD_SUM_AT, 4, crc32_z(0, head, RECORD_HEAD_SUM_AT));
}

TEST(what_later_versions_may_add_is_skipped_or_named) {
    tape made = make_tape();
    failure why;
    uint8_t *seek_point = (uint8_t *)made.bytes + made.ends[SEEK_EVERY - 1];
    seek_point[0] = 'X';
    mend_sums(seek_point);
    recording *played = open_tape(&made, made.size, &why);
    assert_null(recording_fault(played));
    assert_frame(played, SEEK_EVERY + 1);
    recording_close(played);
    made.bytes[RECORDING_MAGIC_SIZE] = RECORDING_VERSION + 1;
    assert_null(open_tape(&made, made.size, &why));
    assert_contains(why.message, "version 2");
    free(made.bytes);
}

TEST(a_tick_that_falls_is_damage_even_with_sound_checksums) {
    tape made = make_tape();
    uint8_t *head = (uint8_t *)made.bytes + made.ends[2];
    layout_put(head + RECORD_HEAD_SIZE + STAMP_TICK_AT, 8, 5);
    mend_sums(head);
    assert_plays_up_to(&made, made.size, made.ends[2], RECORDING_DAMAGED);
    free(made.bytes);
}

RUN_TESTS(cmocka_unit_test(frames_come_back_in_any_order),
          cmocka_unit_test(a_seek_reads_nothing_before_its_seek_point),
          cmocka_unit_test(every_cut_and_every_damaged_byte_leave_the_frames_before),
          cmocka_unit_test(what_later_versions_may_add_is_skipped_or_named),
          cmocka_unit_test(a_tick_that_falls_is_damage_even_with_sound_checksums))
