#include "net/service.h"

#include "base/clock.h"
#include "log.h"
#include "net/audience.h"
#include "net/messages.h"

#include <stdlib.h>

enum { LOOK_AHEAD = 16 }; /* notices */

static bool check_same(const session *existing, const wire_definition *wanted, failure *why) {
    const wire_definition *own = &existing->definition;
    const char *prefix = "", *differing = NULL;
    if (own->kind != wanted->kind) {
        differing = "kind";
    } else {
        const kind_key *key =
            kind_first_difference(&own->kind->params, own->params, wanted->params);
        prefix = key ? "params." : "";
        differing = key ? key->name : own->paused != wanted->paused ? "paused" : NULL;
    }
    if (differing)
        return FAIL(
            why, FAILURE_CONFLICT,
            "%s exists, and was created with another %s%s; delete it or choose another name",
            existing->name, prefix, differing);
    return true;
}

bool service_open(service *self, const char *name, wire_definition *definition, request *opening,
                  bool *created, failure *why) {
    session *target = registry_find(self->registry, name, NULL);
    *created = !target;
    if (target && !check_same(target, definition, why))
        return false;
    if (!target) {
        audience *watchers = calloc(1, sizeof *watchers);
        if (!watchers)
            return failure_no_memory(why);
        target =
            registry_add(self->registry, name, definition, sim_find_solver(definition->kind), why);
        if (!target) {
            free(watchers);
            return false;
        }
        *watchers = (audience){self, target, .unattended_since = clock_seconds()};
        target->audience = watchers;
    }
    service_submit(self, target, opening);
    return true;
}

request *service_delete(service *self, session *target) {
    if (self->stopping) {
        audience_dismiss(target->audience, CLOSE_GOING_AWAY, "the server is stopping");
    } else {
        log_line(LEVEL_INFO, "deleted %s", target->name);
        audience_tell(target->audience, message_event("deleted", target->tick));
        audience_dismiss(target->audience, CLOSE_NORMAL, "the session was deleted");
    }
    return registry_remove(self->registry, target);
}

void service_submit(service *self, session *target, request *asked) {
    scheduler_submit(self->registry->scheduler, target, asked);
}

static void deliver_done(service *self, request *done) {
    session *target = done->notice.session;
    if (done->type == REQUEST_OPEN && !target->opened && target->deletion) {
        target->opened = done->ok;
        if (done->ok) {
            log_line(LEVEL_INFO, "created %s (%s)", target->name, target->definition.kind->name);
        } else {
            log_line(LEVEL_ERROR, "cannot create %s: %s", target->name, done->why.message);
            service_delete(self, target);
        }
    }
    if (!done->ok && self->stopping)
        failure_set(&done->why, FAILURE_UNAVAILABLE, "the server is stopping");
    if (done->asker.data)
        done->asker.answer(done);
    if (done->type == REQUEST_DELETE) {
        audience_destroy(target->audience);
        registry_forget(self->registry, target);
    }
    request_destroy(done);
}

static bool has_successor(const packet *frame, const list *notices) {
    const list_link *link = notices->first;
    for (int looked = 0; link && looked < LOOK_AHEAD; looked++, link = link->next) {
        const notice *item = CONTAINER_OF(link, notice, link);
        if (item->type == NOTICE_FRAME && item->session == frame->notice.session &&
            ((const packet *)item)->tier == frame->tier)
            return true;
    }
    return false;
}

void service_deliver(service *self) {
    list notices = outbox_take_all(&self->registry->outbox);
    for (list_link *link; (link = list_take(&notices));) {
        notice *item = CONTAINER_OF(link, notice, link);
        if (item->type == NOTICE_DONE) {
            deliver_done(self, (request *)item);
        } else if (item->type == NOTICE_EVENT) {
            session_event *event = (session_event *)item;
            audience_tell(item->session->audience, message_session_event(event));
            session_event_destroy(event);
        } else {
            audience_show(item->session->audience, (packet *)item,
                          has_successor((packet *)item, &notices));
        }
    }
}

void service_tend(service *self) {
    double now = clock_seconds();
    for (size_t i = 0; i < self->registry->count; i++)
        audience_tend(self->registry->sessions[i]->audience, now);
}

void service_stop(service *self) {
    self->stopping = true;
    while (self->registry->count)
        service_delete(self, self->registry->sessions[self->registry->count - 1]);
}
