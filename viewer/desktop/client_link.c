#include "client_link.h"

#include <string.h>

static bool pass_on(const decant_error *error, failure *why) {
    return FAIL(why, FAILURE_UNAVAILABLE, "%s", error->message);
}

static const char *text_of(const json_t *map, const char *key) {
    const char *text = json_string_value(json_object_get(map, key));
    return text ? text : "";
}

/* The list is sorted, so this finds a neighbour even of a session that is gone. */
static bool choose_neighbour(viewer_link *self, bool backward, decant_error *error) {
    const char *text = decant_list_sessions(self->client, error),
               *own = decant_session_name(self->client);
    if (!text)
        return false;
    json_t *answer = json_loads(text, 0, NULL);
    const json_t *sessions = json_object_get(answer, "sessions");
    size_t count = json_array_size(sessions);
    const char *chosen = NULL;
    for (size_t i = 0; i < count; i++) {
        const char *name = text_of(json_array_get(sessions, backward ? count - 1 - i : i), "name");
        bool beyond = backward ? strcmp(name, own) < 0 : strcmp(name, own) > 0;
        if (!chosen || beyond)
            chosen = name;
        if (beyond)
            break;
    }
    if (!chosen)
        snprintf(error->message, sizeof error->message,
                 "the server has no sessions; make one with: decant new tank dam-break");
    bool ok = chosen && decant_choose_session(self->client, chosen, error);
    json_decref(answer);
    return ok;
}

bool link_turn(viewer_link *self, bool backward, failure *why) {
    decant_error error;
    return choose_neighbour(self, backward, &error) || pass_on(&error, why);
}

/* If no session was named, any will do. */
bool link_dial(viewer_link *self, failure *why) {
    decant_error error;
    return (*decant_session_name(self->client) || link_turn(self, false, why)) &&
           (decant_connect(self->client, &error) || pass_on(&error, why));
}

void link_hang_up(viewer_link *self) {
    decant_disconnect(self->client);
    json_decref(self->message);
    self->message = NULL;
}

bool link_send(viewer_link *self, const char *command, failure *why) {
    decant_error error;
    return decant_send(self->client, command, &error) || pass_on(&error, why);
}

decant_arrival link_receive(viewer_link *self, double seconds, decant_message *frame,
                            failure *why) {
    decant_error error;
    decant_arrival arrival = decant_receive(self->client, seconds, frame, &error);
    if (arrival == DECANT_CLOSED)
        pass_on(&error, why);
    if (arrival == DECANT_MESSAGE) {
        json_decref(self->message);
        self->message = json_loads(frame->json, 0, NULL);
    }
    return arrival;
}

const char *link_text(viewer_link *self, const char *key) {
    return text_of(self->message, key);
}

double link_number(viewer_link *self, const char *key) {
    const json_t *value = json_object_get(self->message, key);
    return json_is_true(value) ? 1 : json_number_value(value);
}
