#include "shot.h"

#include <stdio.h>
#include <string.h>

bool shot_take(shot *self, decant_decoder *decoder) {
    snprintf(self->kind, sizeof self->kind, "%s", decant_decoder_kind(decoder));
    buffer_clear(&self->values);
    self->array_count = 0;
    const char *name = NULL;
    decant_array array;
    while ((name = decant_decoder_array_name(decoder, self->array_count)) &&
           decant_decoder_array(decoder, name, &array)) {
        size_t offset = self->values.size;
        if (!buffer_append(&self->values, array.values, array.rows * array.columns * sizeof(float)))
            return false;
        size_t i = self->array_count++;
        snprintf(self->arrays[i].name, sizeof self->arrays[i].name, "%s", name);
        self->arrays[i].rows = array.rows;
        self->arrays[i].columns = array.columns;
        self->arrays[i].offset = offset;
    }
    return true;
}

static float *values_of(const shot *self, size_t index) {
    return (float *)(void *)(self->values.data + self->arrays[index].offset);
}

bool shot_blend(shot *self, const shot *before, const shot *after, float share) {
    buffer own = self->values;
    buffer_clear(&own);
    bool ok = buffer_append(&own, after->values.data, after->values.size);
    *self = ok ? *after : (shot){0};
    self->values = own;
    for (size_t i = 0; share < 1 && i < self->array_count; i++) {
        decant_array earlier = shot_array(before, self->arrays[i].name, self->arrays[i].columns);
        float *values = values_of(self, i);
        size_t size = earlier.rows == self->arrays[i].rows ? earlier.rows * earlier.columns : 0;
        for (size_t k = 0; k < size; k++)
            values[k] = earlier.values[k] + share * (values[k] - earlier.values[k]);
    }
    return ok;
}

decant_array shot_array(const shot *self, const char *name, size_t columns) {
    for (size_t i = 0; i < self->array_count; i++)
        if (!strcmp(self->arrays[i].name, name) && self->arrays[i].columns == columns)
            return (decant_array){self->arrays[i].rows, columns, values_of(self, i)};
    return (decant_array){0};
}

void shot_free(shot *self) {
    buffer_free(&self->values);
    *self = (shot){0};
}
