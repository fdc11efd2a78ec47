/* Turns libwebsockets' callbacks into HTTP exchanges and websockets. */
#pragma once

#include "net/service.h"

#include <uv.h>

typedef struct {
    struct lws_context *context;
    struct lws_vhost *vhost;
} connections;

/* Call connections_close either way. `self` must not move. */
bool connections_open(connections *self, uv_loop_t *loop, service *owner, failure *why);

/* Takes an accepted socket. `self` is the connections. */
void connections_adopt(void *self, int socket);

/* Drops every connection. Run the loop until it is empty, then call this once more. */
void connections_close(connections *self);
