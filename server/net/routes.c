#include "net/routes.h"

#include "net/messages.h"
#include "wire/npy.h"

#include <string.h>

#define SESSION_PATH "/v1/sessions/*"

/* The parts of the path that the stars stand for: a session's name, then a field's. */
typedef struct {
    char words[2][sizeof((http_exchange *)0)->path];
    session *session;
} route_match;

/* Returns false if it has not responded and will not, so that the error is sent. */
typedef bool route_handler(http_exchange *exchange, const route_match *match, failure *why);

static bool answered_with_error(request *done) {
    if (!done->ok)
        http_respond_error(done->asker.data, &done->why, done->command.id);
    return !done->ok;
}

static bool respond_text(http_exchange *exchange, const char *text) {
    buffer_append(&exchange->response, text, strlen(text));
    http_respond(exchange, 200, "text/plain; charset=utf-8");
    return true;
}

static bool get_root(http_exchange *exchange, const route_match *match, failure *why) {
    (void)match, (void)why;
    return respond_text(exchange, "Decant " DECANT_VERSION ". Watch a session with decant-view. "
                                  "/v1/sessions lists them, and /v1/info says what can be made.\n");
}

static bool get_health(http_exchange *exchange, const route_match *match, failure *why) {
    (void)match, (void)why;
    return respond_text(exchange, "ok\n");
}

static bool get_info(http_exchange *exchange, const route_match *match, failure *why) {
    (void)match, (void)why;
    http_respond_json(exchange, 200, message_server_info(exchange->service));
    return true;
}

static bool get_clock(http_exchange *exchange, const route_match *match, failure *why) {
    (void)match, (void)why;
    http_respond_json(exchange, 200, json_pack("{sI}", "time", (json_int_t)stream_clock()));
    return true;
}

static bool get_sessions(http_exchange *exchange, const route_match *match, failure *why) {
    (void)match, (void)why;
    http_respond_json(exchange, 200, message_session_list(exchange->service));
    return true;
}

static bool get_session(http_exchange *exchange, const route_match *match, failure *why) {
    (void)why;
    http_respond_json(exchange, 200, message_session_info(exchange->service, match->session));
    return true;
}

static json_t *read_body(const http_exchange *exchange, failure *why) {
    if (exchange->body.size)
        return wire_parse_json(exchange->body.data, exchange->body.size, why);
    failure_set(why, FAILURE_INVALID, "the body is empty; it must be a JSON object");
    return NULL;
}

static void answer_open(request *done) {
    http_exchange *exchange = done->asker.data;
    if (!answered_with_error(done))
        http_respond_json(exchange, exchange->created ? 201 : 200,
                          message_session_info(exchange->service, done->notice.session));
}

static bool put_session(http_exchange *exchange, const route_match *match, failure *why) {
    if (!text_is_name(match->words[0]))
        return FAIL(why, FAILURE_INVALID, "the name is \"%.80s\"; it must be " TEXT_NAME_RULE,
                    match->words[0]);
    json_t *body = read_body(exchange, why);
    wire_definition definition = {0};
    request *opening = request_create(REQUEST_OPEN, 0);
    bool ok = (opening || failure_no_memory(why)) && body &&
              wire_read_definition(body, &definition, why) &&
              service_open(exchange->service, match->words[0], &definition, opening,
                           &exchange->created, why);
    if (ok)
        http_await(exchange, opening, answer_open);
    else
        request_destroy(opening);
    wire_definition_free(&definition);
    json_decref(body);
    return ok;
}

static void answer_delete(request *done) {
    http_respond(done->asker.data, 204, NULL);
}

static bool delete_session(http_exchange *exchange, const route_match *match, failure *why) {
    (void)why;
    http_await(exchange, service_delete(exchange->service, match->session), answer_delete);
    return true;
}

static void answer_command(request *done) {
    if (!answered_with_error(done))
        http_respond_json(done->asker.data, 200, message_reply(done->tick, done->command.id));
}

static bool post_command(http_exchange *exchange, const route_match *match, failure *why) {
    request *asked = request_create(REQUEST_COMMAND, 0);
    if (!asked)
        return failure_no_memory(why);
    wire_command *command = &asked->command;
    json_t *body = read_body(exchange, why);
    bool ok = body && wire_read_command(match->session->definition.kind, body, command, why);
    json_decref(body);
    if (ok && command->code > OP_LAST_OF_THE_CONNECTION) {
        http_await(exchange, asked, answer_command);
        service_submit(exchange->service, match->session, asked);
        return true;
    }
    if (ok && command->code != OP_PING)
        ok = FAIL(why, FAILURE_INVALID, "%s needs a websocket; upgrade on /v1/sessions/%s",
                  command->op->name, match->session->name);
    if (ok)
        http_respond_json(exchange, 200, message_reply(match->session->tick, command->id));
    else
        http_respond_error(exchange, why, command->id);
    request_destroy(asked);
    return true;
}

