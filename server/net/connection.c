#include "net/connection.h"

#include "log.h"
#include "net/routes.h"
#include "net/websocket.h"

#include <libwebsockets.h>
#include <stdlib.h>

enum {
    REQUEST_SECONDS = 20,
    KEEP_ALIVE_SECONDS = 75,
    WRITE_BYTES = 1 << 20, /* in one system call; large frames go five times as fast as with 4 KB */
};

/* Lives as long as its socket, whereas lws frees its own per-connection data between requests. */
typedef struct {
    http_exchange *exchange;
    websocket *websocket;
    session *joining; /* from the check of an upgrade until its end, in the same call from lws */
} connection;

static int confirm_upgrade(service *owner, connection *self, struct lws *socket, char *protocol) {
    if (strcasecmp(protocol, "websocket") != 0) {
        /* Some clients offer h2c unasked, and expect HTTP/1.1 if it is ignored. lws can only accept
         * or close, but serves the request as it is if it no longer knows the offer's name. */
        protocol[0] = '?';
        return 0;
    }
    char path[sizeof self->exchange->path];
    failure why;
    http_read_path(socket, path, sizeof path);
    self->joining = routes_find_upgrade(owner, path, &why);
    if (self->joining)
        return 0;
    http_refuse_upgrade(socket, &why);
    return -1;
}

static int write_response(connection *self, struct lws *socket) {
    http_progress progress = self->exchange ? http_write(self->exchange) : HTTP_GOING_ON;
    if (progress == HTTP_GOING_ON)
        return 0;
    http_end(self->exchange);
    self->exchange = NULL;
    return progress == HTTP_CLOSE || lws_http_transaction_completed(socket) ? -1 : 0;
}

static void end_both(connection *self) {
    http_end(self->exchange);
    websocket_destroy(self->websocket);
    *self = (connection){0};
}

static int on_event(struct lws *socket, enum lws_callback_reasons reason, void *user, void *in,
                    size_t size) {
    (void)user;
    connection *self = socket ? lws_get_opaque_user_data(socket) : NULL;
    if (!self)
        return 0;
    service *owner = lws_context_user(lws_get_context(socket));
    switch (reason) {
    case LWS_CALLBACK_HTTP:
        self->exchange = self->exchange ? self->exchange : http_begin(owner, socket);
        return self->exchange ? 0 : -1;
    case LWS_CALLBACK_HTTP_BODY:
        if (self->exchange)
            http_receive(self->exchange, in, size);
        return 0;
    case LWS_CALLBACK_HTTP_BODY_COMPLETION:
        if (self->exchange)
            http_body_ended(self->exchange);
        return 0;
    case LWS_CALLBACK_HTTP_WRITEABLE:
        return write_response(self, socket);
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        return confirm_upgrade(owner, self, socket, in);
    case LWS_CALLBACK_ESTABLISHED:
        self->websocket = websocket_create(owner, socket, self->joining);
        return self->websocket ? 0 : -1;
    case LWS_CALLBACK_RECEIVE:
        if (self->websocket)
            websocket_receive(self->websocket, in, size);
        return 0;
    case LWS_CALLBACK_SERVER_WRITEABLE:
        return self->websocket && websocket_write(self->websocket) ? 0 : -1;
    case LWS_CALLBACK_CLOSED:
    case LWS_CALLBACK_CLOSED_HTTP:
        end_both(self);
        return 0;
    case LWS_CALLBACK_WSI_DESTROY:
        end_both(self);
        free(self);
        lws_set_opaque_user_data(socket, NULL);
        return 0;
    default:
        return 0;
    }
}

/* The first protocol also serves HTTP, and websockets that name none. */
static const struct lws_protocols PROTOCOLS[] = {
    {.name = "decant.v1", .callback = on_event, .tx_packet_size = WRITE_BYTES},
    {0},
};

/* lws would drop a client that has not read for five minutes. TCP keep-alive finds the dead ones.
 */
static const lws_retry_bo_t NO_PINGS = {0};

static void log_from_library(int level, const char *line) {
    (void)level;
    log_line(LEVEL_WARNING, "libwebsockets: %.*s", (int)strcspn(line, "\n"), line);
}

bool connections_open(connections *self, uv_loop_t *loop, service *owner, failure *why) {
    lws_set_log_level(LLL_ERR, log_from_library);
    struct lws_context_creation_info info = {
        .options = LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_EXPLICIT_VHOSTS,
        .foreign_loops = (void *[]){loop},
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = PROTOCOLS,
        .timeout_secs = REQUEST_SECONDS,
        .keepalive_timeout = KEEP_ALIVE_SECONDS,
        .retry_and_idle_policy = &NO_PINGS,
        .user = owner,
        .pcontext = &self->context,
        .uid = -1,
        .gid = -1,
    };
    self->context = lws_create_context(&info);
    self->vhost = self->context ? lws_create_vhost(self->context, &info) : NULL;
    if (!self->vhost)
        return FAIL(why, FAILURE_UNAVAILABLE,
                    "libwebsockets did not start; is its libuv plug-in installed "
                    "(libwebsockets-evlib-uv on Debian)?");
    return true;
}

void connections_adopt(void *self, int socket) {
    connection *fresh = calloc(1, sizeof *fresh);
    if (!fresh) {
        close(socket);
        return;
    }
    /* lws closes the socket itself if this fails. */
    struct lws *adopted = lws_adopt_socket_vhost(((connections *)self)->vhost, socket);
    if (adopted)
        lws_set_opaque_user_data(adopted, fresh);
    else
        free(fresh);
}

void connections_close(connections *self) {
    if (self->context)
        lws_context_destroy(self->context);
}
