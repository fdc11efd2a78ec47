/* A session's websockets, and the few recent frames that they all read from. */
#pragma once

#include "net/websocket.h"

/* A viewer has a place in these frames, not a queue of its own. One that falls off the end skips
 * to a keyframe of the present. */
enum { AUDIENCE_RECENT_FRAMES = 16 };

typedef struct {
    size_t viewers;
    packet *recent[AUDIENCE_RECENT_FRAMES]; /* by number, wrapping */
    int64_t newest;
    packet *keyframe; /* the last that was made */
} audience_tier;

typedef struct audience {
    service *service;
    session *session;
    list clients;
    size_t viewers; /* the clients that have subscribed */
    audience_tier tiers[TIER_COUNT];
    size_t requests;    /* commands and snapshots that are under way */
    double attended_at; /* when it last had a client or such a request */
    double used_at;     /* the same for a viewer or a command, while it runs */
    double saved_at;    /* when its last checkpoint ended */
    bool is_saving;
    failure storage_failure; /* of that checkpoint; no message if it was written */
} audience;

void audience_destroy(audience *self);

/* Adds to the viewers of a tier. */
void audience_count(audience *self, stream_tier tier, int change);

/* Takes a packet that has just arrived. If the tier's next frame is already waiting, the two go out
 * together, so a server that has fallen behind does less work for each. */
void audience_show(audience *self, packet *frame, bool another_follows);

/* NULL if that frame has not come yet, or is no longer kept. */
packet *audience_frame(const audience *self, stream_tier tier, int64_t number);

/* Holds back a step while a steady viewer that is still reading is far behind. */
void audience_pace_steps(audience *self, double now);

/* Several times a second: sends what was waiting for time to pass, and closes stalled viewers and
 * expired guests. */
void audience_tend(audience *self, double now);

/* Sends an event to every client. Takes the message. */
void audience_tell(audience *self, json_t *message);

/* Closes every client. */
void audience_dismiss(audience *self, close_code code, const char *reason);
