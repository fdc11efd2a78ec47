#include "sim/cuda/device.cuh"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool cuda_check(cuda_queue *queue, cudaError_t result, const char *what, failure *why) {
    if (result == cudaSuccess)
        return true;
    (void)cudaGetLastError(); /* clears it, unless it is sticky */
    if (queue)
        queue->had_error = true;
    if (why)
        failure_set(why, FAILURE_UNAVAILABLE, "%s failed: %s", what, cudaGetErrorString(result));
    return false;
}

bool sim_find_device(sim_device *device, failure *why) {
    int count = 0;
    cudaError_t result = cudaGetDeviceCount(&count);
    if (result == cudaErrorInsufficientDriver)
        return FAIL(why, FAILURE_UNAVAILABLE,
                    "there is no NVIDIA driver, or it is older than this build's CUDA %d.%d",
                    CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    cudaDeviceProp properties;
    size_t free_bytes = 0, total_bytes = 0;
    /* Lanes sleep while they wait for the GPU, which leaves the cores to the encoders. */
    if (!cuda_check(NULL, result, "looking for a GPU", why) ||
        !cuda_check(NULL, cudaGetDeviceProperties(&properties, 0), "reading the GPU's name", why) ||
        !cuda_check(NULL, cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync), "starting CUDA",
                    why) ||
        !cuda_check(NULL, cudaMemGetInfo(&free_bytes, &total_bytes), "starting CUDA", why))
        return false;
    snprintf(device->name, sizeof device->name, "%s", properties.name);
    device->free_bytes = (double)free_bytes;
    return true;
}

cuda_queue *cuda_queue_create(const sim_context_def *def, failure *why) {
    cuda_queue *queue = (cuda_queue *)calloc(1, sizeof *queue);
    if (!queue) {
        failure_no_memory(why);
        return NULL;
    }
    queue->use_graphs = !def->no_graphs;
    int low = 0, high = 0;
    cudaError_t result = cudaDeviceGetStreamPriorityRange(&low, &high);
    if (result == cudaSuccess)
        result = cudaStreamCreateWithPriority(&queue->stream, cudaStreamNonBlocking,
                                              def->low_priority ? low : high);
    if (cuda_check(queue, result, "creating a CUDA stream", why))
        return queue;
    free(queue);
    return NULL;
}

static void empty_slot(cuda_queue *queue, cuda_graph_slot *slot) {
    if (slot->graph)
        cuda_check(queue, cudaGraphExecDestroy(slot->graph), "", NULL);
    memset(slot, 0, sizeof *slot);
}

static void release_staging(cuda_queue *queue) {
    cuda_release(queue, queue->staged_on_device);
    cuda_release_pinned(queue, queue->staged_on_host);
    queue->staged_on_device = queue->staged_on_host = NULL;
    queue->staging_size = 0;
}

void cuda_queue_destroy(cuda_queue *queue) {
    if (!queue)
        return;
    for (cuda_graph_slot &slot : queue->graphs)
        empty_slot(queue, &slot);
    release_staging(queue);
    cuda_finish(queue, true, NULL);
    cuda_check(queue, cudaStreamDestroy(queue->stream), "", NULL);
    free(queue);
}

bool cuda_queue_is_lost(cuda_queue *queue) {
    /* Only a sticky error fails a later call too. */
    if (queue->had_error)
        queue->had_error = cudaStreamSynchronize(queue->stream) != cudaSuccess;
    return queue->had_error;
}

bool cuda_allocate(cuda_queue *queue, void **memory, size_t size, failure *why) {
    cudaError_t result = cudaMallocAsync(memory, size ? size : 1, queue->stream);
    if (result != cudaSuccess)
        *memory = NULL;
    return cuda_check(queue, result, "allocating GPU memory", why);
}

void cuda_release(cuda_queue *queue, void *memory) {
    if (memory)
        cuda_check(queue, cudaFreeAsync(memory, queue->stream), "", NULL);
}

bool cuda_allocate_pinned(cuda_queue *queue, void **memory, size_t size, failure *why) {
    cudaError_t result = cudaMallocHost(memory, size ? size : 1);
    if (result != cudaSuccess)
        *memory = NULL;
    return cuda_check(queue, result, "allocating pinned memory", why);
}

