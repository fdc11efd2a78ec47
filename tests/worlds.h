/* Small pbf sessions that between them use all that a tank can hold. */
#pragma once

#include "scenes.h"

enum { WORLD_COUNT = 4 };

/* `fineness` multiplies the particles along each side. */
sim_state *world_start(sim_context *context, int index, double fineness);

/* The commands that come before `tick`. */
void world_touch(sim_context *context, sim_state *tank, int index, int tick);
