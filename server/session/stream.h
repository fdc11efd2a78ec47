/* A session's frames: encoded once, on worker threads, while the next tick is being stepped. */
#pragma once

#include "base/failure.h"
#include "codec/encoder.h"
#include "session/notice.h"

/* Bytes before a packet's message that the websocket layer may write its header into. */
enum { PACKET_HEAD_ROOM = 32 };

/* One frame's whole message. Once posted it belongs to the network thread. */
typedef struct {
    notice notice;
    int references;
    int64_t seq;
    bool key;
    uint8_t *message;
    size_t size;
    buffer bytes;
} packet;

typedef struct {
    /* The lane's while not `busy`, and the encoder's while it is. */
    const frame_sample *sample; /* NULL if only a keyframe is wanted */
    list keyframe_requests;
    int64_t tick, time, seq, keyframe_seq;
    frame_encoder encoder;

    /* Under the encoders' lock. */
    list_link link;
    bool busy;
    int in_transit; /* packets that the network thread has not looked at yet */
    list spare_packets;
} stream;

typedef struct encoders encoders;

encoders *encoders_create(int threads, failure *why);
void encoders_destroy(encoders *workers);

/* Waits until the session's last job is done. With `patient`, also until the network thread has
 * caught up, so that a session which steps flat out cannot outrun its viewers' sockets. */
void stream_wait(session *owner, bool patient);

/* After stream_wait: makes a frame of `sample`, unless that is NULL, and then answers and empties
 * `keyframe_requests`. The sample must stay as it is until the next stream_wait. */
void stream_start(session *owner, const frame_sample *sample, list *keyframe_requests);

/* When no thread uses the session any more. */
void stream_free(stream *frames);

/* For the network thread. A packet arrives with one reference. */
void packet_arrived(packet *frame);
packet *packet_retain(packet *frame);
void packet_release(packet *frame); /* NULL is allowed */

/* Microseconds since 1970 as of the server's start, on a clock that never jumps. */
int64_t stream_clock(void);
