/* The listening socket. It is ours rather than libwebsockets', which may bind more interfaces than
 * it was given and does not say why a bind failed. */
#pragma once

#include "base/address.h"
#include "base/failure.h"

#include <uv.h>

typedef struct {
    int socket; /* -1 when closed */
    uv_poll_t poll;
    uv_timer_t retry;
    void (*accepted)(void *data, int socket); /* takes the socket */
    void *data;
    char bound[ADDRESS_TEXT_SIZE]; /* numeric HOST:PORT */
    bool is_loopback;
} listener;

/* Set `accepted` and `data` first. */
bool listener_open(listener *self, uv_loop_t *loop, const address *where, failure *why);
void listener_close(listener *self);
