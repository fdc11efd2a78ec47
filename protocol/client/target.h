/* Where a TARGET points. */
#pragma once

#include "base/address.h"
#include "base/failure.h"
#include "base/text.h"

typedef struct {
    address server;
    bool tls;
    char prefix[256];             /* the path before /v1, behind a proxy */
    char session[TEXT_NAME_SIZE]; /* "" for the server itself */
} target;

/* See decant_client_def for the forms. */
bool target_parse(const char *text, target *out, failure *why);

bool target_choose_session(target *self, const char *name, failure *why);
