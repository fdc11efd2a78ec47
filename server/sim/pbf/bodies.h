/* Moves one session's solids through a substep. Free bodies take the liquid's last push, and their
 * contacts are solved on their positions (Mueller and others 2020). */
#pragma once

#include "sim/pbf/model.h"

enum { BODY_ITERATIONS = 8, BODY_CAPSULE_PROBES = 9, BODY_BOX_PROBES = 27 };

#define BODY_FRICTION 0.4f

/* The liquid answers a body's move only a substep later, which would shake a light one apart. So a
 * body also carries the layer that touches it: this many particles for each unit of wall density.
 */
#define BODY_ADDED_MASS 4.0f

/* Of the spin, in a second: while it rolls, and in liquid as heavy as itself. */
#define BODY_ROLLING_DRAG 2.0f
#define BODY_WET_DRAG 2.0f

#define BODY_MESH_PROBE_RADIUS 0.1f

/* From this gap on, particles get under a body. */
#define BODY_OPEN_GAP 0.45f

/* One that touches something stays put, if it would move less than this share of a free fall. */
#define BODY_STICKING 0.2f

/* The same for a round one. All that touch something lose this much speed, as to rolling
 * resistance. */
#define BODY_RESISTANCE 0.03f

SIM_INLINE vec quaternion_mix(vec a, float s, vec b, float t) {
    vec sum = vec_with(vec_madd(vec_scale(a, s), t, b), s * a.w + t * b.w);
    float scale = 1 / sqrtf(vec_dot(sum, sum) + sum.w * sum.w);
    return vec_with(vec_scale(sum, scale), sum.w * scale);
}

SIM_INLINE vec quaternion_turned(vec q, vec turn) {
    return quaternion_mix(q, 1, quaternion_product(vec_with(turn, 0), q), 0.5f);
}

SIM_INLINE vec body_capped(vec v, float most) {
    float square = vec_dot(v, v);
    return square > most * most ? vec_scale(v, most / sqrtf(square)) : v;
}

SIM_INLINE vec body_turn_from(const pbf_solid *body, vec twist) {
    vec own = vec_unrotate(body->now.rotation, twist), inverse = body->inverse_inertia;
    return vec_rotate(body->now.rotation,
                      vec_make(own.x * inverse.x, own.y * inverse.y, own.z * inverse.z, 0));
}

/* How far a point of it gives way to a unit push. `body` is NULL for the tank. */
SIM_INLINE float body_yield(const pbf_solid *body, vec point, vec way) {
    if (!body || !solid_is_free(body))
        return 0;
    vec twist = vec_cross(vec_sub(point, body->now.position), way);
    return body->inverse_inertia.w + vec_dot(twist, body_turn_from(body, twist));
}

SIM_INLINE void body_nudge(pbf_solid *body, vec point, vec push) {
    if (!body || !solid_is_free(body))
        return;
    vec turn = body_turn_from(body, vec_cross(vec_sub(point, body->now.position), push));
    body->now.position = vec_madd(body->now.position, body->inverse_inertia.w, push);
    body->now.rotation = quaternion_turned(body->now.rotation, turn);
    body->spin.w = 1; /* it touches something */
}

/* How far its point that is now there has come in this substep. */
SIM_INLINE vec body_move_at(const pbf_solid *body, vec point) {
    return body ? vec_sub(point, pose_to_world(body->before, pose_to_local(body->now, point)))
                : vec_make(0, 0, 0, 0);
}

