/* Choosing and starting a back end. */
#include "sim/cpu/pool.h"
#include "sim/cuda/queue.h"
#include "sim/sim.h"

#include <stdlib.h>
#include <string.h>

sim_path sim_best_cpu_path(void) {
#ifdef DECANT_AVX2
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return SIM_AVX2;
#endif
    return SIM_PORTABLE;
}

const char *sim_path_name(sim_path path) {
    static const char *const NAMES[] = {"portable", "avx2", "cuda"};
    return NAMES[path];
}

sim_context *sim_context_create(const sim_context_def *def, failure *why) {
    sim_context *context = calloc(1, sizeof *context);
    if (!context) {
        failure_no_memory(why);
        return NULL;
    }
    context->path = def->path;
    if (def->path == SIM_CUDA)
        context->queue = cuda_queue_create(def, why);
    else
        context->pool = cpu_pool_create(def->threads, def->low_priority, why);
    if (!context->queue && !context->pool) {
        free(context);
        return NULL;
    }
    return context;
}

void sim_context_destroy(sim_context *context) {
    if (!context)
        return;
    cuda_queue_destroy(context->queue);
    cpu_pool_destroy(context->pool);
    free(context);
}

bool sim_copy(sim_context *context, void *to, const void *from, size_t size, failure *why) {
    if (context->queue)
        return cuda_queue_copy(context->queue, to, from, size, why);
    memcpy(to, from, size);
    return true;
}

bool sim_context_is_lost(sim_context *context) {
    return context->queue && cuda_queue_is_lost(context->queue);
}
