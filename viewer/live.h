/* The viewer's side of a session: it connects, decodes, measures, and connects again. */
#pragma once

#include "link.h"
#include "playback.h"

typedef struct {
    viewer_link *link; /* borrowed */
    decant_decoder *decoder;
    playback playback;

    bool connected, paused;
    bool only_watches;                  /* its token may send no commands */
    char trouble[FAILURE_MESSAGE_SIZE]; /* why the last connection ended; "" once frames flow */
    char notice[FAILURE_MESSAGE_SIZE];  /* the server's last refusal or failure */
    double notice_time;
    double bits_per_second;
    int rate;          /* frames a second that the server sends; 0 for stills */
    double clock_lead; /* of the server's clock over ours, in seconds */
    bool knows_clock;

    bool dialled, has_had_frame; /* on this connection */
    double retry_at, retry_delay, last_heard, silence_limit;
    double ping_sent, next_ping, best_round_trip;
    double counted_since, counted_bytes;
} live;

/* Call live_close either way. */
bool live_open(live *self, viewer_link *link, failure *why);
void live_close(live *self);

/* Takes in what has come, waiting up to `seconds` for the first of it. Returns whether anything
 * that is shown has changed. */
bool live_update(live *self, double seconds);

/* Sends a command written as JSON; dropped while there is no connection. */
void live_send(live *self, const char *format, ...) PRINTF_LIKE(2);

void live_show_notice(live *self, const char *text);

/* Hangs up and forgets the frames. The next update dials. */
void live_restart(live *self);
