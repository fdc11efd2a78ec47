#include "playback.h"

#include "kinds/kind.h"

#include <math.h>

static const double TICK = 1.0 / KIND_TICKS_PER_SECOND;

/* The delay, in intervals: one to have a next frame, and some for uneven arrival. */
static const double DELAY = 1.5, LONGEST_INTERVAL = 0.5;

/* How fast the quickest arrival is forgotten, for each frame: a link may get slower for good. */
static const double TRANSIT_DRIFT = 0.02;

static const playback_frame *frame_at(const playback *self, size_t number) {
    return &self->frames[number % PLAYBACK_DEPTH];
}

bool playback_add(playback *self, decant_decoder *decoder, int64_t tick, double server_time,
                  bool key, double now) {
    playback_frame *frame = &self->frames[self->added % PLAYBACK_DEPTH];
    if (!shot_take(&frame->picture, decoder))
        return false;
    double transit = now - server_time;
    if (!self->added) {
        self->interval = TICK;
        self->transit = transit;
    } else if (!key && tick > frame_at(self, self->added - 1)->tick) {
        /* A pause is one long gap, and must not pass for a slow session. */
        double gap = fmin(server_time - frame_at(self, self->added - 1)->time, 3 * self->interval);
        self->interval += 0.2 * (fmin(fmax(gap, TICK), LONGEST_INTERVAL) - self->interval);
    }
    self->transit =
        fmin(transit, self->transit + TRANSIT_DRIFT * fmin(transit - self->transit, TICK));
    frame->tick = tick;
    frame->time = server_time;
    frame->jumps = key;
    self->added++;
    return true;
}

bool playback_is_moving(const playback *self) {
    return self->added && self->shown_time < frame_at(self, self->added - 1)->time;
}

const shot *playback_at(playback *self, double now) {
    if (!self->added)
        return NULL;
    double time = fmax(now - self->transit - DELAY * self->interval, self->shown_time);
    size_t oldest = self->added > PLAYBACK_DEPTH ? self->added - PLAYBACK_DEPTH : 0, next = oldest;
    while (next + 1 < self->added && frame_at(self, next)->time < time)
        next++;
    const playback_frame *after = frame_at(self, next);
    const playback_frame *before =
        next > oldest && !after->jumps ? frame_at(self, next - 1) : after;
    /* After a pause the move takes one interval, not the whole pause. */
    double start = fmax(before->time, after->time - 2 * self->interval);
    double share = time >= after->time || start >= after->time
                       ? 1
                       : fmax((time - start) / (after->time - start), 0);
    self->shown_time = share < 1 ? time : after->time;
    self->shown_tick = after->tick;
    return shot_blend(&self->blended, &before->picture, &after->picture, (float)share)
               ? &self->blended
               : NULL;
}

void playback_restart(playback *self) {
    self->added = 0;
    self->shown_time = 0;
}

void playback_free(playback *self) {
    for (size_t i = 0; i < PLAYBACK_DEPTH; i++)
        shot_free(&self->frames[i].picture);
    shot_free(&self->blended);
    *self = (playback){0};
}
