/* The threads that compress snapshots and keep the state folder. Finished requests pass through
 * here on their way to the network thread, so a reply cannot overtake its record. */
#pragma once

#include "session/request.h"
#include "session/store/journal.h"

#include <stdatomic.h>

typedef struct keeper keeper;

/* A session's part. */
typedef struct {
    bool is_kept; /* set before the session's first request */

    /* The journal thread's. */
    bool has_folder, is_erased;
    journal_place place;
    int64_t tick; /* the last that was recorded */
    int erase_error;

    /* Changes that the journal lacks, and how many of them a snapshot has covered. While they
     * differ, commands are refused. */
    _Atomic int64_t gaps, mended;
    atomic_int error;       /* errno of the last gap */
    atomic_int sealing;     /* its requests that the snapshot thread has */
    atomic_bool is_unsaved; /* it has records since its last snapshot */
} keeping;

/* `root` is NULL without a state folder. */
keeper *keeper_create(const char *root, sim_path path, outbox *box, failure *why);

/* Finishes what is queued. */
void keeper_destroy(keeper *self);

const char *keeper_root(const keeper *self);
const char *keeper_build(const keeper *self);

/* Takes a finished request, from any thread. */
void keeper_pass(keeper *self, request *done);

/* Fails while the journal has a gap. */
bool keeping_is_whole(const keeping *kept, failure *why);
