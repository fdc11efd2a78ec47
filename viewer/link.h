/* The viewer's websocket. desktop/link.c has it from libdecant, and web/ from the browser. */
#pragma once

#include "base/failure.h"
#include "client/decant.h"

typedef struct viewer_link viewer_link;

/* Starts to connect. link_receive gives the outcome. */
bool link_dial(viewer_link *self, failure *why);
void link_hang_up(viewer_link *self);

/* `command` is JSON. */
bool link_send(viewer_link *self, const char *command, failure *why);

/* As decant_receive, but `frame` is filled only for a frame, and `why` only once it has closed. */
decant_arrival link_receive(viewer_link *self, double seconds, decant_message *frame, failure *why);

/* A key of the last DECANT_MESSAGE: "" or 0 if it has none of that type, and 1 for true. The text
 * is the link's, until it is next asked for one. */
const char *link_text(viewer_link *self, const char *key);
double link_number(viewer_link *self, const char *key);
