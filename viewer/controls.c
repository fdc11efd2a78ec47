#include "controls.h"

#include "base/clock.h"
#include "kinds/kind.h"

#include <GLFW/glfw3.h>

const control_help LIVE_HELP[] = {
    {"drag", "stir; beside the liquid, orbit"},
    {"space", "pause or resume"},
    {". or S", "step one tick"},
    {"R", "reset"},
    {"arrows", "tilt"},
    {"L", "level"},
    {"N or tab", "next session; with shift, the one before"},
    {NULL, NULL},
};

const control_help REPLAY_HELP[] = {
    {"drag", "orbit; on the time line, seek"},
    {"space", "pause or play"},
    {", and .", "a tick back or on"},
    {"left, right", "a second back or on; with shift, ten"},
    {"home, end", "the first or the last frame"},
    {NULL, NULL},
};

const control_help COMMON_HELP[] = {
    {"right drag", "orbit"},
    {"wheel, + -", "zoom"},
    {"1 to 9", "show a pass; 1 is the finished picture"},
    {"C", "camera back to the start"},
    {"F", "full screen"},
    {"O", "overlay"},
    {"H", "this help"},
    {"Q or esc", "quit"},
    {NULL, NULL},
};

static const float DEGREES_ACROSS = 240, ZOOM_NOTCH = 0.9f, TILT_STEP = 5, MOST_TILT = 60;
static const double TILT_MEMORY_SECONDS = 1;

/* The last picture, which is what the user is pointing at; NULL if there is none. */
static const shot *shown(const controls *self) {
    return self->paint->renderer ? self->paint->frame : NULL;
}

void controls_button(controls *self, int button, bool pressed) {
    controls_flush(self);
    if (self->drag == DRAG_STIR) {
        live_send(self->from.session,
                  "{\"op\": \"remove\", \"name\": \"mouse\", \"id\": \"may fail\"}");
    }
    self->drag = pressed ? DRAG_ORBIT : DRAG_NONE;
    if (pressed && self->from.film && self->overlay && self->cursor.y > TIMELINE_REACH) {
        self->drag = DRAG_SEEK;
        controls_move(self, self->cursor);
    }
    if (!pressed || button != GLFW_MOUSE_BUTTON_LEFT || !self->from.session || !shown(self))
        return;
    const renderer *kind = self->paint->renderer;
    ray line = camera_ray(&self->paint->camera, self->cursor);
    if (kind->grab && kind->grab(shown(self), line, &self->anchor))
        self->drag = DRAG_CARRY;
    else if (kind->pick(shown(self), line, &self->anchor, &self->radius))
        self->drag = DRAG_STIR;
    self->grabbed = self->cursor;
    self->pointer_moved = true;
    controls_flush(self);
}

void controls_move(controls *self, vec2s cursor) {
    vec2s moved = glms_vec2_sub(cursor, self->cursor);
    self->cursor = cursor;
    self->pointer_moved = true;
    if (self->drag == DRAG_SEEK) {
        double first = replay_first_tick(self->from.film), last = replay_last_tick(self->from.film);
        replay_seek(self->from.film, round(first + (last - first) * (cursor.x - TIMELINE_MARGIN) /
                                                       (1 - 2 * TIMELINE_MARGIN)));
    }
    if (self->drag == DRAG_ORBIT)
        orbit_turn(&self->paint->orbit, -DEGREES_ACROSS * moved.x, DEGREES_ACROSS / 2 * moved.y);
}

/* The point under a place on the screen, in the plane through the anchor that a drag stays in. */
static vec3s in_plane(const controls *self, vec2s screen) {
    const camera *lens = &self->paint->camera;
    ray line = camera_ray(lens, screen);
    vec3s facing = self->paint->renderer->flat ? (vec3s){{0, -1, 0}} : lens->forward;
    /* A ray over the horizon is taken to end far away. */
    float reach = glms_vec3_dot(glms_vec3_sub(self->anchor, line.origin), facing) /
                  fmaxf(glms_vec3_dot(line.direction, facing), 0.02f);
    return glms_vec3_add(line.origin, glms_vec3_scale(line.direction, reach));
}

void controls_flush(controls *self) {
    if ((self->drag != DRAG_STIR && self->drag != DRAG_CARRY) || !self->pointer_moved ||
        !shown(self))
        return;
    self->pointer_moved = false;
    vec3s moved = glms_vec3_sub(in_plane(self, self->cursor), in_plane(self, self->grabbed));
    vec3s at = glms_vec3_add(self->anchor, moved);
    if (self->drag == DRAG_CARRY)
        live_send(self->from.session, "{\"op\": \"move\", \"position\": [%g, %g, %g]}", at.x, at.y,
                  at.z);
    else
        live_send(self->from.session,
                  "{\"op\": \"pointer\", \"name\": \"mouse\", \"position\": [%g, %g, %g], "
                  "\"radius\": %g}",
                  at.x, at.y, at.z, self->radius);
}

void controls_scroll(controls *self, float notches) {
    if (shown(self))
        orbit_zoom(&self->paint->orbit, &self->paint->camera, self->paint->subject,
                   powf(ZOOM_NOTCH, notches));
}

/* Leans gravity by steps to the right of the picture and away from the camera; with none, levels
 * it. Its strength stays. */
