#include "browser_link.h"

/* From imports.js. */
void page_dial(void);
void page_hang_up(void);
void page_send(const char *command);
decant_arrival page_next(void);
void page_text(const char *key, char *text, size_t capacity);
double page_number(const char *key);
size_t page_frame_size(void);
void page_copy_frame(void *to);

bool link_dial(viewer_link *self, failure *why) {
    (void)self, (void)why;
    page_dial();
    return true;
}

void link_hang_up(viewer_link *self) {
    buffer_free(&self->frame);
    page_hang_up();
}

bool link_send(viewer_link *self, const char *command, failure *why) {
    (void)self, (void)why;
    page_send(command);
    return true;
}

/* A page cannot wait, and is called again when more has come. */
decant_arrival link_receive(viewer_link *self, double seconds, decant_message *frame,
                            failure *why) {
    (void)seconds;
    decant_arrival arrival = page_next();
    if (arrival == DECANT_CLOSED)
        failure_set(why, FAILURE_UNAVAILABLE, "%s", link_text(self, "reason"));
    if (arrival != DECANT_FRAME)
        return arrival;
    buffer_clear(&self->frame);
    if (!buffer_pad(&self->frame, page_frame_size())) {
        failure_no_memory(why);
        return DECANT_CLOSED;
    }
    page_copy_frame(self->frame.data);
    *frame = (decant_message){.tick = (int64_t)page_number("tick"),
                              .seq = (int64_t)page_number("seq"),
                              .time = (int64_t)page_number("time"),
                              .key = page_number("key") > 0,
                              .data = self->frame.data,
                              .size = self->frame.size};
    return arrival;
}

const char *link_text(viewer_link *self, const char *key) {
    page_text(key, self->text, sizeof self->text);
    return self->text;
}

double link_number(viewer_link *self, const char *key) {
    (void)self;
    return page_number(key);
}
