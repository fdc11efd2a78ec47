#pragma once

#include "base/buffer.h"

/* Appends the header of a NumPy file (format 1.0) of little-endian float32, in C order. */
void npy_write_header(const size_t *shape, size_t rank, buffer *out);

/* The values of a file that npy_write_header began, with up to three axes; NULL for any other. The
 * file must have a zero after it. */
const float *npy_read(const buffer *file, size_t shape[3], size_t *rank);
