/* Which of a session's streams get a frame, and when its state is sampled for that. */
#pragma once

#include "session/turn.h"

/* Makes frames for the tiers that are watched and due, and keyframes for those who asked. */
void publish_frames(const turn_tools *tools, session **batch, size_t count, bool after_tick);
