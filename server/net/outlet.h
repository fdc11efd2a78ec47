/* What a websocket writes: replies and events first, and then frames. */
#pragma once

#include "session/stream.h"
#include "wire/json.h"

struct lws;

/* Start with only the socket set. */
typedef struct {
    struct lws *socket;
    buffer messages;
    size_t messages_sent;
    packet *frame; /* that is partly sent */
    size_t frame_sent;
    bool is_short; /* the kernel takes only a little that it cannot send yet */
} outlet;

/* Queues a reply or an event. False if there is no memory. */
bool outlet_queue(outlet *self, const json_t *message, bool as_text);

static inline size_t outlet_unsent(const outlet *self) {
    return self->messages.size - self->messages_sent;
}

static inline bool outlet_has_more(const outlet *self) {
    return self->frame || outlet_unsent(self);
}

/* For an outlet with nothing more. It takes the reference. In real time the kernel's queue is kept
 * short, so that a slow viewer shows at once; otherwise it may fill. */
void outlet_begin_frame(outlet *self, packet *frame, bool in_real_time);

/* Writes one message, or one piece of a frame. False if the socket has failed. */
bool outlet_write(outlet *self);

/* While it is on, small writes share a TCP segment. */
void outlet_gather(outlet *self, bool on);

/* Before the frame's session goes: keeps the rest of a frame that is partly sent. */
void outlet_detach(outlet *self);

void outlet_free(outlet *self);
