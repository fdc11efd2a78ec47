#include "kinds/solid.h"

#include <math.h>

static double rotation_length(const solid_params *solid) {
    const double *q = solid->rotation;
    return hypot(hypot(q[0], q[1]), hypot(q[2], q[3]));
}

bool solid_check(const solid_params *solid, const char *path, failure *why) {
    bool round = solid->shape == SOLID_SPHERE || solid->shape == SOLID_CAPSULE;
    if (round && solid->radius == 0)
        return FAIL(why, FAILURE_INVALID, "%sradius is missing; a %s needs one", path,
                    solid->shape == SOLID_SPHERE ? "sphere" : "capsule");
    if (solid->shape == SOLID_BOX && solid->size[0] == 0)
        return FAIL(why, FAILURE_INVALID, "%ssize is missing; a box needs one", path);
    return rotation_length(solid) > 1e-6 ||
           FAIL(why, FAILURE_INVALID,
                "%srotation has no length; it is a quaternion, and [0, 0, 0, 1] turns nothing",
                path);
}

void solid_unit_rotation(const solid_params *solid, float rotation[4]) {
    for (int i = 0; i < 4; i++)
        rotation[i] = (float)(solid->rotation[i] / rotation_length(solid));
}

void solid_write_row(const solid_params *solid, float row[SOLID_COLUMNS]) {
    for (int axis = 0; axis < 3; axis++) {
        row[axis] = (float)solid->position[axis];
        row[8 + axis] = (float)(solid->shape == SOLID_BOX ? solid->size[axis] / 2 : solid->radius);
    }
    if (solid->shape == SOLID_CAPSULE)
        row[9] = (float)(solid->length / 2);
    row[3] = (float)solid->shape;
    solid_unit_rotation(solid, row + 4);
    row[11] = 0;
}
