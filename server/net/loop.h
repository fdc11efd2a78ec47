/* The network thread's life: start, serve, and stop cleanly on a signal. */
#pragma once

#include "net/service.h"

/* Returns after SIGTERM or SIGINT; false if the server could not start or go on. */
bool loop_run(const service_def *def, failure *why);
