#include "kinds/heightmap.h"

#include <math.h>

/* In cell widths. Normals derived from heights this close are within half a degree rms. */
static const double DEFAULT_PRECISION = 0.015;

bool heightmap_complete(const kind_table *kind, heightmap_params *params, kind_given given,
                        int cells, double tallest, failure *why) {
    double longer = fmax(params->size[0], params->size[1]);
    for (int axis = 0; axis < 2 && !kind_was_given(&kind->params, given, "grid"); axis++)
        params->grid[axis] = fmax(round(cells * params->size[axis] / longer), 1);
    double cell = fmin(heightmap_cell(params, 0), heightmap_cell(params, 1));
    if (!kind_was_given(&kind->params, given, "precision"))
        params->common.precision =
            fmin(fmax(DEFAULT_PRECISION * cell, kind_finest_precision(tallest)), 1);
    return kind_check_precision(&params->common, tallest, why);
}

bool heightmap_check_circle(const heightmap_params *params, const char *what,
                            const double center[2], double radius, failure *why) {
    double outside[2];
    for (int axis = 0; axis < 2; axis++)
        outside[axis] = fmax(fmax(-center[axis], center[axis] - params->size[axis]), 0);
    return hypot(outside[0], outside[1]) < radius ||
           FAIL(why, FAILURE_INVALID,
                "%s is [%g, %g], so a radius of %g misses the map, which runs from [0, 0] to "
                "[%g, %g]",
                what, center[0], center[1], radius, params->size[0], params->size[1]);
}
