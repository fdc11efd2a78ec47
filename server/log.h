/* One line on standard error for each thing worth telling. Any thread may call it. */
#pragma once

#include "base/macros.h"

typedef enum { LEVEL_INFO, LEVEL_WARNING, LEVEL_ERROR } log_level;

void log_line(log_level level, const char *format, ...) PRINTF_LIKE(2);
