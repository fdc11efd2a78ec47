/* What libFuzzer calls. replay.c calls it too, so that the targets run in every build. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
