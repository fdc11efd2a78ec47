#include "net/websocket.h"

#include "net/audience.h"
#include "net/messages.h"
#include "wire/pack.h"

#include <assert.h>
#include <libwebsockets.h>
#include <stdlib.h>

static_assert(LWS_PRE <= PACKET_HEAD_ROOM, "a packet has room for the websocket header");

enum {
    MOST_UNSENT_BYTES = 4 << 20, /* of replies and events, to a client that does not read */
    KEPT_BUFFER_BYTES = 16 << 10,
    CLOSE_SECONDS = 2,
};

/* In `outgoing`: this, LWS_PRE bytes of room, then the message. */
typedef struct {
    uint32_t size;
    bool as_text;
} queued_head;

static void empty(buffer *bytes) {
    if (bytes->capacity > KEPT_BUFFER_BYTES)
        buffer_free(bytes);
    buffer_clear(bytes);
}

static void leave_session(websocket *self) {
    session *target = self->session;
    if (!target)
        return;
    for (list_link *link; (link = list_take(&self->asked));)
        CONTAINER_OF(link, request_asker, link)->data = NULL;
    list_remove(&target->audience->clients, &self->link);
    target->audience->viewers -= self->feed.subscribed;
    target->watched = target->audience->viewers > 0;
    feed_free(&self->feed);
    service_submit(self->service, target, self->leaving);
    self->leaving = NULL;
    self->session = NULL;
}

void websocket_close(websocket *self, close_code code, const char *reason) {
    if (!self->session)
        return;
    leave_session(self);
    self->close_code = code;
    self->close_reason = reason;
    lws_set_timeout(self->socket, PENDING_TIMEOUT_CLOSE_SEND, CLOSE_SECONDS);
    lws_callback_on_writable(self->socket);
}

void websocket_send(websocket *self, json_t *message, bool as_text) {
    buffer *out = &self->outgoing;
    size_t start = out->size, room = sizeof(queued_head) + LWS_PRE;
    bool ok = buffer_pad(out, room) &&
              (as_text ? wire_write_json(message, 0, out) : wire_pack(message, out));
    json_decref(message);
    if (!ok) {
        out->size = start;
        websocket_close(self, CLOSE_INTERNAL_ERROR, "the server is out of memory");
        return;
    }
    queued_head head = {(uint32_t)(out->size - start - room), as_text};
    memcpy(out->data + start, &head, sizeof head);
    lws_callback_on_writable(self->socket);
    if (out->size - self->outgoing_sent > MOST_UNSENT_BYTES)
        websocket_close(self, CLOSE_POLICY, "too many replies and events were left unread");
}

void websocket_dismiss(websocket *self, close_code code, const char *reason) {
    failure why;
    failure_set(&why, code == CLOSE_NORMAL ? FAILURE_NOT_FOUND : FAILURE_UNAVAILABLE, "%s", reason);
    /* Sending can close the websocket, which empties the list. */
    for (list_link *link; (link = list_take(&self->asked));) {
        request *asked = CONTAINER_OF(link, request, asker.link);
        asked->asker.data = NULL;
        if (asked->command.op)
            websocket_send(self, wire_error_message(&why, asked->command.id), asked->asker.as_text);
    }
    websocket_close(self, code, reason);
}

void websocket_frame_came(websocket *self) {
    if (feed_is_ready(&self->feed, self->session->audience))
        lws_callback_on_writable(self->socket);
}

static void answer(request *done) {
    websocket *self = done->asker.data;
    list_remove(&self->asked, &done->asker.link);
    if (done->type == REQUEST_KEYFRAME) {
        feed_start_at(&self->feed, done->ok ? self->session->audience->keyframe : NULL);
        lws_callback_on_writable(self->socket);
    }
    if (done->command.op)
        websocket_send(self,
                       done->ok ? message_reply(done->tick, done->command.id)
                                : wire_error_message(&done->why, done->command.id),
                       done->asker.as_text);
    if (done->type == REQUEST_KEYFRAME && !done->ok)
        websocket_close(self, CLOSE_INTERNAL_ERROR, "the server could not make a keyframe");
}

static void submit(websocket *self, request *asked, bool as_text) {
    asked->asker = (request_asker){.data = self, .answer = answer, .as_text = as_text};
    list_append(&self->asked, &asked->asker.link);
    self->feed.keyframes_coming += asked->type == REQUEST_KEYFRAME;
    service_submit(self->service, self->session, asked);
}

static bool subscribe(websocket *self, const subscribe_arguments *arguments, failure *why) {
    bool was_subscribed = self->feed.subscribed;
    if (!feed_subscribe(&self->feed, (size_t)arguments->window))
        return failure_no_memory(why);
    self->session->audience->viewers += !was_subscribed;
    self->session->watched = true;
    return true;
}

