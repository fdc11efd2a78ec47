#include "client/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SESSIONS "/v1/sessions"

bool target_choose_session(target *self, const char *name, failure *why) {
    if (!text_is_name(name))
        return FAIL(why, FAILURE_INVALID,
                    "\"%.80s\" is neither a session's name (" TEXT_NAME_RULE
                    ") nor a URL such as ws://" ADDRESS_DEFAULT SESSIONS "/NAME",
                    name);
    snprintf(self->session, sizeof self->session, "%s", name);
    return true;
}

/* Returns what follows the scheme; NULL for one that is not ours. */
static const char *skip_scheme(const char *url, bool *tls) {
    static const char *const SCHEMES[] = {"ws://", "http://", "wss://", "https://"};
    for (size_t i = 0; i < COUNT_OF(SCHEMES); i++) {
        *tls = i >= 2;
        if (!strncasecmp(url, SCHEMES[i], strlen(SCHEMES[i])))
            return url + strlen(SCHEMES[i]);
    }
    *tls = false;
    return strstr(url, "://") ? NULL : url;
}

static bool is_plain_path(const char *path) {
    for (; *path; path++)
        if (*path <= ' ' || *path > '~' || *path == '?' || *path == '#')
            return false;
    return true;
}

static bool parse_url(const char *url, target *out, failure *why) {
    const char *host = skip_scheme(url, &out->tls);
    size_t host_size = host ? strcspn(host, "/") : 0;
    if (!host || !address_parse(host, host_size, &out->server) ||
        !is_plain_path(host + host_size) || strlen(host + host_size) >= sizeof out->prefix)
        return FAIL(why, FAILURE_INVALID,
                    "\"%.200s\" is not a URL such as ws://" ADDRESS_DEFAULT SESSIONS
                    "/NAME (or wss, http, https)",
                    url);
    if (out->server.port == ADDRESS_NO_PORT)
        out->server.port = host == url ? 7450 : out->tls ? 443 : 80;
    char *path = out->prefix;
    size_t size = (size_t)snprintf(path, sizeof out->prefix, "%s", host + host_size);
    while (size && path[size - 1] == '/')
        path[--size] = 0;
    char *sessions = strstr(path, SESSIONS);
    if (!sessions)
        return true;
    const char *rest = sessions + strlen(SESSIONS);
    *sessions = 0;
    return !*rest || target_choose_session(out, rest + (*rest == '/'), why);
}

bool target_parse(const char *text, target *out, failure *why) {
    *out = (target){0};
    if (text && strchr(text, ':'))
        return parse_url(text, out, why);
    const char *server = getenv("DECANT_SERVER");
    if (!parse_url(server && *server ? server : ADDRESS_DEFAULT, out, why))
        return FAIL(why, FAILURE_INVALID, "DECANT_SERVER: %s", why->message);
    out->session[0] = 0;
    return !text || target_choose_session(out, text, why);
}
