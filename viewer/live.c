#include "live.h"

#include "base/clock.h"
#include "base/text.h"
#include "kinds/kind.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

/* Enough for a round trip of 0.4 s. The acks let the server see a queue long before this fills. */
enum { WINDOW_FRAMES = 24 };

static const double FIRST_RETRY = 0.25, LAST_RETRY = 2, PING_EVERY = 1;

/* A browser shows no part of a message, so a large keyframe on a slow link looks like silence. Each
 * time that a server says hello and then nothing, the next try waits twice as long. */
static const double FIRST_SILENCE_LIMIT = 6, LAST_SILENCE_LIMIT = 48;

/* Of the time to take in frames before something is drawn again. */
static const double LONGEST_UPDATE = 0.1;

bool live_open(live *self, viewer_link *link, failure *why) {
    *self = (live){.link = link,
                   .decoder = decant_decoder_create(),
                   .retry_delay = FIRST_RETRY,
                   .silence_limit = FIRST_SILENCE_LIMIT,
                   .rate = KIND_TICKS_PER_SECOND};
    return self->decoder || failure_no_memory(why);
}

void live_close(live *self) {
    link_hang_up(self->link);
    decant_decoder_destroy(self->decoder);
    playback_free(&self->playback);
}

static void hang_up(live *self, const char *reason) {
    snprintf(self->trouble, sizeof self->trouble, "%s", reason);
    link_hang_up(self->link);
    self->connected = self->dialled = self->knows_clock = self->has_had_frame = false;
    self->bits_per_second = 0;
    self->retry_at = clock_seconds() + self->retry_delay;
    self->retry_delay = fmin(2 * self->retry_delay, LAST_RETRY);
}

void live_show_notice(live *self, const char *text) {
    snprintf(self->notice, sizeof self->notice, "%s", text);
    text_make_printable(self->notice);
    self->notice_time = clock_seconds();
}

void live_send(live *self, const char *format, ...) {
    char command[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    failure why;
    if (self->connected && !link_send(self->link, command, &why))
        live_show_notice(self, why.message);
}

static void dial(live *self) {
    failure why;
    self->dialled = link_dial(self->link, &why);
    self->last_heard = clock_seconds();
    if (!self->dialled)
        hang_up(self, why.message);
}

void live_restart(live *self) {
    hang_up(self, "");
    playback_restart(&self->playback);
    self->retry_at = 0;
    self->silence_limit = FIRST_SILENCE_LIMIT;
    self->retry_delay = FIRST_RETRY;
}

/* The reply was written about halfway through the round trip, so the quickest trip is the best
 * guide. It counts for less as it ages, since clocks drift. */
static void compare_clocks(live *self, double server_time, double now) {
    double round_trip = now - self->ping_sent;
    self->best_round_trip *= 1.05;
    if (!self->knows_clock || round_trip < self->best_round_trip) {
        self->best_round_trip = round_trip;
        self->clock_lead = server_time - (now - round_trip / 2);
        self->knows_clock = true;
    }
    self->next_ping = now + PING_EVERY;
}

static bool says(const live *self, const char *key, const char *text) {
    return !strcmp(link_text(self->link, key), text);
}

static void take_message(live *self, double now) {
    if (says(self, "type", "hello")) {
        self->connected = true;
        self->rate = KIND_TICKS_PER_SECOND;
        self->paused = link_number(self->link, "paused") > 0;
        self->only_watches = says(self, "role", "view");
        self->next_ping = self->counted_since = now;
        self->counted_bytes = 0;
        playback_restart(&self->playback);
        live_send(self, "{\"op\": \"subscribe\", \"window\": %d}", WINDOW_FRAMES);
    } else if (says(self, "type", "rate")) {
        self->rate = (int)link_number(self->link, "rate");
    } else if (says(self, "type", "reply") && says(self, "id", "clock")) {
        compare_clocks(self, link_number(self->link, "time") * 1e-6, now);
    } else if (says(self, "type", "error") || says(self, "event", "failed")) {
        /* A reset takes this viewer's pointer away before the viewer does. */
        if (!says(self, "id", "may fail"))
            live_show_notice(self, link_text(self->link, "message"));
    } else if (says(self, "event", "paused") || says(self, "event", "resumed")) {
        self->paused = says(self, "event", "paused");
    }
}

static void take_frame(live *self, const decant_message *frame, double now) {
    decant_decode_result result = decant_decode(self->decoder, frame->data, frame->size);
    if (result == DECANT_DECODED && !playback_add(&self->playback, self->decoder, frame->tick,
                                                  (double)frame->time * 1e-6, frame->key, now))
        result = DECANT_NO_MEMORY;
    if (result != DECANT_DECODED) {
        hang_up(self, decant_decode_result_text(result));
        return;
    }
    self->trouble[0] = 0;
    self->has_had_frame = true;
    self->retry_delay = FIRST_RETRY;
    self->counted_bytes += (double)frame->size;
}

static bool take_all(live *self, double seconds) {
    bool changed = false;
    int64_t newest = 0;
    for (double end = clock_seconds() + seconds + LONGEST_UPDATE; self->dialled; seconds = 0) {
        decant_message message;
        failure why;
        decant_arrival arrival = link_receive(self->link, seconds, &message, &why);
        double now = clock_seconds();
        if (arrival == DECANT_NOTHING)
            break;
        changed = true;
        self->last_heard = now;
        if (arrival == DECANT_CLOSED) {
            hang_up(self, why.message);
        } else if (arrival == DECANT_MESSAGE) {
            take_message(self, now);
        } else {
            newest = message.seq;
            take_frame(self, &message, now);
        }
        if (now > end)
            break;
    }
    if (newest)
        live_send(self, "{\"op\": \"ack\", \"seq\": %lld}", (long long)newest);
    return changed;
}

bool live_update(live *self, double seconds) {
    double now = clock_seconds();
    bool changed = !self->dialled && now >= self->retry_at;
    if (changed)
        dial(self);
    if (self->connected && now >= self->next_ping) {
        self->ping_sent = now;
        self->next_ping = INFINITY;
        self->last_heard = now; /* silence counts from a question, not from a stall of our own */
        live_send(self, "{\"op\": \"ping\", \"id\": \"clock\"}");
    }
    changed |= take_all(self, seconds);
    if (self->connected && now - self->counted_since >= 1) {
        self->bits_per_second = 8 * self->counted_bytes / (now - self->counted_since);
        self->counted_since = now;
        self->counted_bytes = 0;
    }
    if (self->dialled && now - self->last_heard > self->silence_limit) {
        bool may_be_slow = self->connected && !self->has_had_frame;
        if (may_be_slow)
            self->silence_limit = fmin(2 * self->silence_limit, LAST_SILENCE_LIMIT);
        hang_up(self, may_be_slow ? "the first frame is slow to arrive"
                                  : "the server has stopped answering");
        changed = true;
    }
    return changed;
}
