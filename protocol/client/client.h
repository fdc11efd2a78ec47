/* The inside of a decant_client, shared by its requests and its websocket. */
#pragma once

#include "base/buffer.h"
#include "client/decant.h"
#include "client/target.h"

#include <libwebsockets.h>

/* What a request and the websocket have in common. */
typedef struct {
    struct lws *socket; /* NULL once it has ended, or been given up */
    bool failed;
    decant_error error;
} client_link;

typedef struct {
    client_link link;
    const char *body; /* NULL if there is none */
    size_t body_sent;
    int status;
    bool asked, complete;
    buffer response;
} client_request;

/* Messages in a row, each after its size. */
typedef struct {
    buffer bytes;
    size_t taken, end; /* `end` is that of the last whole message */
} client_queue;

typedef struct {
    client_link link;
    bool open;
    client_queue incoming, outgoing;
    buffer json;
} client_websocket;

struct decant_client {
    target target;
    char *authorization; /* NULL without a token */
    double timeout_seconds;
    struct lws_context *context;
    lws_sorted_usec_list_t alarm;
    client_request request;
    client_websocket websocket;
};

#define CLIENT_REQUEST_PROTOCOL "decant-http"
#define CLIENT_WEBSOCKET_PROTOCOL "decant.v1"

lws_callback_function client_on_request, client_on_websocket;

/* `error` may be NULL. */
void client_set_error(decant_error *error, const char *code, const char *format, ...)
    PRINTF_LIKE(3);

/* Starts a connection for `path` under the target's session, or under /v1 if `of_session` is not
 * set. A NULL `method` asks for a websocket. */
bool client_dial(decant_client *client, client_link *link, const char *method, bool of_session,
                 const char *path, decant_error *error);

/* Handles the callbacks that are the same for both links. */
int client_on_either(decant_client *client, client_link *link, enum lws_callback_reasons reason,
                     void *in, size_t size);

/* Ends the link as failed, unless it has failed already. */
void client_fail(client_link *link, const char *code, const char *format, ...) PRINTF_LIKE(3);

/* Stops listening to the link's connection, and has it closed. */
void client_hang_up(client_link *link);

/* Does the network's work, waiting for some until `deadline` (clock_seconds) at most. */
void client_service(decant_client *client, double deadline);
