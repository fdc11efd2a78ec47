#include "wire/npy.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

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

const float *npy_read(const buffer *file, size_t shape[3], size_t *rank) {
    const char *text = (const char *)file->data;
    size_t start = file->size >= 10 ? 10 + (size_t)(file->data[8] | file->data[9] << 8) : SIZE_MAX;
    const char *at =
        start <= file->size && start % sizeof(float) == 0 ? strchr(text + 10, '(') : NULL;
    double count = 1;
    for (*rank = 0; at && *rank < 3;) {
        char *end = NULL;
        size_t side = strtoull(at + 1, &end, 10);
        if (end == at + 1)
            break;
        count *= (double)(shape[(*rank)++] = side);
        at = *end == ',' ? end : NULL;
    }
    return *rank && count * sizeof(float) == (double)(file->size - start)
               ? (const float *)(const void *)(text + start)
               : NULL;
}
