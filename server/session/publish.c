#include "session/publish.h"

#include "log.h"

static unsigned wanted_tiers(const session *self) {
    unsigned wanted = self->watched;
    LIST_EACH (link, &self->keyframe_requests) {
        wanted |= 1U << request_of(link)->field;
    }
    return wanted;
}

/* A session that has stopped shows its last state at every rate. */
static unsigned tiers_on_beat(const session *self, bool after_tick) {
    unsigned tiers = 0;
    for (stream_tier tier = 0; tier < TIER_COUNT; tier++)
        if (!session_ticks(self) || (after_tick && self->tick % stream_period(tier) == 0))
            tiers |= 1U << tier;
    return tiers;
}

/* Fills in the session's job. Returns whether that needs a new sample. */
static bool plan(session *self, bool after_tick) {
    unsigned wanted = wanted_tiers(self);
    /* A session that ticks shows its changes with its next frame, so as to make 60 a second. */
    bool between_ticks = !after_tick && session_ticks(self);
    if (self->changed && (!between_ticks || self->jumped)) {
        self->stale |= self->jumped ? ALL_TIERS : ALL_TIERS & ~wanted;
        self->behind = ALL_TIERS;
        self->unsampled = true;
        self->changed = self->jumped = false;
    }
    self->job =
        (stream_job){self->behind & wanted & (tiers_on_beat(self, after_tick) | self->stale),
                     self->stale, session_is_running(self)};
    /* For the same reason, a tier that starts between ticks takes the sample that others had. */
    return self->job.due && self->unsampled && !(between_ticks && (wanted & ~self->stale));
}

static bool has_work(const session *self) {
    return self->job.due || self->keyframe_requests.count;
}

void publish_frames(const turn_tools *tools, session **batch, size_t count, bool after_tick) {
    size_t sampled = 0;
    for (size_t i = 0; i < count; i++) {
        bool samples = plan(batch[i], after_tick);
        if (has_work(batch[i]))
            stream_wait(batch[i], tools->patient);
        if (samples)
            tools->states[sampled++] = batch[i]->state;
    }
    failure why;
    bool ok = sim_sample(tools->context, tools->states, sampled, &why);
    if (!ok)
        log_line(LEVEL_ERROR, "cannot make frames: %s", why.message);
    for (size_t i = 0, next = 0; i < count; i++) {
        session *self = batch[i];
        bool was_sampled = next < sampled && tools->states[next] == self->state;
        next += was_sampled;
        if (was_sampled && !ok) {
            request_finish_all(&self->keyframe_requests, self->tick, &why);
            self->stale = ALL_TIERS;
            continue;
        }
        if (was_sampled) {
            stream_take_sample(self, &self->state->sample);
            self->unsampled = false;
        }
        if (!has_work(self))
            continue;
        stream_start(self, self->job, &self->keyframe_requests);
        self->stale &= ~self->job.due;
        self->behind &= self->unsampled ? ALL_TIERS : ~self->job.due;
    }
}
