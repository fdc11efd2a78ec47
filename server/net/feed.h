/* One viewer's place in its session's frames, and its window. */
#pragma once

#include "session/stream.h"

struct audience;

/* Start from `(feed){0}`. */
typedef struct {
    bool subscribed;
    int keyframes_coming; /* requests that have not come back */
    packet *keyframe;     /* to send first */
    int64_t next_seq;
    int64_t *unconfirmed; /* a ring of `window` seqs that were sent and not acked */
    size_t window, oldest, unconfirmed_count;
} feed;

/* Starts afresh; `window` 0 needs no acks. False, with nothing changed, if there is no memory. */
bool feed_subscribe(feed *self, size_t window);

/* A keyframe request has come back; `keyframe` is NULL if it failed. */
void feed_start_at(feed *self, packet *keyframe);

void feed_confirm(feed *self, int64_t seq);

/* Whether a frame could be sent now, or a keyframe should be asked for. */
bool feed_is_ready(const feed *self, const struct audience *source);

/* For a feed that is ready: the next frame, to be released by the caller; NULL if the viewer has
 * fallen too far behind. */
packet *feed_take(feed *self, const struct audience *source);

void feed_free(feed *self);
