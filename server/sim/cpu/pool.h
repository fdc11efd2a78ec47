/* Threads that share the tasks of one loop at a time. */
#pragma once

#include "base/failure.h"

typedef struct cpu_pool cpu_pool;
typedef void cpu_task(void *data, size_t index);

/* `threads` counts the caller of cpu_pool_run, so 1 starts none. */
cpu_pool *cpu_pool_create(int threads, bool low_priority, failure *why);
void cpu_pool_destroy(cpu_pool *pool);

int cpu_pool_threads(const cpu_pool *pool);

/* Runs task(data, i) for each i below `count`, in any order, and returns when all are done. With a
 * NULL pool the caller runs them all. A task must not use the pool that runs it. */
void cpu_pool_run(cpu_pool *pool, size_t count, cpu_task *task, void *data);

/* Makes the calling thread yield to the rest of the process; false if the system refuses. */
bool cpu_lower_priority(void);

/* The processors that this process may run on. */
int cpu_count(void);