/* Takes the command if it goes on to the session. */
static bool obey(websocket *self, wire_command *command, bool as_text, failure *why) {
    if (command->code == OP_ACK) {
        feed_confirm(&self->feed, ((const ack_arguments *)command->arguments)->seq);
        websocket_frame_came(self);
        return true;
    }
    if (command->code == OP_PING) {
        websocket_send(self, message_reply(self->session->tick, command->id), as_text);
        return true;
    }
    /* A cancel gets one place more, since it is what frees the others. */
    if (self->asked.count >= (size_t)SESSION_MOST_WAITING + (command->code == OP_CANCEL))
        return FAIL(why, FAILURE_TOO_MANY, "%d commands await their replies, which is the limit",
                    SESSION_MOST_WAITING);
    bool subscribes = command->code == OP_SUBSCRIBE;
    request *asked = request_create(subscribes ? REQUEST_KEYFRAME : REQUEST_COMMAND, self->number);
    if (!asked)
        return failure_no_memory(why);
    if (subscribes && !subscribe(self, command->arguments, why)) {
        request_destroy(asked);
        return false;
    }
    asked->command = *command;
    *command = (wire_command){0};
    submit(self, asked, as_text);
    return true;
}

static bool read_message(const websocket *self, bool as_text, json_t **message, failure *why) {
    const buffer *in = &self->incoming;
    if (self->incoming_too_large)
        return FAIL(why, FAILURE_TOO_LARGE, "the message is over the limit of %d bytes",
                    SERVICE_MOST_MESSAGE_BYTES);
    if (in->failed)
        return failure_no_memory(why);
    if (!as_text)
        return wire_unpack(in->data, in->size, message, why);
    *message = wire_parse_json(in->data, in->size, why);
    return *message != NULL;
}

void websocket_receive(websocket *self, const void *piece, size_t size) {
    if (!self->session)
        return;
    self->incoming_too_large |= self->incoming.size + size > SERVICE_MOST_MESSAGE_BYTES;
    if (!self->incoming_too_large)
        buffer_append(&self->incoming, piece, size);
    if (!lws_is_final_fragment(self->socket))
        return;
    bool as_text = !lws_frame_is_binary(self->socket);
    json_t *message = NULL;
    wire_command command = {0};
    failure why;
    if (!read_message(self, as_text, &message, &why) ||
        !wire_read_command(self->session->definition.kind, message, &command, &why) ||
        !obey(self, &command, as_text, &why))
        websocket_send(self, wire_error_message(&why, json_object_get(message, "id")), as_text);
    wire_command_free(&command);
    json_decref(message);
    empty(&self->incoming);
    self->incoming_too_large = false;
}

static bool write_queued(websocket *self) {
    buffer *out = &self->outgoing;
    queued_head head;
    memcpy(&head, out->data + self->outgoing_sent, sizeof head);
    uint8_t *message = out->data + self->outgoing_sent + sizeof head + LWS_PRE;
    int written = lws_write(self->socket, message, head.size,
                            head.as_text ? LWS_WRITE_TEXT : LWS_WRITE_BINARY);
    self->outgoing_sent += sizeof head + LWS_PRE + head.size;
    size_t left = out->size - self->outgoing_sent;
    if (left <= self->outgoing_sent) {
        memmove(out->data, out->data + self->outgoing_sent, left);
        out->size = left;
        self->outgoing_sent = 0;
    }
    if (!left)
        empty(out);
    return written >= 0;
}

static bool write_frame(websocket *self) {
    packet *frame = feed_take(&self->feed, self->session->audience);
    if (!frame) {
        request *asked = request_create(REQUEST_KEYFRAME, self->number);
        if (asked)
            submit(self, asked, false);
        return asked != NULL;
    }
    /* Every viewer is written from the one packet; lws copies only what the kernel did not take. */
    int written = lws_write(self->socket, frame->message, frame->size, LWS_WRITE_BINARY);
    packet_release(frame);
    return written >= 0;
}

static bool has_more(const websocket *self) {
    return self->outgoing.size ||
           (self->session && feed_is_ready(&self->feed, self->session->audience));
}

bool websocket_write(websocket *self) {
    if (!self->session && !has_more(self)) {
        lws_close_reason(self->socket, (enum lws_close_status)self->close_code,
                         (unsigned char *)self->close_reason, strlen(self->close_reason));
        /* This starts the closing handshake. Returning an error should, but under libuv lws 4.1
         * then closes twice, and the second time drops the socket before the close frame is out. */
        lws_set_timeout(self->socket, PENDING_TIMEOUT_CLOSE_SEND, LWS_TO_KILL_SYNC);
        return true;
    }
    /* Asking whether the socket is full costs a system call, so the first write does not. */
    for (bool first = true; has_more(self); first = false) {
        if (!first && lws_send_pipe_choked(self->socket))
            break;
        if (!(self->outgoing.size ? write_queued(self) : write_frame(self)))
            return false;
    }
    if (has_more(self) || !self->session)
        lws_callback_on_writable(self->socket);
    return true;
}

websocket *websocket_create(service *owner, struct lws *socket, session *target) {
    websocket *self = malloc(sizeof *self);
    request *leaving = request_create(REQUEST_LEAVE, ++owner->last_client);
    if (!self || !leaving) {
        free(self);
        request_destroy(leaving);
        return NULL;
    }
    *self = (websocket){.service = owner,
                        .socket = socket,
                        .session = target,
                        .number = leaving->client,
                        .leaving = leaving};
    owner->busy_connections++;
    list_append(&target->audience->clients, &self->link);
    websocket_send(
        self, wire_with(message_session_info(owner, target), "type", json_string("hello")), false);
    return self;
}

void websocket_destroy(websocket *self) {
    if (!self)
        return;
    leave_session(self);
    self->service->busy_connections--;
    buffer_free(&self->incoming);
    buffer_free(&self->outgoing);
    free(self);
}
