#include "recording/writer.h"

#include "recording/layout.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>

static bool write_bytes(recording_writer *writer, const void *bytes, size_t size) {
    writer->size += size;
    return fwrite(bytes, 1, size, writer->file) == size;
}

/* The body is `start` and then `rest`, which spares copying a frame. */
static bool write_record(recording_writer *writer, const char *tag, const void *start,
                         size_t start_size, const void *rest, size_t rest_size) {
    if (start_size + rest_size > UINT32_MAX) {
        errno = EFBIG;
        return false;
    }
    uint8_t head[RECORD_HEAD_SIZE];
    memcpy(head, tag, RECORD_TAG_SIZE);
    layout_put(head + RECORD_SIZE_AT, 4, start_size + rest_size);
    layout_put(head + RECORD_BODY_SUM_AT, 4,
               crc32_z(crc32_z(0, start, start_size), rest, rest_size));
    layout_put(head + RECORD_HEAD_SUM_AT, 4, crc32_z(0, head, RECORD_HEAD_SUM_AT));
    return write_bytes(writer, head, sizeof head) && write_bytes(writer, start, start_size) &&
           write_bytes(writer, rest, rest_size);
}

static bool write_stamped(recording_writer *writer, const char *tag, const recording_frame *frame,
                          const void *data) {
    uint8_t stamp[STAMP_SIZE];
    layout_put(stamp + STAMP_TICK_AT, 8, (uint64_t)frame->tick);
    layout_put(stamp + STAMP_SEQ_AT, 8, (uint64_t)frame->seq);
    layout_put(stamp + STAMP_TIME_AT, 8, (uint64_t)frame->time);
    stamp[STAMP_KEY_AT] = frame->key;
    return write_record(writer, tag, stamp, sizeof stamp, data, frame->size);
}

bool recording_write_start(recording_writer *writer, FILE *file, const char *description) {
    uint8_t start[RECORDING_START_SIZE] = RECORDING_MAGIC;
    layout_put(start + RECORDING_MAGIC_SIZE, 4, RECORDING_VERSION);
    *writer = (recording_writer){.file = file};
    return write_bytes(writer, start, sizeof start) &&
           write_record(writer, RECORD_INFO, description, strlen(description), "", 0);
}

bool recording_write_frame(recording_writer *writer, const recording_frame *frame,
                           const void *data) {
    writer->frame_count++;
    return write_stamped(writer, RECORD_FRAME, frame, data);
}

bool recording_write_seek_point(recording_writer *writer, const recording_frame *frame,
                                const void *data) {
    return write_stamped(writer, RECORD_SEEK_POINT, frame, data);
}

bool recording_write_end(recording_writer *writer) {
    uint8_t count[8];
    layout_put(count, sizeof count, writer->frame_count);
    return write_record(writer, RECORD_DONE, count, sizeof count, "", 0);
}
