/* The sessions as the network thread runs them: opening, deleting, and what comes back. HTTP and
 * websockets are both built on this. */
#pragma once

#include "session/registry.h"

enum { SERVICE_MOST_MESSAGE_BYTES = 1 << 20 };

typedef struct {
    double stall_seconds;
} service_limits;

typedef struct {
    registry *registry;
    service_limits limits;
    const char *device; /* the GPU's name; NULL on the CPU */
    bool stopping;
    size_t busy_connections; /* websockets, and HTTP requests that are not fully answered */
    uint64_t last_client;
} service;

/* Adds a session, taking the definition, or finds the one that has that name and definition.
 * `opening`, a REQUEST_OPEN, comes back when the session is ready; on failure it is not used. */
bool service_open(service *self, const char *name, wire_definition *definition, request *opening,
                  bool *created, failure *why);

/* Closes its websockets and frees its name. Returns the request that comes back when it is gone. */
request *service_delete(service *self, session *target);

void service_submit(service *self, session *target, request *asked);

/* Hands out all that lanes and encoders have posted. */
void service_deliver(service *self);

/* Does what waits for time to pass. */
enum { SERVICE_TEND_MS = 100 };
void service_tend(service *self);

/* Refuses new work from here on, and deletes every session. */
void service_stop(service *self);
