/* Brings back the sessions of a state folder, before the server takes any request. */
#pragma once

#include "session/registry.h"

/* Adds each to the registry with its state made; send it a REQUEST_OPEN to start it. What is
 * damaged is set aside and logged. It fails only if the folder or the back end cannot be used. */
bool recovery_run(registry *all, failure *why);
