#include "codec/format.h"

#include <stdlib.h>

bool track_resize(track *channel, uint32_t rows) {
    size_t size = (size_t)rows * channel->columns;
    if (!channel->values || size > channel->capacity) {
        uint32_t *memory = calloc(2 * size + 1, sizeof *memory);
        if (!memory)
            return false;
        free(channel->values);
        channel->values = memory;
        channel->change = memory + size;
        channel->capacity = size;
    }
    channel->rows = rows;
    return true;
}

void track_free(track *channel) {
    free(channel->values);
    *channel = (track){0};
}
