/* A CUDA stream and what a batch on it needs, as C sees it. device.cuh has the rest. */
#pragma once

#include "sim/sim.h"

C_LINKAGE_BEGIN

typedef struct cuda_queue cuda_queue;

cuda_queue *cuda_queue_create(const sim_context_def *def, failure *why);
void cuda_queue_destroy(cuda_queue *queue); /* NULL is allowed */
bool cuda_queue_copy(cuda_queue *queue, void *to, const void *from, size_t size, failure *why);
bool cuda_queue_clear(cuda_queue *queue, void *memory, size_t size, failure *why);
bool cuda_queue_allocate(cuda_queue *queue, void **memory, size_t size, bool on_host, failure *why);
void cuda_queue_release(cuda_queue *queue, void *memory, bool on_host);
bool cuda_queue_is_lost(cuda_queue *queue);

C_LINKAGE_END