static void tilt(controls *self, float right, float away) {
    decant_array gravity = shown(self) ? shot_array(shown(self), "gravity", 3) : (decant_array){0};
    if (!gravity.rows)
        return;
    vec3s now = shot_vector(gravity, 0);
    if (clock_seconds() > self->tilt_time + TILT_MEMORY_SECONDS)
        self->tilt = (vec2s){{glm_deg(atan2f(now.x, -now.y)), glm_deg(atan2f(now.z, -now.y))}};
    self->tilt_time = clock_seconds();
    /* Along the tank's axis that is nearest to the way asked for. */
    float yaw = glm_rad(90 * roundf(self->paint->orbit.yaw / 90));
    vec2s step = {{right * cosf(yaw) - away * sinf(yaw), -right * sinf(yaw) - away * cosf(yaw)}};
    for (int axis = 0; axis < 2; axis++) {
        float steps = roundf(self->tilt.raw[axis] / TILT_STEP + step.raw[axis]);
        bool level = right == 0 && away == 0;
        self->tilt.raw[axis] = level ? 0 : glm_clamp(steps * TILT_STEP, -MOST_TILT, MOST_TILT);
    }
    vec3s down = {{tanf(glm_rad(self->tilt.x)), -1, tanf(glm_rad(self->tilt.y))}};
    down = glms_vec3_scale_as(down, glms_vec3_norm(now));
    live_send(self->from.session,
              "{\"op\": \"set\", \"params\": {\"gravity\": [%.5g, %.5g, %.5g]}}", down.x, down.y,
              down.z);
}

static void choose_pass(controls *self, int index) {
    const char *const *passes = self->paint->renderer ? self->paint->renderer->passes : NULL;
    for (int i = 0; passes && passes[i]; i++)
        if (i == index)
            self->paint->pass = i ? passes[i] : NULL;
}

static bool send_own_op(controls *self, int key) {
    const renderer_key *own = shown(self) ? self->paint->renderer->keys : NULL;
    while (own && own->letter && own->letter != key) /* GLFW's letters are their ASCII codes */
        own++;
    if (!own || !own->letter)
        return false;
    vec3s pointed;
    float radius = 0;
    bool hit = self->paint->renderer->pick(
        shown(self), camera_ray(&self->paint->camera, self->cursor), &pointed, &radius);
    key_result result = {0};
    own->press(shown(self), hit ? &pointed : NULL, &result);
    if (*result.command)
        live_send(self->from.session, "%s", result.command);
    if (*result.notice) {
        self->said = result;
        self->said_time = clock_seconds();
    }
    return true;
}

static bool drive(controls *self, int key, int modifiers) {
    live *session = self->from.session;
    if (key == GLFW_KEY_SPACE) {
        live_send(session, "{\"op\": \"%s\"}", session->paused ? "resume" : "pause");
    } else if (key == GLFW_KEY_PERIOD || key == GLFW_KEY_S) {
        live_send(session, "{\"op\": \"pause\"}");
        live_send(session, "{\"op\": \"step\", \"ticks\": 1}");
    } else if (key == GLFW_KEY_R) {
        live_send(session, "{\"op\": \"reset\"}");
        self->tilt_time = 0;
    } else if (key == GLFW_KEY_LEFT || key == GLFW_KEY_RIGHT) {
        tilt(self, key == GLFW_KEY_RIGHT ? 1 : -1, 0);
    } else if (key == GLFW_KEY_UP || key == GLFW_KEY_DOWN) {
        tilt(self, 0, key == GLFW_KEY_UP ? 1 : -1);
    } else if (key == GLFW_KEY_L) {
        tilt(self, 0, 0);
    } else if (key == GLFW_KEY_N || key == GLFW_KEY_TAB) {
        self->drag = DRAG_NONE;
        self->paint->orbit.distance = 0;
        live_switch(session, modifiers & GLFW_MOD_SHIFT);
    } else {
        return send_own_op(self, key);
    }
    return true;
}

static bool wind(replay *film, int key, int modifiers) {
    double stride = KIND_TICKS_PER_SECOND * (modifiers & GLFW_MOD_SHIFT ? 10 : 1);
    if (key == GLFW_KEY_SPACE)
        replay_toggle(film);
    else if (key == GLFW_KEY_PERIOD || key == GLFW_KEY_COMMA)
        replay_step(film, key == GLFW_KEY_PERIOD ? 1 : -1);
    else if (key == GLFW_KEY_LEFT || key == GLFW_KEY_RIGHT)
        replay_seek(film, film->tick + (key == GLFW_KEY_RIGHT ? stride : -stride));
    else if (key == GLFW_KEY_HOME || key == GLFW_KEY_END)
        replay_seek(film, key == GLFW_KEY_END ? INFINITY : 0);
    else
        return false;
    return true;
}

bool controls_key_repeats(int key) {
    return (key >= GLFW_KEY_RIGHT && key <= GLFW_KEY_UP) || key == GLFW_KEY_PERIOD ||
           key == GLFW_KEY_COMMA || key == GLFW_KEY_S || key == GLFW_KEY_EQUAL ||
           key == GLFW_KEY_MINUS;
}

void controls_key(controls *self, int key, int modifiers) {
    if (modifiers & (GLFW_MOD_ALT | GLFW_MOD_SUPER) ||
        (self->from.film ? wind(self->from.film, key, modifiers) : drive(self, key, modifiers)))
        return;
    if (key >= GLFW_KEY_1 && key <= GLFW_KEY_9)
        choose_pass(self, key - GLFW_KEY_1);
    else if (key == GLFW_KEY_EQUAL || key == GLFW_KEY_KP_ADD)
        controls_scroll(self, 1);
    else if (key == GLFW_KEY_MINUS || key == GLFW_KEY_KP_SUBTRACT)
        controls_scroll(self, -1);
    else if (key == GLFW_KEY_C)
        self->paint->orbit = self->home;
    self->fullscreen ^= key == GLFW_KEY_F || key == GLFW_KEY_F11;
    self->overlay ^= key == GLFW_KEY_O;
    self->help ^= key == GLFW_KEY_H || key == GLFW_KEY_F1;
    self->quit |= key == GLFW_KEY_Q || key == GLFW_KEY_ESCAPE;
}
