/* A square grid cut to a round glass of radius 1. Each node stands for the part of its cell that is
 * inside, and each spring for the part of the face between two cells. */
#include "sim/spring/solver.h"

#include <assert.h>

enum { AREA_STRIPS = 256 };

/* The length inside the circle of a segment across `at`, from middle - half to middle + half. */
static double chord(double at, double middle, double half) {
    double reach = sqrt(fmax(1 - at * at, 0));
    return fmax(fmin(middle + half, reach) - fmax(middle - half, -reach), 0);
}

static double cell_area(double x, double z, double half) {
    /* Strips run the way that the wall crosses, so its steep parts cannot fall between them. */
    double across = fmin(fabs(x), fabs(z)), along = fmax(fabs(x), fabs(z)), area = 0;
    if (hypot(across + half, along + half) <= 1)
        return 4 * half * half;
    for (int strip = 0; strip < AREA_STRIPS; strip++)
        area += chord(across + half * ((2 * strip + 1.0) / AREA_STRIPS - 1), along, half);
    return area * 2 * half / AREA_STRIPS;
}

static void place_nodes(spring_grid grid, spring_motion *memory) {
    float *area = spring_nodes(memory, grid, NODE_AREA);
    double half = 1.0 / (grid.side - 1), total = 0;
    for (uint32_t node = 0; node < grid.side * grid.side; node++) {
        uint32_t column = node % grid.side, row = node / grid.side,
                 slot = spring_slot(grid, column, row);
        double x = (2.0 * column - (grid.side - 1)) * half,
               z = (2.0 * row - (grid.side - 1)) * half;
        spring_nodes(memory, grid, NODE_X)[slot] = (float)x;
        spring_nodes(memory, grid, NODE_Z)[slot] = (float)z;
        total += area[slot] = (float)cell_area(x, z, half);
    }
    for (uint32_t slot = 0; slot < 2 * grid.half; slot++)
        area[slot] = (float)(area[slot] / total);
}

static double mode_shape(spring_grid grid, const spring_motion *memory, uint32_t slot) {
    double x = spring_nodes(memory, grid, NODE_X)[slot];
    double r = hypot(x, spring_nodes(memory, grid, NODE_Z)[slot]);
    return r > 0 ? j1(SPRING_FIRST_MODE * r) * x / r : 0;
}

/* Joins node a to b, which is east or south of it. Returns the spring's energy in the first mode.
 */
static double join(spring_grid grid, spring_motion *memory, uint32_t a, uint32_t b,
                   bool southward) {
    const float *area = spring_nodes(memory, grid, NODE_AREA);
    const float *along = spring_nodes(memory, grid, southward ? NODE_Z : NODE_X);
    const float *across = spring_nodes(memory, grid, southward ? NODE_X : NODE_Z);
    if (area[a] == 0 || area[b] == 0)
        return 0;
    double half = 1.0 / (grid.side - 1);
    float strength = (float)(chord((along[a] + along[b]) / 2, across[a], half) / (2 * half));
    spring_nodes(memory, grid, southward ? NODE_SOUTH : NODE_EAST)[a] = strength;
    spring_nodes(memory, grid, southward ? NODE_NORTH : NODE_WEST)[b] = strength;
    return strength * pow(mode_shape(grid, memory, a) - mode_shape(grid, memory, b), 2);
}

/* The eigenvalue is the Rayleigh quotient of the true mode, J1(k r) cos(angle), on this grid.
 * Tuning the springs by it takes the grid's own error out of the period. */
double spring_lay_out(spring_grid grid, spring_motion *memory) {
    assert(grid.side >= 2);
    place_nodes(grid, memory);
    double energy = 0, mass = 0;
    for (uint32_t node = 0; node < grid.side * grid.side; node++) {
        uint32_t column = node % grid.side, row = node / grid.side,
                 slot = spring_slot(grid, column, row);
        mass +=
            spring_nodes(memory, grid, NODE_AREA)[slot] * pow(mode_shape(grid, memory, slot), 2);
        if (column + 1 < grid.side)
            energy += join(grid, memory, slot, spring_slot(grid, column + 1, row), false);
        if (row + 1 < grid.side)
            energy += join(grid, memory, slot, spring_slot(grid, column, row + 1), true);
    }
    return energy / mass;
}
