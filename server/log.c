#include "log.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

void log_line(log_level level, const char *format, ...) {
    static const char *const PREFIXES[] = {"", "warning: ", "error: "};
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    text_make_printable(message);
    fprintf(stderr, "decantd: %s%s\n", PREFIXES[level], message);
}
