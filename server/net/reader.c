#include "net/reader.h"

#include "wire/pack.h"

#include <stdlib.h>

bool reader_parse(const service *owner, const buffer *bytes, bool as_text, json_t **message,
                  failure *why) {
    *message = NULL;
    if (bytes->failed)
        return failure_no_memory(why);
    bool ok = as_text ? (*message = wire_parse_json(bytes->data, bytes->size, why)) != NULL
                      : wire_unpack(bytes->data, bytes->size, message, why);
    if (!wire_is_deeper(*message, owner->def.limits.depth))
        return ok;
    json_object_del(*message, "id");
    return FAIL(why, FAILURE_INVALID, "the message nests more than %d deep (--max-depth)",
                (int)owner->def.limits.depth);
}

static void read_message(reading *self) {
    json_t *message = NULL;
    self->ok = reader_parse(self->service, &self->bytes, self->as_text, &message, &self->why);
    buffer_free(&self->bytes);
    if (!self->ok)
        self->command.id = json_incref(json_object_get(message, "id"));
    else if (self->kind)
        self->ok = wire_read_command(self->kind, message, &self->command, &self->why);
    else
        self->ok = wire_read_definition(message, &self->definition, &self->why);
    json_decref(message);
}

static void finish(reading *self) {
    if (self->owner)
        self->done(self);
    buffer_free(&self->bytes);
    wire_command_free(&self->command);
    wire_definition_free(&self->definition);
}

static void work(uv_work_t *handle) {
    reading *self = CONTAINER_OF(handle, reading, work);
    read_message(self);
    const sim_solver *solver = self->ok && self->kind ? sim_find_solver(self->kind) : NULL;
    if (solver && solver->prepare)
        solver->prepare(self->command.op, self->command.arguments);
}

static void after_work(uv_work_t *handle, int status) {
    (void)status; /* nothing cancels it */
    reading *self = CONTAINER_OF(handle, reading, work);
    finish(self);
    free(self);
}

reading *reader_start(service *owner, reading job) {
    job.service = owner;
    if (job.bytes.size < READER_LARGE_BYTES) {
        read_message(&job);
        finish(&job);
        return NULL;
    }
    reading *self = malloc(sizeof *self);
    if (self)
        *self = job;
    if (self && uv_queue_work(owner->loop, &self->work, work, after_work) == 0)
        return self;
    free(self);
    failure_no_memory(&job.why);
    finish(&job);
    return NULL;
}
