#include "camera.h"

static const float HALF_FIELD_TANGENT = 0.36f, FIT_MARGIN = 1.08f;

/* The liquid is mostly low in the box. */
static const float FOCUS_HEIGHT = 0.38f;

float box_diagonal(box subject) {
    return glms_vec3_distance(subject.low, subject.high);
}

vec3s box_corner(box subject, int index) {
    return (vec3s){{(index & 1 ? subject.high : subject.low).x,
                    (index & 2 ? subject.high : subject.low).y,
                    (index & 4 ? subject.high : subject.low).z}};
}

static mat4s look_from(vec3s focus, vec3s forward, float distance) {
    return glms_look(glms_vec3_sub(focus, glms_vec3_scale(forward, distance)), forward, GLMS_YUP);
}

/* The least distance at which every corner is in the picture. */
static float fitting_distance(box subject, vec3s focus, vec3s forward, vec2s lens) {
    mat4s at_focus = look_from(focus, forward, 0);
    float distance = 0;
    for (int i = 0; i < 8; i++) {
        vec3s seen = glms_mat4_mulv3(at_focus, box_corner(subject, i), 1);
        float needed = fmaxf(fabsf(seen.x) / lens.x, fabsf(seen.y) / lens.y);
        distance = fmaxf(distance, seen.z + FIT_MARGIN * needed);
    }
    return distance;
}

camera camera_place(orbit around, box subject, float aspect) {
    float yaw = glm_rad(around.yaw), pitch = glm_rad(around.pitch);
    camera self = {
        .forward = {{-sinf(yaw) * cosf(pitch), -sinf(pitch), -cosf(yaw) * cosf(pitch)}},
        .lens = {{HALF_FIELD_TANGENT * aspect, HALF_FIELD_TANGENT}},
    };
    vec3s focus = glms_vec3_center(subject.low, subject.high);
    focus.y = glm_lerp(subject.low.y, subject.high.y, FOCUS_HEIGHT);
    self.distance = around.distance > 0 ? around.distance
                                        : fitting_distance(subject, focus, self.forward, self.lens);
    self.eye = glms_vec3_sub(focus, glms_vec3_scale(self.forward, self.distance));
    self.view = look_from(focus, self.forward, self.distance);
    return self;
}

ray camera_ray(const camera *self, vec2s screen) {
    vec3s in_view = {{(2 * screen.x - 1) * self->lens.x, (1 - 2 * screen.y) * self->lens.y, -1}};
    mat3s to_world = glms_mat3_transpose(glms_mat4_pick3(self->view));
    return (ray){self->eye, glms_vec3_normalize(glms_mat3_mulv(to_world, in_view))};
}

void orbit_turn(orbit *self, float yaw, float pitch) {
    self->automatic = false;
    self->yaw = fmodf(self->yaw + yaw, 360);
    self->pitch = glm_clamp(self->pitch + pitch, 0, 89);
}

void orbit_zoom(orbit *self, const camera *from, box subject, float factor) {
    float diagonal = box_diagonal(subject);
    float distance = self->distance > 0 ? self->distance : from->distance;
    self->distance = glm_clamp(distance * factor, 0.3f * diagonal, 10 * diagonal);
}

bool box_middle_on_ray(box subject, ray line, vec3s *middle) {
    float enters = 0, leaves = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        float a = (subject.low.raw[axis] - line.origin.raw[axis]) / line.direction.raw[axis];
        float b = (subject.high.raw[axis] - line.origin.raw[axis]) / line.direction.raw[axis];
        enters = fmaxf(enters, fminf(a, b));
        leaves = fminf(leaves, fmaxf(a, b));
    }
    *middle = glms_vec3_add(line.origin, glms_vec3_scale(line.direction, (enters + leaves) / 2));
    return enters < leaves;
}
