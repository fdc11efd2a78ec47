/* Reads frames from standard input, each after its 32-bit size, and writes each one's array of the
 * given name as two 32-bit counts and floats. It links the decoder alone, as an engine would. */
#include "decant_decoder.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static const char *pass_on(decant_decoder *decoder, const char *name, uint32_t size) {
    void *data = malloc(size);
    bool whole = data && fread(data, 1, size, stdin) == size;
    decant_decode_result result = whole ? decant_decode(decoder, data, size) : DECANT_DAMAGED;
    free(data);
    decant_array array;
    if (result != DECANT_DECODED)
        return decant_decode_result_text(result);
    if (!decant_decoder_array(decoder, name, &array))
        return "no such array";
    uint32_t shape[] = {(uint32_t)array.rows, (uint32_t)array.columns};
    fwrite(shape, sizeof shape, 1, stdout);
    fwrite(array.values, sizeof(float), array.rows * array.columns, stdout);
    return NULL;
}

int main(int count, char **words) {
    decant_decoder *decoder = decant_decoder_create();
    const char *problem = decoder && count == 2 ? NULL : "usage: decode-frames ARRAY";
    for (uint32_t size = 0; !problem && fread(&size, sizeof size, 1, stdin) == 1;)
        problem = pass_on(decoder, words[1], size);
    decant_decoder_destroy(decoder);
    if (problem)
        fprintf(stderr, "%s\n", problem);
    return problem || fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
