/* Something that the network thread asks of a session. It comes back as a NOTICE_DONE, once. */
#pragma once

#include "session/notice.h"
#include "sim/sim.h"
#include "wire/request.h"

typedef enum {
    REQUEST_OPEN,     /* makes the state if there is none yet */
    REQUEST_COMMAND,  /* `command` */
    REQUEST_FIELD,    /* `field`, answered in `values` */
    REQUEST_KEYFRAME, /* done once the last keyframe of the tier in `field` is of the present */
    REQUEST_LEAVE,    /* `client` has gone */
    REQUEST_DELETE,   /* the last notice that a session sends */
} request_type;

typedef struct request request;

/* Who waits for a request. The network thread's alone. */
typedef struct {
    list_link link;
    void *data; /* NULL once the asker has gone */
    void (*answer)(request *done);
    bool as_text;
} request_asker;

struct request {
    notice notice;
    request_type type;
    uint64_t client; /* a websocket's number; 0 for HTTP */
    wire_command command;
    size_t field;
    request_asker asker;

    bool ok;
    failure why;
    int64_t tick;
    sim_field values;
};

/* NULL if there is no memory. */
request *request_create(request_type type, uint64_t client);
void request_destroy(request *asked);

static inline request *request_of(list_link *link) {
    return link ? CONTAINER_OF(link, request, notice.link) : NULL;
}

/* Sends it back, failed if `why` is not NULL. */
void request_finish(request *asked, int64_t tick, const failure *why);

/* Does the same to all in the list, and empties it. */
void request_finish_all(list *requests, int64_t tick, const failure *why);
