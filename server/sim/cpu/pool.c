/* Each thread starts on its own stretch of the loop, so that from stage to stage it finds the same
 * data in its cache, and then steals from the far end of the others' stretches. A loop ends when
 * its tasks are done: a thread that is slow to wake holds nobody up. */
#include "sim/cpu/pool.h"

#include "base/clock.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Stages follow each other within microseconds, and waking a sleeper costs about this much. */
static const double SPIN_SECONDS = 60e-6;

/* Low enough that ticks come first, high enough that a busy neighbour process cannot starve it. */
enum { LOW_PRIORITY_NICENESS = 10, CACHE_LINE = 64 };

typedef struct {
    _Alignas(CACHE_LINE) _Atomic uint64_t stretch; /* unclaimed tasks: end << 32 | first */
    cpu_pool *pool;
    pthread_t thread;
} worker;

struct cpu_pool {
    worker *workers; /* the first stands for the caller */
    int threads, started;
    bool low_priority;
    cpu_task *task; /* read only by a thread that holds a claim, so never while it changes */
    void *data;
    atomic_size_t unfinished, generation;
    atomic_bool stopping;
    pthread_mutex_t lock;
    pthread_cond_t work_came, work_done;
};

static bool claim(worker *from, bool stealing, size_t *index) {
    uint64_t stretch = atomic_load(&from->stretch);
    for (;;) {
        uint64_t first = stretch & UINT32_MAX, end = stretch >> 32;
        if (first == end)
            return false;
        *index = stealing ? --end : first++;
        if (atomic_compare_exchange_weak(&from->stretch, &stretch, end << 32 | first))
            return true;
    }
}

/* Returns whether this thread finished the loop's last task. */
static bool work(cpu_pool *pool, int own) {
    size_t done = 0, index = 0;
    for (int k = 0; k < pool->threads; k++)
        for (; claim(&pool->workers[(own + k) % pool->threads], k > 0, &index); done++)
            pool->task(pool->data, index);
    return done && atomic_fetch_sub(&pool->unfinished, done) == done;
}

static void relax(void) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

/* Waits until `value` equals `other`, or differs from it: spinning first, then asleep. */
static void await(cpu_pool *pool, atomic_size_t *value, bool equal, size_t other,
                  pthread_cond_t *signal) {
    for (double end = clock_seconds() + SPIN_SECONDS; clock_seconds() < end; relax())
        if ((atomic_load(value) == other) == equal)
            return;
    pthread_mutex_lock(&pool->lock);
    while ((atomic_load(value) == other) != equal)
        pthread_cond_wait(signal, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

static void wake(cpu_pool *pool, pthread_cond_t *signal) {
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(signal);
    pthread_mutex_unlock(&pool->lock);
}

static void *help(void *argument) {
    worker *self = argument;
    cpu_pool *pool = self->pool;
    if (pool->low_priority)
        (void)cpu_lower_priority(); /* the lane that owns the pool reports a refusal */
    for (;;) {
        size_t seen = atomic_load(&pool->generation);
        if (atomic_load(&pool->stopping))
            return NULL;
        if (work(pool, (int)(self - pool->workers)))
            wake(pool, &pool->work_done);
        await(pool, &pool->generation, false, seen, &pool->work_came);
    }
}

void cpu_pool_run(cpu_pool *pool, size_t count, cpu_task *task, void *data) {
    if (!pool || pool->threads == 1 || count < 2) {
        for (size_t i = 0; i < count; i++)
            task(data, i);
        return;
    }
    pool->task = task;
    pool->data = data;
    atomic_store(&pool->unfinished, count);
    uint64_t threads = (uint64_t)pool->threads;
    for (uint64_t k = 0; k < threads; k++)
        atomic_store(&pool->workers[k].stretch,
                     (count * (k + 1) / threads) << 32 | count * k / threads);
    atomic_fetch_add(&pool->generation, 1);
    wake(pool, &pool->work_came);
    if (!work(pool, 0))
        await(pool, &pool->unfinished, true, 0, &pool->work_done);
}

cpu_pool *cpu_pool_create(int threads, bool low_priority, failure *why) {
    cpu_pool *pool = malloc(sizeof *pool);
    worker *workers = aligned_alloc(CACHE_LINE, (size_t)threads * sizeof *workers);
    if (!pool || !workers) {
        free(pool);
        free(workers);
        failure_no_memory(why);
        return NULL;
    }
    *pool = (cpu_pool){.workers = workers,
                       .threads = threads,
                       .low_priority = low_priority,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .work_came = PTHREAD_COND_INITIALIZER,
                       .work_done = PTHREAD_COND_INITIALIZER};
    for (int k = 0; k < threads; k++)
        workers[k] = (worker){.pool = pool};
    for (pool->started = 1; pool->started < threads; pool->started++) {
        worker *next = &workers[pool->started];
        int error = pthread_create(&next->thread, NULL, help, next);
        if (error) {
            failure_set(why, FAILURE_UNAVAILABLE, "cannot start a thread: %s", strerror(error));
            cpu_pool_destroy(pool);
            return NULL;
        }
    }
    return pool;
}

void cpu_pool_destroy(cpu_pool *pool) {
    if (!pool)
        return;
    atomic_store(&pool->stopping, true);
    atomic_fetch_add(&pool->generation, 1);
    wake(pool, &pool->work_came);
    for (int k = 1; k < pool->started; k++)
        pthread_join(pool->workers[k].thread, NULL);
    free(pool->workers);
    free(pool);
}

int cpu_pool_threads(const cpu_pool *pool) {
    return pool->threads;
}

bool cpu_lower_priority(void) {
    /* On Linux niceness belongs to the thread. */
    id_t self = (id_t)gettid();
    int lowered = getpriority(PRIO_PROCESS, self) + LOW_PRIORITY_NICENESS;
    return setpriority(PRIO_PROCESS, self, lowered) == 0;
}

int cpu_count(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int)online : 1;
}
