#pragma once

#include "base/buffer.h"

/* Appends the header of a NumPy file (format 1.0) of little-endian float32, in C order. */
void npy_write_header(const size_t *shape, size_t rank, buffer *out);
