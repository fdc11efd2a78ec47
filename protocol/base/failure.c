#include "base/failure.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

static const struct {
    const char *name;
    int status;
} CODES[] = {
    [FAILURE_INVALID] = {"invalid", 400},
    [FAILURE_TOO_SLOW] = {"too_slow", 400},
    [FAILURE_UNAUTHORIZED] = {"unauthorized", 401},
    [FAILURE_FORBIDDEN] = {"forbidden", 403},
    [FAILURE_NOT_FOUND] = {"not_found", 404},
    [FAILURE_CONFLICT] = {"conflict", 409},
    [FAILURE_LENGTH_REQUIRED] = {"length_required", 411},
    [FAILURE_TOO_LARGE] = {"too_large", 413},
    [FAILURE_TOO_MANY] = {"too_many", 429},
    [FAILURE_UNAVAILABLE] = {"unavailable", 503},
};

void failure_set(failure *why, failure_code code, const char *format, ...) {
    /* Built aside, because an argument may be the message that this one replaces. */
    failure fresh = {.code = code};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    text_make_printable(fresh.message);
    *why = fresh;
}

const char *failure_code_name(failure_code code) {
    return CODES[code].name;
}

int failure_http_status(failure_code code) {
    return CODES[code].status;
}
