#include "net/loop.h"

#include "log.h"
#include "net/connection.h"
#include "net/listener.h"
#include "session/demo.h"

#include <signal.h>

/* How long clients get to take their last messages and close frames. */
enum { GOODBYE_MS = 1500 };

typedef struct {
    uv_loop_t loop;
    uv_async_t wake;
    uv_signal_t signals[2];
    uv_timer_t goodbye, tend;
    uv_prepare_t before_sleep;
    service service;
    connections connections;
    listener listener;
    bool goodbye_over, backend_lost;
} server;

static void stop_when_done(uv_prepare_t *handle) {
    server *self = handle->loop->data;
    if (!self->service.registry->alive && (!self->service.busy_connections || self->goodbye_over))
        uv_stop(&self->loop);
}

static void end_goodbye(uv_timer_t *timer) {
    ((server *)timer->loop->data)->goodbye_over = true;
}

static void begin_stop(server *self) {
    if (self->service.stopping)
        return;
    listener_close(&self->listener);
    service_stop(&self->service);
    uv_timer_start(&self->goodbye, end_goodbye, GOODBYE_MS, 0);
    uv_prepare_start(&self->before_sleep, stop_when_done);
}

static void on_signal(uv_signal_t *handle, int number) {
    log_line(LEVEL_INFO, "stopping on %s", number == SIGTERM ? "SIGTERM" : "SIGINT");
    begin_stop(handle->loop->data);
}

static void on_wake(uv_async_t *handle) {
    server *self = handle->loop->data;
    service_deliver(&self->service);
    if (scheduler_is_lost(self->service.registry->scheduler)) {
        self->backend_lost = true;
        begin_stop(self);
    }
}

static void tend(uv_timer_t *timer) {
    service_tend(&((server *)timer->loop->data)->service);
}

static void wake(void *data) {
    uv_async_send(data);
}

static bool start_handles(server *self, failure *why) {
    static const int SIGNALS[] = {SIGTERM, SIGINT};
    uv_timer_init(&self->loop, &self->goodbye);
    uv_timer_init(&self->loop, &self->tend);
    uv_prepare_init(&self->loop, &self->before_sleep);
    int error = uv_async_init(&self->loop, &self->wake, on_wake);
    for (size_t i = 0; !error && i < COUNT_OF(SIGNALS); i++) {
        error = uv_signal_init(&self->loop, &self->signals[i]);
        error = error ? error : uv_signal_start(&self->signals[i], on_signal, SIGNALS[i]);
    }
    return !error || FAIL(why, FAILURE_UNAVAILABLE, "libuv: %s", uv_strerror(error));
}

static bool open_demo(void *data, const char *name, wire_definition *definition, failure *why) {
    request *opening = request_create(REQUEST_OPEN, 0);
    bool created = false;
    if (!opening)
        return failure_no_memory(why);
    if (service_open(data, name, definition, opening, &created, why))
        return true;
    request_destroy(opening);
    return false;
}

static bool announce(const server *self, failure *why) {
    if (!self->listener.is_loopback)
        log_line(LEVEL_WARNING, "anyone who can reach %s can create, drive and delete sessions",
                 self->listener.bound);
    printf("listening on %s (%s)\n", self->listener.bound,
           registry_backend_name(self->service.registry));
    return fflush(stdout) == 0 || FAIL(why, FAILURE_UNAVAILABLE, "cannot write to standard output");
}

static bool serve(server *self, const loop_def *def, failure *why) {
    if (!start_handles(self, why) ||
        !listener_open(&self->listener, &self->loop, &def->listen, why) ||
        !connections_open(&self->connections, &self->loop, &self->service, why))
        return false;
    registry_def sessions = {def->backend, def->limits, wake, &self->wake};
    self->service.registry = registry_create(&sessions, why);
    if (!self->service.registry)
        return false;
    bool ok = (!def->demo || demo_open(self->service.registry, open_demo, &self->service, why)) &&
              announce(self, why);
    if (!ok)
        begin_stop(self);
    uv_timer_start(&self->tend, tend, SERVICE_TEND_MS, SERVICE_TEND_MS);
    uv_run(&self->loop, UV_RUN_DEFAULT);
    if (self->backend_lost)
        return FAIL(why, FAILURE_UNAVAILABLE,
                    "the GPU has failed, and only a restart can clear it");
    return ok;
}

bool loop_run(const loop_def *def, failure *why) {
    server self = {.service = {.device = def->device, .limits = def->service}};
    self.listener =
        (listener){.socket = -1, .accepted = connections_adopt, .data = &self.connections};
    int error = uv_loop_init(&self.loop);
    if (error)
        return FAIL(why, FAILURE_UNAVAILABLE, "libuv: %s", uv_strerror(error));
    self.loop.data = &self;
    bool ok = serve(&self, def, why);
    registry_destroy(self.service.registry);
    listener_close(&self.listener);
    uv_handle_t *own[] = {(uv_handle_t *)&self.wake,         (uv_handle_t *)&self.signals[0],
                          (uv_handle_t *)&self.signals[1],   (uv_handle_t *)&self.goodbye,
                          (uv_handle_t *)&self.before_sleep, (uv_handle_t *)&self.tend};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (own[i]->loop)
            uv_close(own[i], NULL);
    connections_close(&self.connections);
    uv_run(&self.loop, UV_RUN_DEFAULT);
    connections_close(&self.connections);
    error = uv_loop_close(&self.loop);
    if (error && ok)
        return FAIL(why, FAILURE_UNAVAILABLE, "libuv did not close: %s", uv_strerror(error));
    return ok;
}
