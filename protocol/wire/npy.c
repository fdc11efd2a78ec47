#include "wire/npy.h"

#include "base/text.h"

enum { HEADER_SIZE = 128, PREFIX_SIZE = 10 }; /* the values must start on a multiple of 64 */

void npy_write_header(const size_t *shape, size_t rank, buffer *out) {
    static const uint8_t PREFIX[PREFIX_SIZE] = {
        0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_SIZE - PREFIX_SIZE, 0};
    char text[HEADER_SIZE - PREFIX_SIZE] = "{'descr': '<f4', 'fortran_order': False, 'shape': (";
    for (size_t axis = 0; axis < rank; axis++)
        text_append(text, sizeof text, "%zu,", shape[axis]);
    text_append(text, sizeof text, ")}%*s", HEADER_SIZE, "");
    text[sizeof text - 1] = '\n';
    buffer_append(out, PREFIX, sizeof PREFIX);
    buffer_append(out, text, sizeof text);
}
