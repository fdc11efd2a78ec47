#include "live.h"

#include "base/clock.h"
#include "base/text.h"
#include "kinds/kind.h"

#include <jansson.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

/* Enough for a round trip of 0.4 s. The acks let the server see a queue long before this fills. */
enum { WINDOW_FRAMES = 24 };

static const double FIRST_RETRY = 0.25, LAST_RETRY = 2, PING_EVERY = 1, SILENCE_LIMIT = 6;

/* Of the time to take in frames before something is drawn again. */
static const double LONGEST_UPDATE = 0.1;

bool live_open(live *self, decant_client *client, failure *why) {
    *self = (live){.client = client,
                   .decoder = decant_decoder_create(),
                   .retry_delay = FIRST_RETRY,
                   .rate = KIND_TICKS_PER_SECOND,
                   .follows_server = !*decant_session_name(client)};
    return self->decoder || failure_no_memory(why);
}

void live_close(live *self) {
    decant_disconnect(self->client);
    decant_decoder_destroy(self->decoder);
    playback_free(&self->playback);
}

static void hang_up(live *self, const char *reason) {
    snprintf(self->trouble, sizeof self->trouble, "%s", reason);
    decant_disconnect(self->client);
    self->connected = self->dialled = self->knows_clock = false;
    self->bits_per_second = 0;
    self->retry_at = clock_seconds() + self->retry_delay;
    self->retry_delay = fmin(2 * self->retry_delay, LAST_RETRY);
}

static void show_notice(live *self, const char *text) {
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
    decant_error error;
    if (self->connected && !decant_send(self->client, command, &error))
        show_notice(self, error.message);
}

static const char *text_of(const json_t *map, const char *key) {
    const char *text = json_string_value(json_object_get(map, key));
    return text ? text : "";
}

/* The list is sorted, so this finds a neighbour even of a session that is gone. */
static bool choose_neighbour(live *self, bool backward, decant_error *error) {
    const char *text = decant_list_sessions(self->client, error),
               *own = decant_session_name(self->client);
    if (!text)
        return false;
    json_t *answer = json_loads(text, 0, NULL);
    const json_t *sessions = json_object_get(answer, "sessions");
    size_t count = json_array_size(sessions);
    const char *chosen = NULL;
    for (size_t i = 0; i < count; i++) {
        const char *name = text_of(json_array_get(sessions, backward ? count - 1 - i : i), "name");
        bool beyond = backward ? strcmp(name, own) < 0 : strcmp(name, own) > 0;
        if (!chosen || beyond)
            chosen = name;
        if (beyond)
            break;
    }
    if (!chosen)
        snprintf(error->message, sizeof error->message,
                 "the server has no sessions; make one with: decant new tank dam-break");
    bool ok = chosen && decant_choose_session(self->client, chosen, error);
    json_decref(answer);
    return ok;
}

static void dial(live *self) {
    decant_error error;
    if ((self->follows_server && !choose_neighbour(self, false, &error)) ||
        !decant_connect(self->client, &error)) {
        hang_up(self, error.message);
        return;
    }
    self->follows_server = false;
    self->dialled = true;
    self->last_heard = clock_seconds();
}

void live_switch(live *self, bool backward) {
    decant_error error;
    if (!choose_neighbour(self, backward, &error)) {
        show_notice(self, error.message);
        return;
    }
    self->follows_server = false;
    hang_up(self, "");
    playback_restart(&self->playback);
    dial(self);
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

static void take_message(live *self, const char *text, double now) {
    json_t *message = json_loads(text, 0, NULL);
    const char *type = text_of(message, "type"), *event = text_of(message, "event");
    if (!strcmp(type, "hello")) {
        self->connected = true;
        self->rate = KIND_TICKS_PER_SECOND;
        self->paused = json_is_true(json_object_get(message, "paused"));
        self->next_ping = self->counted_since = now;
        self->counted_bytes = 0;
        playback_restart(&self->playback);
        live_send(self, "{\"op\": \"subscribe\", \"window\": %d}", WINDOW_FRAMES);
    } else if (!strcmp(type, "rate")) {
        self->rate = (int)json_integer_value(json_object_get(message, "rate"));
    } else if (!strcmp(type, "reply") && !strcmp(text_of(message, "id"), "clock")) {
        compare_clocks(self, json_number_value(json_object_get(message, "time")) * 1e-6, now);
    } else if (!strcmp(type, "error") || !strcmp(event, "failed")) {
        /* A reset takes this viewer's pointer away before the viewer does. */
        if (strcmp(text_of(message, "id"), "may fail") != 0)
            show_notice(self, text_of(message, "message"));
    } else if (!strcmp(event, "paused") || !strcmp(event, "resumed")) {
        self->paused = !strcmp(event, "paused");
    }
    json_decref(message);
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
    self->retry_delay = FIRST_RETRY;
    self->counted_bytes += (double)frame->size;
}

static bool take_all(live *self, double seconds) {
    bool changed = false;
    int64_t newest = 0;
    for (double end = clock_seconds() + seconds + LONGEST_UPDATE; self->dialled; seconds = 0) {
        decant_message message;
        decant_error error;
        decant_arrival arrival = decant_receive(self->client, seconds, &message, &error);
        double now = clock_seconds();
        if (arrival == DECANT_NOTHING)
            break;
        changed = true;
        self->last_heard = now;
        if (arrival == DECANT_CLOSED) {
            hang_up(self, error.message);
        } else if (arrival == DECANT_MESSAGE) {
            take_message(self, message.json, now);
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
    if (self->dialled && now - self->last_heard > SILENCE_LIMIT) {
        hang_up(self, "the server has stopped answering");
        changed = true;
    }
    return changed;
}
