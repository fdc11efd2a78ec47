/* What the mouse and the keys do. */
#pragma once

#include "painter.h"
#include "source.h"

typedef struct {
    const char *input, *action;
} control_help;

/* For a live session, for a recording, and for both. Each ends with a NULL input. */
extern const control_help LIVE_HELP[], REPLAY_HELP[], COMMON_HELP[];

/* A recording's time line runs along the foot of the picture. These are shares of its sides. */
#define TIMELINE_MARGIN 0.03f
#define TIMELINE_REACH 0.9f

typedef struct {
    source from;
    painter *paint;
    orbit home;
    bool overlay, help, fullscreen, quit;

    enum { DRAG_NONE, DRAG_ORBIT, DRAG_STIR, DRAG_CARRY, DRAG_SEEK } drag;
    vec2s cursor;  /* from 0 to 1, with y down */
    vec2s grabbed; /* the cursor when the stir began */
    vec3s anchor;  /* the pointer then; it follows the cursor in a plane */
    float radius;
    bool pointer_moved;
    vec2s tilt;       /* degrees, toward +x and +z, as last sent */
    double tilt_time; /* until the stream shows it, further presses build on `tilt` */
    key_result said;  /* the last notice of a key */
    double said_time;
} controls;

/* Buttons, keys and modifiers are GLFW's. */
void controls_button(controls *self, int button, bool pressed);
void controls_move(controls *self, vec2s cursor);
void controls_scroll(controls *self, float notches);
void controls_key(controls *self, int key, int modifiers);

/* Whether holding the key down does it again and again. */
bool controls_key_repeats(int key);

/* Once for each picture: sends the pointer, however many moves there were. */
void controls_flush(controls *self);
