/* Which handler each path and method has, and who may call it. */
#pragma once

#include "net/http.h"

/* From the headers alone, before any of the body is kept. */
bool routes_admit(http_exchange *exchange, failure *why);

/* For an admitted request whose body has come. */
void routes_dispatch(http_exchange *exchange);

/* The session that a websocket upgrade would join, and what it may do there. */
session *routes_admit_upgrade(const service *owner, struct lws *socket, bool is_surplus,
                              access_grant *grant, failure *why);
