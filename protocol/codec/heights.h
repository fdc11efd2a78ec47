/* Maps of heights, in tiles. A tile is held as it was, or forecast from the last frames and then
 * corrected until every cell is within HEIGHT_SLACK. */
#pragma once

#include "codec/coder.h"
#include "codec/sample.h"

enum { TILE = 16, TILE_CELLS = TILE * TILE, HEIGHTS_MOST_SIDE = 2048 };

/* The stencil has a weight for each set of cells that mirrors and turns make alike, in each of the
 * past frames. */
#ifndef R0
#define R0 4
#define R1 4
#define R2 2
#define PAST 3
#endif
enum { HEIGHTS_PAST = PAST, STENCIL_REACH = R0, STENCIL_SHIFT = 14 };
static const int STENCIL_RADII[3] = {R0, R1, R2};
enum {
    STENCIL_WEIGHTS =
        (R0 + 1) * (R0 + 2) / 2 + (R1 + 1) * (R1 + 2) / 2 + (PAST > 2) * (R2 + 1) * (R2 + 2) / 2
};

typedef enum { TILE_HELD, TILE_FROM_LAST, TILE_FROM_STENCIL, TILE_FORECASTS } tile_forecast;

/* What a tile's numbers are: cosines' sizes, or steps for each cell, plain or against a slope. */
typedef enum { TILE_COSINES, TILE_STEPS, TILE_SLOPED_STEPS } tile_basis;

#ifndef CS
#define CS 7
#define FS 5
#endif
enum { COSINE_STEP = CS, CELL_STEP = 2 * HEIGHT_SLACK + 1, FIX_STEP = FS };

/* All that a frame says of a tile. */
typedef struct {
    tile_forecast forecast;
    tile_basis basis;
    uint32_t diagonals; /* the numbers beyond these are zero */
    uint32_t numbers[TILE_CELLS];
    uint32_t fix_count, fixes[TILE_CELLS];
    uint8_t fix_places[TILE_CELLS]; /* rising */
} tile_plan;

enum { NUMBER_LEVELS = 16, NUMBER_BANDS = 6 };

typedef struct {
    chance band_changes[2], changes[8], uses_stencil[4], bases[4], new_stencil;
    number_model weights, diagonals[2][4], fix_counts[3], fix_gaps[4], fixes[2];
    number_model numbers[NUMBER_BANDS][NUMBER_LEVELS];
} height_models;

/* Start from zeros. Arithmetic on heights wraps, so it cannot overflow. */
typedef struct {
    size_t planes, rows, columns;
    size_t across, down;       /* tiles */
    size_t stride, plane_size; /* with a mirrored border for the stencil */
    /* The frame being made, and then those before it. All point at the first cell. */
    uint32_t *frames[HEIGHTS_PAST + 1];
    uint32_t *forecasts; /* of each tile, in the last frame */
    uint8_t *held_for;   /* frames, up to HEIGHTS_PAST: past that, all its copies are equal */
    uint32_t weights[STENCIL_WEIGHTS];
    height_models *models;
    void *memory;
} height_track;

/* Maps at rest at `values`, or at zero for NULL. False if there is no memory. */
bool heights_start(height_track *track, sample_shape shape, const uint32_t *values);

/* All that a decoder needs to follow from here. */
void heights_code_state(frame_coder *coder, height_track *track);

void heights_free(height_track *track);

typedef struct {
    size_t plane, x, z;   /* the last two in cells */
    size_t width, height; /* within the map */
    size_t number, at;    /* its index among tiles, and that of its first cell in a frame */
} tile_place;

tile_place heights_place(const height_track *track, size_t number);

/* The encoder's part in an update. */
typedef struct {
    const uint8_t *changed;  /* a flag for each tile */
    const uint32_t *weights; /* a new stencil, or NULL */
    /* Plans a changed tile, and gives its cells as heights_forecast and heights_correct would. */
    void (*plan)(const void *data, tile_place place, tile_plan *plan, uint32_t cells[TILE_CELLS]);
    const void *data;
} height_choices;

/* One frame. `choices` is NULL when reading. */
void heights_code_update(frame_coder *coder, height_track *track, const height_choices *choices);

/* tiles.c */
void heights_forecast(const height_track *track, tile_place place, tile_forecast forecast,
                      uint32_t cells[TILE_CELLS]);
/* Adds what the plan's numbers say, and raises to zero; the fixes come after. */
void heights_correct(const tile_plan *plan, uint32_t cells[TILE_CELLS]);
void heights_fix(const tile_plan *plan, uint32_t cells[TILE_CELLS]);

/* Row k is cosine k, times 4096. */
extern const int32_t TILE_COSINE_TABLE[TILE][TILE];

/* What a sloped step is taken against. */
static inline uint32_t tile_slope_guess(const uint32_t *at, size_t x, size_t z) {
    return (x ? at[-1] : 0) + (z ? at[-TILE] : 0) - (x && z ? at[-TILE - 1] : 0);
}
