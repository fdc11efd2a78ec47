/* What each op does to a session, now or at a later tick. For the lane that holds the session. */
#pragma once

#include "session/session.h"

/* Applies or schedules the request's command, and answers it; a `step` is answered when done. */
void commands_take(session *self, sim_context *context, request *asked);

/* Counts a finished tick toward a `step`, and applies what was waiting for it. */
void commands_after_tick(session *self, sim_context *context);

/* After a step has ended: what waited for one is served again, before anything newer. */
void commands_release_held(session *self);

/* Drops what is scheduled, and ends the steps and what waits for them with `why`. */
void commands_drop_waiting(session *self, const failure *why);

/* Removes a websocket's pointers, and those that its waiting commands would place. */
void commands_forget_client(session *self, uint64_t client);
