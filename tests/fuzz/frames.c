/* The decoder, for every coding. The input is frames, each after its size in two bytes. Their
 * checks are made anew, or nothing would get past them. */
#include "fuzz.h"

#include "codec/decant_decoder.h"
#include "codec/format.h"

#include <stdlib.h>

static void read_arrays(decant_decoder *decoder) {
    const char *name = NULL;
    volatile float last = 0;
    decant_array array;
    for (size_t i = 0; (name = decant_decoder_array_name(decoder, i)); i++)
        if (decant_decoder_array(decoder, name, &array) && array.rows)
            last = last + array.values[array.rows * array.columns - 1];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    decant_decoder *decoder = decant_decoder_create();
    if (decoder)
        decant_decoder_limit(decoder, 1 << 14);
    while (decoder && size > 2) {
        size_t length = (size_t)(data[0] | data[1] << 8);
        length = length < size - 2 ? length : size - 2;
        uint8_t *frame = malloc(length + FRAME_CHECK_SIZE);
        if (frame) {
            memcpy(frame, data + 2, length);
            memcpy(frame + length, &(uint32_t){frame_check(frame, length)}, FRAME_CHECK_SIZE);
            decant_decode(decoder, frame, length + FRAME_CHECK_SIZE);
        }
        free(frame);
        read_arrays(decoder);
        data += 2 + length;
        size -= 2 + length;
    }
    decant_decoder_destroy(decoder);
    return 0;
}
