#include "net/feed.h"

#include "net/audience.h"

#include <stdlib.h>

bool feed_subscribe(feed *self, size_t window) {
    int64_t *unconfirmed = window ? malloc(window * sizeof *unconfirmed) : NULL;
    if (window && !unconfirmed)
        return false;
    int coming = self->keyframes_coming;
    feed_free(self);
    *self = (feed){.subscribed = true,
                   .keyframes_coming = coming,
                   .unconfirmed = unconfirmed,
                   .window = window};
    return true;
}

void feed_start_at(feed *self, packet *keyframe) {
    self->keyframes_coming--;
    packet_release(self->keyframe);
    self->keyframe = keyframe ? packet_retain(keyframe) : NULL;
}

void feed_confirm(feed *self, int64_t seq) {
    for (; self->unconfirmed_count && self->unconfirmed[self->oldest] <= seq;
         self->unconfirmed_count--)
        self->oldest = (self->oldest + 1) % self->window;
}

bool feed_is_ready(const feed *self, const audience *source) {
    bool window_is_full = self->window && self->unconfirmed_count == self->window;
    if (!self->subscribed || window_is_full)
        return false;
    return self->keyframe || (!self->keyframes_coming && self->next_seq <= source->newest_seq);
}

packet *feed_take(feed *self, const audience *source) {
    packet *frame = self->keyframe;
    self->keyframe = NULL;
    if (!frame) {
        frame = audience_frame(source, self->next_seq);
        if (!frame)
            return NULL;
        packet_retain(frame);
    }
    self->next_seq = frame->seq + 1;
    if (self->window)
        self->unconfirmed[(self->oldest + self->unconfirmed_count++) % self->window] = frame->seq;
    return frame;
}

void feed_free(feed *self) {
    packet_release(self->keyframe);
    free(self->unconfirmed);
    *self = (feed){0};
}
