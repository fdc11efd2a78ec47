/* What went wrong, in words for the person who asked. */
#pragma once

#include "base/macros.h"

#include <stdbool.h>

C_LINKAGE_BEGIN

typedef enum {
    FAILURE_INVALID,
    FAILURE_TOO_SLOW,
    FAILURE_UNAUTHORIZED,
    FAILURE_FORBIDDEN,
    FAILURE_NOT_FOUND,
    FAILURE_CONFLICT,
    FAILURE_LENGTH_REQUIRED,
    FAILURE_TOO_LARGE,
    FAILURE_TOO_MANY,
    FAILURE_UNAVAILABLE,
} failure_code;

enum { FAILURE_CODES = FAILURE_UNAVAILABLE + 1, FAILURE_MESSAGE_SIZE = 512 };

typedef struct {
    failure_code code;
    char message[FAILURE_MESSAGE_SIZE]; /* always valid UTF-8 on one line */
} failure;

void failure_set(failure *why, failure_code code, const char *format, ...) PRINTF_LIKE(3);

/* For `return FAIL(why, code, ...)`. A macro, so that static analysis sees the false. */
#define FAIL(...) (failure_set(__VA_ARGS__), false)

static inline bool failure_no_memory(failure *why) {
    return FAIL(why, FAILURE_UNAVAILABLE, "out of memory");
}

const char *failure_code_name(failure_code code);
int failure_http_status(failure_code code);

C_LINKAGE_END
