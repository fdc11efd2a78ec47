/* What each path and method means. */
#pragma once

#include "net/http.h"

/* For a request whose body has come. */
void routes_dispatch(http_exchange *exchange);

/* The session that a websocket upgrade on `path` would join. */
session *routes_find_upgrade(const service *owner, const char *path, failure *why);
