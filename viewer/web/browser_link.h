/* A link through the page's WebSocket. imports.js has the rest of link.h's work. */
#pragma once

#include "base/buffer.h"
#include "link.h"

/* Start from zeros. */
struct viewer_link {
    buffer frame;
    char text[FAILURE_MESSAGE_SIZE];
};
