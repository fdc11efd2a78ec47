/* The network thread's life: start, serve, and stop cleanly on a signal. */
#pragma once

#include "base/address.h"
#include "net/service.h"

typedef struct {
    address listen;
    sim_context_def backend;
    const char *device; /* the GPU's name; NULL on the CPU */
    registry_limits limits;
    service_limits service;
    bool demo;
} loop_def;

/* Returns after SIGTERM or SIGINT; false if the server could not start or go on. */
bool loop_run(const loop_def *def, failure *why);