/* Parts a ball of `a` from a plane of `b`. What overlapped at the start parts only gently. */
SIM_INLINE void body_touch(const pbf_model *model, pbf_solid *a, pbf_solid *b, vec ball,
                           vec plane) {
    float depth = ball.w - plane_height(plane, ball);
    float seal = sim_clamp(2 + 2 * depth / BODY_OPEN_GAP, 0, 1),
          down = -vec_dot(plane, model->gravity_kick);
    if (seal > a->seal && down > 0 &&
        2 * down * down > vec_dot(model->gravity_kick, model->gravity_kick)) {
        a->rest = plane;
        a->seal = seal;
    }
    if (!(depth > 0))
        return;
    vec point = vec_madd(ball, -ball.w, plane),
        move = vec_sub(body_move_at(a, point), body_move_at(b, point));
    float closing = -vec_dot(move, plane);
    float push = sim_clamp(closing + model->escape, 0, depth) /
                 (body_yield(a, point, plane) + body_yield(b, point, plane));
    vec slip = vec_madd(move, closing, plane);
    float distance = sqrtf(vec_dot(slip, slip)) + 1e-12f;
    vec back = vec_scale(slip, -1 / distance);
    float hold = sim_at_most(distance / (body_yield(a, point, back) + body_yield(b, point, back)),
                             BODY_FRICTION * push);
    vec both = vec_madd(vec_scale(plane, push), hold, back);
    body_nudge(a, point, both);
    body_nudge(b, point, vec_scale(both, -1));
}

SIM_INLINE int body_probe_count(const pbf_solid *solid) {
    return solid->mesh.node_count ? (int)MESH_PROBES
           : solid->half.x > 0    ? (int)BODY_BOX_PROBES
           : solid->half.y > 0    ? (int)BODY_CAPSULE_PROBES
                                  : 1;
}

/* Toward other solids and the tank, a solid is some balls within it; w is the radius. */
SIM_INLINE vec body_probe(const pbf_solid *solid, int index) {
    vec half = solid->half;
    if (solid->mesh.node_count)
        return vec_with(solid_from_mesh(solid, solid->mesh.probes[index]), BODY_MESH_PROBE_RADIUS);
    if (half.x == 0)
        return vec_make(0, half.y * ((float)index * (2.0f / (BODY_CAPSULE_PROBES - 1)) - 1), 0,
                        half.w);
    float radius = 0.25f * fminf(half.x, fminf(half.y, half.z));
    int x = index % 3 - 1, y = index / 3 % 3 - 1, z = index / 9 - 1;
    return vec_make((float)x * (half.x - radius), (float)y * (half.y - radius),
                    (float)z * (half.z - radius), radius);
}

SIM_INLINE void body_meet_tank(const pbf_model *model, pbf_solid *body, bool backward) {
    for (int k = 0, count = body_probe_count(body); k < count; k++) {
        vec probe = body_probe(body, backward ? count - 1 - k : k),
            ball = vec_with(pose_to_world(body->now, probe), probe.w);
        for (int axis = 0; axis < 3; axis++) {
            vec way = vec_make((float)(axis == 0), (float)(axis == 1), (float)(axis == 2), 0);
            float side = vec_dot(model->size, way);
            body_touch(model, body, NULL, ball,
                       2 * vec_dot(ball, way) < side ? way : vec_with(vec_scale(way, -1), side));
        }
    }
}

/* A ball that has moved far takes its plane from where it was, which is on the right side. */
SIM_INLINE void body_meet_solid(const pbf_model *model, pbf_solid *a, pbf_solid *b, bool backward) {
    if (!solid_may_meet(b, a->before.position, a->now.position, a->reach + BODY_OPEN_GAP))
        return;
    for (int k = 0, count = body_probe_count(a); k < count; k++) {
        vec probe = body_probe(a, backward ? count - 1 - k : k),
            ball = vec_with(pose_to_world(a->now, probe), probe.w);
        vec start = pose_to_local(b->before, pose_to_world(a->before, probe)),
            end = pose_to_local(b->now, ball);
        vec way = vec_sub(end, start);
        float distance = sqrtf(vec_dot(way, way));
        vec plane = solid_nearest_plane(b, distance < 0.5f * probe.w ? end : start,
                                        probe.w + distance + BODY_OPEN_GAP);
        if (plane_exists(plane))
            body_touch(model, a, b, ball, pose_plane(b->now, plane));
    }
}

SIM_INLINE vec body_sum(const pbf_solid *body, int first) {
    return vec_scale(vec_make((float)body->sums[first], (float)body->sums[first + 1],
                              (float)body->sums[first + 2], 0),
                     1 / PBF_SUM_SCALE);
}

