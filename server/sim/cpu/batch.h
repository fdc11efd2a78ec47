/* Shares a pool's threads over a batch of sessions, for any kind. */
#pragma once

#include "sim/cpu/pool.h"
#include "sim/sim.h"

/* Works on one state. `pool` is NULL when the state gets a single thread. */
typedef void cpu_state_task(sim_state *state, sim_path path, cpu_pool *pool);

/* Small states run side by side, a thread each; large ones take turns with the whole pool. */
void cpu_run_batch(sim_context *context, sim_state *const *states, size_t count,
                   cpu_state_task *task);

/* Zeroed memory on a cache line's boundary, which is not resident until used; NULL if none. */
void *cpu_allocate(size_t size);
void cpu_release(void *memory);
