/* A decoder's tracks as floats. They are made when asked for: a viewer that is behind decodes more
 * frames than it draws. */
#pragma once

#include "codec/decant_decoder.h"
#include "codec/format.h"

typedef struct {
    buffer values;
    bool current;
} float_view;

/* False if there is no memory, or a channel of slopes names no maps of one size. */
bool array_of_track(const frame_state *state, const track *channel, float_view *view,
                    decant_array *array);
