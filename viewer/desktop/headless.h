/* An OpenGL context with no window and no display. */
#pragma once

#include "base/failure.h"

#include <epoxy/egl.h>

typedef struct {
    EGLDisplay display;
    EGLContext context;
} headless;

/* Makes it current. On failure there is nothing to close. */
bool headless_open(headless *self, failure *why);
void headless_close(headless *self);
