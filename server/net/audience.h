/* A session's websockets, and the few recent frames that they all read from. */
#pragma once

#include "net/websocket.h"

/* A viewer has a place in these frames, not a queue of its own. One that falls off the end skips
 * to a keyframe of the present. */
enum { AUDIENCE_RECENT_FRAMES = 16 };

typedef struct audience {
    list clients;
    size_t viewers;                         /* the clients that have subscribed */
    packet *recent[AUDIENCE_RECENT_FRAMES]; /* by seq, wrapping */
    int64_t newest_seq;
    packet *keyframe; /* of the newest frame, if one has been made */
} audience;

void audience_destroy(audience *self);

/* Takes a packet that has just arrived. */
void audience_show(audience *self, packet *frame);

/* NULL if that frame has not come yet, or is no longer kept. */
packet *audience_frame(const audience *self, int64_t seq);

/* Sends an event to every client. Takes the message. */
void audience_tell(audience *self, json_t *message);

/* Closes every client. */
void audience_dismiss(audience *self, close_code code, const char *reason);
