/* A camera that orbits a session's box. */
#pragma once

#include <cglm/struct.h>

typedef struct {
    vec3s low, high;
} box;

typedef struct {
    float yaw, pitch; /* degrees; at 0, 0 it looks along -z */
    float distance;   /* metres; 0 fits the box into the picture */
    bool automatic;   /* the yaw and the pitch are each kind's own, until the user turns */
} orbit;

typedef struct {
    vec3s origin, direction;
} ray;

typedef struct {
    mat4s view;
    vec3s eye, forward;
    vec2s lens; /* tangents of half the field of view */
    float distance;
} camera;

#define ORBIT_DEFAULT ((orbit){30, 25, 0, true})

camera camera_place(orbit around, box subject, float aspect);

/* Through a place on the screen, from 0 to 1 with y down. */
ray camera_ray(const camera *self, vec2s screen);

void orbit_turn(orbit *self, float yaw, float pitch);

/* `from` is the camera as it was last placed. */
void orbit_zoom(orbit *self, const camera *from, box subject, float factor);

float box_diagonal(box subject);
vec3s box_corner(box subject, int index); /* from 0 to 7 */

/* The middle of the ray's way through the box; false if it misses. */
bool box_middle_on_ray(box subject, ray line, vec3s *middle);
