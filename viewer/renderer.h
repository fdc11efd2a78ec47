/* How one kind is drawn and touched. */
#pragma once

#include "stage.h"

typedef struct {
    const shot *frame;
    box subject;
    const camera *camera;
    const stage *stage; /* begun */
    const gl_target *out;
    float detail; /* the resolution of the costly passes, as a share of `out`'s */
    size_t pass;
} render_job;

/* A key that sends one of a kind's own ops. */
typedef struct {
    char letter; /* upper case; 0 ends a list */
    const char *action;
    /* Writes JSON, or nothing. `pointed` is what the cursor is on; NULL if it is on nothing. */
    void (*write_command)(const shot *frame, const vec3s *pointed, char *command, size_t capacity);
} renderer_key;

typedef struct {
    const char *kind;
    const char *const *passes; /* the finished picture first; ends with NULL */
    void *(*create)(failure *why);
    void (*destroy)(void *self);
    /* False if the frame lacks what the kind must have. The rest is called only if it does not. */
    bool (*bounds)(const shot *frame, box *subject);
    bool (*draw)(void *self, const render_job *job, failure *why);
    /* Where a drag that starts on this ray puts the pointer; false if it misses the session. */
    bool (*pick)(const shot *frame, ray line, vec3s *position, float *radius);
    const renderer_key *keys; /* NULL if it has none */
    orbit view;               /* where the camera starts */
    bool flat;                /* a drag stays level, instead of facing the camera */
} renderer;

/* Ends with NULL. */
extern const renderer *const RENDERERS[];

extern const renderer PBF_RENDERER, SPRING_RENDERER;