static void answer_field(request *done) {
    http_exchange *exchange = done->asker.data;
    if (answered_with_error(done))
        return;
    npy_write_header(done->values.shape, done->values.rank, &exchange->response);
    exchange->attachment = done->values.values;
    exchange->attachment_size = sim_field_size(&done->values) * sizeof(float);
    done->values.values = NULL;
    http_respond(exchange, 200, "application/octet-stream");
}

static bool get_field(http_exchange *exchange, const route_match *match, failure *why) {
    const kind_table *kind = match->session->definition.kind;
    const kind_field *field = kind_find_field(kind, match->words[1], why);
    if (!field)
        return false;
    request *asked = request_create(REQUEST_FIELD, 0);
    if (!asked)
        return failure_no_memory(why);
    asked->field = (size_t)(field - kind->fields);
    http_await(exchange, asked, answer_field);
    service_submit(exchange->service, match->session, asked);
    return true;
}

static const struct {
    const char *pattern;
    route_handler *handle;
    http_method method;
    bool needs_session;
} ROUTES[] = {
    {"/", get_root, HTTP_GET, false},
    {"/healthz", get_health, HTTP_GET, false},
    {"/readyz", get_health, HTTP_GET, false},
    {"/v1/info", get_info, HTTP_GET, false},
    {"/v1/clock", get_clock, HTTP_GET, false},
    {"/v1/sessions", get_sessions, HTTP_GET, false},
    {SESSION_PATH, get_session, HTTP_GET, true},
    {SESSION_PATH, put_session, HTTP_PUT, false},
    {SESSION_PATH, delete_session, HTTP_DELETE, true},
    {SESSION_PATH "/commands", post_command, HTTP_POST, true},
    {SESSION_PATH "/fields/*.npy", get_field, HTTP_GET, true},
};

/* A star takes all up to the next slash, or to the pattern's next character. */
static bool matches(const char *pattern, const char *path, route_match *match) {
    for (size_t word = 0; *pattern; pattern++) {
        if (*pattern != '*') {
            if (*path++ != *pattern)
                return false;
            continue;
        }
        size_t length = strcspn(path, (const char[]){'/', pattern[1], 0});
        snprintf(match->words[word++], sizeof match->words[0], "%.*s", (int)length, path);
        path += length;
    }
    return !*path;
}

static bool check_running(const service *owner, failure *why) {
    return !owner->stopping || FAIL(why, FAILURE_UNAVAILABLE, "the server is stopping");
}

static bool route(http_exchange *exchange, failure *why) {
    static const char *const METHOD_NAMES[] = {"GET", "PUT", "POST", "DELETE"};
    char allowed[32] = "";
    for (size_t i = 0; i < COUNT_OF(ROUTES); i++) {
        route_match match = {0};
        if (!matches(ROUTES[i].pattern, exchange->path, &match))
            continue;
        if (ROUTES[i].method != exchange->method) {
            text_append(allowed, sizeof allowed, "%s%s", *allowed ? ", " : "",
                        METHOD_NAMES[ROUTES[i].method]);
            continue;
        }
        if (ROUTES[i].needs_session)
            match.session = registry_find(exchange->service->registry, match.words[0], why);
        return (match.session || !ROUTES[i].needs_session) &&
               ROUTES[i].handle(exchange, &match, why);
    }
    if (*allowed)
        return FAIL(why, FAILURE_INVALID, "wrong method; %s takes %s", exchange->path, allowed);
    return FAIL(why, FAILURE_NOT_FOUND,
                "there is no route %s; there are /v1/info, /v1/sessions, and /v1/sessions/NAME "
                "with /commands and /fields/FIELD.npy",
                exchange->path);
}

void routes_dispatch(http_exchange *exchange) {
    failure why;
    if (!check_running(exchange->service, &why) || !route(exchange, &why))
        http_respond_error(exchange, &why, NULL);
}

session *routes_find_upgrade(const service *owner, const char *path, failure *why) {
    route_match match = {0};
    if (!matches(SESSION_PATH, path, &match)) {
        failure_set(why, FAILURE_NOT_FOUND, "%s is no websocket; use /v1/sessions/NAME", path);
        return NULL;
    }
    return check_running(owner, why) ? registry_find(owner->registry, match.words[0], why) : NULL;
}