void cuda_release_pinned(cuda_queue *queue, void *memory) {
    if (memory)
        cuda_check(queue, cudaFreeHost(memory), "", NULL);
}

bool cuda_copy(cuda_queue *queue, void *to, const void *from, size_t size, failure *why) {
    return !size ||
           cuda_check(queue, cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, queue->stream),
                      "copying to or from the GPU", why);
}

bool cuda_finish(cuda_queue *queue, bool ok, failure *why) {
    return cuda_check(queue, cudaStreamSynchronize(queue->stream), "the GPU's work",
                      ok ? why : NULL) &&
           ok;
}

bool cuda_queue_copy(cuda_queue *queue, void *to, const void *from, size_t size, failure *why) {
    return cuda_finish(queue, cuda_copy(queue, to, from, size, why), why);
}

bool cuda_queue_clear(cuda_queue *queue, void *memory, size_t size, failure *why) {
    return cuda_finish(queue,
                       cuda_check(queue, cudaMemsetAsync(memory, 0, size, queue->stream),
                                  "clearing GPU memory", why),
                       why);
}

bool cuda_queue_allocate(cuda_queue *queue, void **memory, size_t size, bool on_host,
                         failure *why) {
    if (on_host)
        return cuda_allocate_pinned(queue, memory, size, why);
    if (cuda_allocate(queue, memory, size, why) && cuda_queue_clear(queue, *memory, size, why))
        return true;
    cuda_queue_release(queue, *memory, false);
    *memory = NULL;
    return false;
}

void cuda_queue_release(cuda_queue *queue, void *memory, bool on_host) {
    (on_host ? cuda_release_pinned : cuda_release)(queue, memory);
    cuda_finish(queue, true, NULL);
}

bool cuda_reserve_staging(cuda_queue *queue, size_t size, failure *why) {
    if (size <= queue->staging_size)
        return true;
    release_staging(queue);
    size = 2 * size + (16 << 10);
    if (!cuda_allocate(queue, (void **)&queue->staged_on_device, size, why) ||
        !cuda_allocate_pinned(queue, (void **)&queue->staged_on_host, size, why))
        return false;
    queue->staging_size = size;
    return true;
}

static bool capture(cuda_queue *queue, cuda_recorder *recorder, const void *plan,
                    cudaGraphExec_t *executable, failure *why) {
    /* Thread-local, so that other lanes may go on allocating meanwhile. */
    if (!cuda_check(queue, cudaStreamBeginCapture(queue->stream, cudaStreamCaptureModeThreadLocal),
                    "capturing a graph", why))
        return false;
    bool ok = recorder(queue, plan, why);
    cudaGraph_t graph = NULL;
    ok &= cuda_check(queue, cudaStreamEndCapture(queue->stream, &graph), "capturing a graph",
                     ok ? why : NULL);
    ok = ok && cuda_check(queue, cudaGraphInstantiateWithFlags(executable, graph, 0),
                          "building a graph", why);
    if (graph)
        cuda_check(queue, cudaGraphDestroy(graph), "", NULL);
    return ok;
}

bool cuda_run_graph(cuda_queue *queue, cuda_recorder *recorder, const void *plan, size_t plan_size,
                    failure *why) {
    assert(plan_size <= CUDA_GRAPH_KEY_SIZE);
    if (!queue->use_graphs)
        return recorder(queue, plan, why);
    cuda_graph_slot *found = NULL, *oldest = queue->graphs;
    for (cuda_graph_slot &slot : queue->graphs) {
        if (slot.recorder == recorder && !memcmp(slot.plan, plan, plan_size))
            found = &slot;
        if (slot.last_used < oldest->last_used)
            oldest = &slot;
    }
    if (!found) {
        cudaGraphExec_t graph = NULL;
        if (!capture(queue, recorder, plan, &graph, why))
            return false;
        found = oldest;
        empty_slot(queue, found);
        found->graph = graph;
        found->recorder = recorder;
        memcpy(found->plan, plan, plan_size);
    }
    found->last_used = ++queue->graph_uses;
    return cuda_check(queue, cudaGraphLaunch(found->graph, queue->stream), "launching a graph",
                      why);
}
