/* What each op does to a session, now or at a later tick. For the lane that holds the session. */
#pragma once

#include "session/session.h"

/* Applies or schedules the request's command, and answers it; a `step` is answered when done. */
void commands_take(session *self, sim_context *context, request *asked);

/* Counts a finished tick toward the first `step`, and applies what was waiting for it. */
void commands_after_tick(session *self, sim_context *context);

/* Drops what is scheduled, and ends the steps that are under way with `why`. */
void commands_drop_waiting(session *self, const failure *why);

/* Removes a websocket's pointers, and its scheduled commands about them. */
void commands_forget_client(session *self, uint64_t client);
