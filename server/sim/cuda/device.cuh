/* The CUDA runtime as every kind's back end uses it. All work goes to one queue's stream, and a
 * function that returns false has filled `why`. */
#pragma once

#include "sim/cuda/queue.h"

#include <cuda_runtime.h>

enum { CUDA_GRAPH_SLOTS = 8, CUDA_GRAPH_KEY_SIZE = 96 };

/* Enqueues a run of launches. */
typedef bool cuda_recorder(cuda_queue *queue, const void *plan, failure *why);

struct cuda_graph_slot {
    cudaGraphExec_t graph;
    cuda_recorder *recorder;
    unsigned char plan[CUDA_GRAPH_KEY_SIZE];
    uint64_t last_used;
};

struct cuda_queue {
    cudaStream_t stream;
    bool use_graphs;
    bool had_error;
    /* A batch's description, built in pinned memory and sent in one copy. */
    char *staged_on_host, *staged_on_device;
    size_t staging_size;
    cuda_graph_slot graphs[CUDA_GRAPH_SLOTS];
    uint64_t graph_uses;
};

bool cuda_check(cuda_queue *queue, cudaError_t result, const char *what, failure *why);

/* Each array is its own allocation, so that a memory checker sees an overrun. Allocating and
 * releasing follow the stream's order, and do not wait for other streams' kernels. */
bool cuda_allocate(cuda_queue *queue, void **memory, size_t size, failure *why);
void cuda_release(cuda_queue *queue, void *memory);

bool cuda_allocate_pinned(cuda_queue *queue, void **memory, size_t size, failure *why);
void cuda_release_pinned(cuda_queue *queue, void *memory);

/* Enqueues a copy in either direction. */
bool cuda_copy(cuda_queue *queue, void *to, const void *from, size_t size, failure *why);

/* Waits for all that was enqueued, even after a failure, so that nothing is left in flight.
 * Returns whether both `ok` and the wait held; an earlier `why` is kept. */
bool cuda_finish(cuda_queue *queue, bool ok, failure *why);

/* Makes both staging areas at least this large. They move only when they grow. */
bool cuda_reserve_staging(cuda_queue *queue, size_t size, failure *why);

/* The host's side of a place in the device's staging area. */
template <typename Item> Item *cuda_staged(const cuda_queue *queue, const Item *on_device) {
    return (Item *)(queue->staged_on_host + ((const char *)on_device - queue->staged_on_device));
}

/* Enqueues what `recorder` would. `plan` must hold all that the launches depend on, with its
 * padding zeroed: the same bytes replay the same graph. */
bool cuda_run_graph(cuda_queue *queue, cuda_recorder *recorder, const void *plan, size_t plan_size,
                    failure *why);

/* An empty grid is an error to CUDA, and nothing to us. */
template <typename... Parameters, typename... Arguments>
bool cuda_launch(cuda_queue *queue, failure *why, void (*kernel)(Parameters...), uint32_t blocks,
                 uint32_t threads, Arguments... arguments) {
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(blocks);
    config.blockDim = dim3(threads);
    config.stream = queue->stream;
    return !blocks || cuda_check(queue, cudaLaunchKernelEx(&config, kernel, arguments...),
                                 "launching a kernel", why);
}
