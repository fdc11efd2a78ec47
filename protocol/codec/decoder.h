/* For a program with a thousand small decoders, each of which has left the cache by its next frame.
 * Call the first a while before the second, and that a while before decant_decode. */
#pragma once

#include "codec/decant_decoder.h"

void decoder_prefetch_tracks(const decant_decoder *decoder);
void decoder_prefetch_values(const decant_decoder *decoder);
