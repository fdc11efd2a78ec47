/* The colliders and the emitters' nozzles. Start from `(props){0}`. */
#pragma once

#include "pbf/facets.h"
#include "renderer.h"

enum { PROPS_FROM_EYE, PROPS_FROM_SUN, PROPS_SHADOW, PROPS_OVER, PROPS_PROGRAM_COUNT };

typedef struct {
    GLuint programs[PROPS_PROGRAM_COUNT];
    facets meshes;
    gl_target seen, eaves; /* see pbf/props.glsl; one empty texel while there is nothing */
    bool any;
} props;

/* Call props_close either way. */
bool props_open(props *self, failure *why);
void props_close(props *self);

/* Draws them into its own targets, and into the stage's shadow. */
bool props_prepare(props *self, const render_job *job, failure *why);

/* For the program in use, which includes pbf/props.glsl. It takes texture units 4 and 5. */
void props_bind(const props *self, const render_job *job, GLuint program);

void props_draw_over(const props *self, const render_job *job);
