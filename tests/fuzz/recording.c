/* The reader of recordings. If the input's last byte is odd, its checksums are made anew. */
#include "fuzz.h"

#include "recording/layout.h"
#include "recording/reader.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

static void seal(uint8_t *file, size_t size) {
    for (size_t at = RECORDING_START_SIZE; at + RECORD_HEAD_SIZE <= size;) {
        uint8_t *head = file + at;
        size_t length = layout_get(head + RECORD_SIZE_AT, 4);
        at += RECORD_HEAD_SIZE + length;
        if (at <= size)
            layout_put(head + RECORD_BODY_SUM_AT, 4, crc32_z(0, head + RECORD_HEAD_SIZE, length));
        layout_put(head + RECORD_HEAD_SUM_AT, 4, crc32_z(0, head, RECORD_HEAD_SUM_AT));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *bytes = size ? malloc(size) : NULL;
    if (!bytes)
        return 0;
    memcpy(bytes, data, size);
    if (data[size - 1] & 1)
        seal(bytes, size);
    failure why;
    FILE *file = fmemopen(bytes, size, "rb");
    recording *opened = file ? recording_open_stream(file, &why) : NULL;
    for (size_t i = opened ? recording_frame_count(opened) : 0; i--;)
        recording_decode(opened, recording_find_tick(opened, recording_frame_at(opened, i)->tick),
                         &why);
    recording_close(opened);
    free(bytes);
    return 0;
}
