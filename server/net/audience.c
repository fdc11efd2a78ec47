#include "net/audience.h"

#include <stdlib.h>

static websocket *client_of(list_link *link) {
    return CONTAINER_OF(link, websocket, link);
}

void audience_destroy(audience *self) {
    for (size_t i = 0; i < AUDIENCE_RECENT_FRAMES; i++)
        packet_release(self->recent[i]);
    packet_release(self->keyframe);
    free(self);
}

void audience_show(audience *self, packet *frame) {
    packet_arrived(frame);
    packet_release(self->keyframe);
    self->keyframe = frame->key ? packet_retain(frame) : NULL;
    if (frame->notice.type == NOTICE_KEYFRAME) {
        packet_release(frame);
        return;
    }
    packet **slot = &self->recent[frame->seq % AUDIENCE_RECENT_FRAMES];
    packet_release(*slot);
    *slot = frame;
    self->newest_seq = frame->seq;
    LIST_EACH (link, &self->clients) {
        websocket_frame_came(client_of(link));
    }
}

packet *audience_frame(const audience *self, int64_t seq) {
    packet *frame = self->recent[seq % AUDIENCE_RECENT_FRAMES];
    return frame && frame->seq == seq ? frame : NULL;
}

void audience_tell(audience *self, json_t *message) {
    LIST_EACH (link, &self->clients) {
        websocket_send(client_of(link), json_incref(message), false);
    }
    json_decref(message);
}

void audience_dismiss(audience *self, close_code code, const char *reason) {
    LIST_EACH (link, &self->clients) {
        websocket_dismiss(client_of(link), code, reason);
    }
}
