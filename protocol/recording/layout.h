/* What the writer and the reader agree on. docs/recordings.md describes the bytes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define RECORDING_MAGIC "\211DECANT\n"
#define RECORD_INFO "INFO"
#define RECORD_FRAME "FRAM"
#define RECORD_SEEK_POINT "SEEK"
#define RECORD_DONE "DONE"

enum {
    RECORDING_VERSION = 1,
    RECORDING_MAGIC_SIZE = 8,
    RECORDING_START_SIZE = RECORDING_MAGIC_SIZE + 4,
};

/* Offsets in a record's head. The head has a checksum of its own, so that a damaged size is not
 * taken for a file that was cut short. */
enum {
    RECORD_TAG_SIZE = 4,
    RECORD_SIZE_AT = 4,
    RECORD_BODY_SUM_AT = 8,
    RECORD_HEAD_SUM_AT = 12,
    RECORD_HEAD_SIZE = 16,
};

/* Offsets in the body of a frame or a seek point. */
enum {
    STAMP_TICK_AT = 0,
    STAMP_SEQ_AT = 8,
    STAMP_TIME_AT = 16,
    STAMP_KEY_AT = 24,
    STAMP_SIZE = 25
};

static inline void layout_put(uint8_t *at, size_t size, uint64_t value) {
    for (size_t i = 0; i < size; i++)
        at[i] = (uint8_t)(value >> 8 * i);
}

static inline uint64_t layout_get(const uint8_t *at, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)at[i] << 8 * i;
    return value;
}