SIM_INLINE void body_predict(const pbf_model *model, pbf_solid *body) {
    float inverse_mass = body->inverse_inertia.w;
    float own_share =
        1 / (1 + BODY_ADDED_MASS / PBF_SUM_SCALE * (float)body->sums[PBF_WETTING] * inverse_mass);
    vec gained = vec_madd(model->gravity_kick, inverse_mass, body_sum(body, PBF_PUSH));
    vec spin = vec_madd(body->spin, own_share, body_turn_from(body, body_sum(body, PBF_TWIST)));
    body->velocity = body_capped(vec_madd(body->velocity, own_share, gained), model->top_speed);
    body->spin = body_capped(vec_scale(spin, 1 - BODY_WET_DRAG * (1 - own_share) * model->dt),
                             0.5f / model->dt);
    body->now.position = vec_madd(body->now.position, model->dt, body->velocity);
    body->now.rotation = quaternion_turned(body->now.rotation, vec_scale(body->spin, model->dt));
    for (int sum = 0; sum < PBF_SUMS; sum++)
        body->sums[sum] = 0;
}

SIM_INLINE void body_take_velocity(const pbf_model *model, pbf_solid *body) {
    vec back = vec_with(body->before.rotation, -body->before.rotation.w),
        turn = quaternion_product(body->now.rotation, back);
    body->velocity = vec_scale(vec_sub(body->now.position, body->before.position), 1 / model->dt);
    body->spin = vec_scale(turn, (turn.w < 0 ? -2.0f : 2.0f) * (1 / model->dt - BODY_ROLLING_DRAG));
    float speed = sqrtf(vec_dot(body->velocity, body->velocity) +
                        0.25f * body->reach * body->reach * vec_dot(body->spin, body->spin));
    float fall = sqrtf(vec_dot(model->gravity_kick, model->gravity_kick));
    if (speed > (body->half.w > 0 ? BODY_RESISTANCE : BODY_STICKING) * fall) {
        body->velocity = vec_scale(body->velocity, 1 - BODY_RESISTANCE * fall / speed);
        body->spin = vec_scale(body->spin, 1 - BODY_RESISTANCE * fall / speed);
    } else {
        body->now = body->before;
        body->velocity = body->spin = vec_make(0, 0, 0, 0);
    }
}

SIM_INLINE pbf_pose solid_pose_on_its_way(const pbf_solid *solid, float share) {
    vec from = solid->from.rotation, to = solid->to.rotation;
    pbf_pose pose = {
        vec_madd(solid->from.position, share, vec_sub(solid->to.position, solid->from.position)),
        quaternion_mix(from, 1 - share, to,
                       vec_dot(from, to) + from.w * to.w < 0 ? -share : share)};
    return share < 1 ? pose : solid->to;
}

SIM_INLINE void pbf_advance_solids(const pbf_model *model, pbf_solid *solids, uint32_t substep) {
    pbf_solid *end = solids + model->solid_count;
    for (pbf_solid *solid = solids; solid < end; solid++) {
        solid->before = solid->now;
        solid->seal = 0;
        if (!solid->sums[PBF_CRUSH])
            solid->shrink = sim_at_least(solid->shrink - 0.5f * model->escape, 0);
        solid->sums[PBF_CRUSH] = 0;
        if (solid_is_free(solid))
            body_predict(model, solid);
        else
            solid->now =
                solid_pose_on_its_way(solid, (float)(substep + 1) / (float)model->substeps);
    }
    /* Going to and fro keeps the order of the contacts from turning a body. */
    for (int iteration = 0; iteration < BODY_ITERATIONS; iteration++) {
        for (pbf_solid *a = solids; a < end; a++) {
            for (pbf_solid *b = solids; b < end; b++)
                if (a != b && (solid_is_free(a) || solid_is_free(b)))
                    body_meet_solid(model, a, b, iteration % 2);
            if (solid_is_free(a))
                body_meet_tank(model, a, iteration % 2);
        }
    }
    for (pbf_solid *solid = solids; solid < end; solid++)
        if (solid_is_free(solid) && solid->spin.w > 0)
            body_take_velocity(model, solid);
}
