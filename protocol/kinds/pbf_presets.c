#include "kinds/pbf.h"

#include <math.h>

enum { CUP_SIDES = 28 };

/* Radius and height in metres: up the outside, over the rim and down the inside. */
static const double CUP[][2] = {{0.12, 0},      {0.17, 0.045}, {0.21, 0.14},   {0.23, 0.32},
                                {0.223, 0.328}, {0.216, 0.32}, {0.196, 0.145}, {0.157, 0.055},
                                {0.11, 0.016},  {0, 0.012}};

static void write_cup(char *text, size_t capacity) {
    text_append(text, capacity, "\"shape\": \"mesh\", \"vertices\": [");
    for (size_t k = 0; k < COUNT_OF(CUP) * CUP_SIDES; k++) {
        const double *ring = CUP[k / CUP_SIDES];
        double angle = 2 * M_PI * (double)(k % CUP_SIDES) / CUP_SIDES;
        /* Whole numbers, which no locale changes. */
        text_append(text, capacity, "%s%lde-4,%lde-4,%lde-4", k ? "," : "",
                    lrint(1e4 * ring[0] * cos(angle)), lrint(1e4 * ring[1]),
                    lrint(1e4 * ring[0] * sin(angle)));
    }
    text_append(text, capacity, "], \"triangles\": [");
    for (size_t a = 0; a < (COUNT_OF(CUP) - 1) * CUP_SIDES; a++) {
        size_t b = a - a % CUP_SIDES + (a + 1) % CUP_SIDES;
        text_append(text, capacity, "%s%zu,%zu,%zu,%zu,%zu,%zu", a ? "," : "", a, b + CUP_SIDES, b,
                    a, a + CUP_SIDES, b + CUP_SIDES);
    }
    text_append(text, capacity, "]");
}

// clang-format off
static void write_pour(char *text, size_t capacity) {
    text_append(text, capacity,
        "{\"size\": [0.84, 0.62, 0.6], \"spacing\": 0.02, \"substeps\": 4, \"viscosity\": 0.06, \"blocks\": [],"
        "\"emitters\": [{\"name\": \"tap\", \"position\": [0.24, 0.54, 0.3], \"velocity\": [0.2, -1.2, 0],"
        "\"radius\": 0.036}],"
        "\"drains\": [{\"name\": \"drain\", \"min\": [0.66, 0, 0.06], \"max\": [0.79, 0.01, 0.54]}],"
        "\"colliders\": [{\"name\": \"ball\", \"shape\": \"sphere\", \"radius\": 0.065,"
        "\"position\": [0.4, 0.12, 0.3], \"density\": 400},"
        "{\"name\": \"cup\", \"position\": [0.35, 0, 0.3], \"color\": \"#fff4d8\", ");
    write_cup(text, capacity);
    text_append(text, capacity, "}]}");
}

#define ARC(name, position, velocity) \
    "{\"name\": \"" name "\", \"position\": [" position "], \"velocity\": [" velocity "], \"radius\": 0.02}"

const kind_preset PBF_PRESETS[] = {
    {"dam-break", "a column of water falls and runs along a tank",
     "{\"size\": [1.6, 1, 0.8], \"spacing\": 0.032}", .demo = {true, .knob = "spacing"}},
    {"two-dams", "columns of two colours meet in the middle",
     "{\"size\": [1.2, 0.9, 1.2], \"spacing\": 0.04, \"blocks\": ["
     "{\"min\": [0, 0, 0], \"max\": [0.48, 0.64, 0.48], \"color\": \"#2c9fd2\"},"
     "{\"min\": [0.72, 0, 0.72], \"max\": [1.2, 0.64, 1.2], \"color\": \"#f2d43c\"}]}",
     .demo = {true, .knob = "spacing"}},
    {"fountain", "five jets play in a basin, whose overflow keeps its level",
     "{\"size\": [1.2, 0.8, 1.2], \"spacing\": 0.025, \"substeps\": 4,"
     "\"blocks\": [{\"min\": [0, 0, 0], \"max\": [1.2, 0.1, 1.2]}],"
     "\"emitters\": [{\"name\": \"jet\", \"position\": [0.6, 0.25, 0.6], \"velocity\": [0.04, 3, 0],"
     "\"radius\": 0.028},"
     ARC("north", "0.6, 0.19, 0.48", "0, 2.1, -0.8") "," ARC("south", "0.6, 0.19, 0.72", "0, 2.1, 0.8") ","
     ARC("west", "0.48, 0.19, 0.6", "-0.8, 2.1, 0") "," ARC("east", "0.72, 0.19, 0.6", "0.8, 2.1, 0") "],"
     "\"drains\": [{\"name\": \"overflow\", \"min\": [0, 0.1, 0], \"max\": [1.2, 0.3, 0.05]},"
     "{\"name\": \"side overflow\", \"min\": [0, 0.1, 0], \"max\": [0.05, 0.3, 1.2]}],"
     "\"colliders\": [{\"name\": \"stone\", \"shape\": \"sphere\", \"radius\": 0.17,"
     "\"position\": [0.6, 0.04, 0.6], \"color\": \"#c9bfae\"}]}"},
    {"pour", "a tap fills a cup, and a ball floats up in it", .write_params = write_pour},
};
// clang-format on
