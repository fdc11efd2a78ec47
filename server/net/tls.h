/* The server's certificate and key. */
#pragma once

#include "base/failure.h"

struct ssl_ctx_st;

/* Checks the files, and only then gives them to `context`, which may be NULL. */
bool tls_load(struct ssl_ctx_st *context, const char *certificate, const char *key, failure *why);
