/* A link through libdecant. */
#pragma once

#include "link.h"

#include <jansson.h>

/* Start from zeros and the client. */
struct viewer_link {
    decant_client *client; /* borrowed */
    json_t *message;       /* the last, until the link hangs up */
};

/* The next dial goes to the session after this one by name, or before it. */
bool link_turn(viewer_link *self, bool backward, failure *why);
