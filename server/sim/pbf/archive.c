/* Particles in a snapshot. They keep the solver's order, on which its sums depend. */
#include "sim/pbf/solver.h"

#include <stdlib.h>

/* Each is in the tank, and each number is there once. */
static void check_positions(sim_archive *archive, const pbf_model *model, const vec *position) {
    bool *seen = calloc((size_t)model->count + 1, sizeof *seen), sound = true;
    archive_note(archive, seen || failure_no_memory(&archive->why));
    for (const vec *p = position; seen && sound && p < position + model->count; p++) {
        sound = p->x <= model->size.x && p->y <= model->size.y && p->z <= model->size.z &&
                p->w < (float)model->count && !seen[(size_t)p->w];
        if (sound)
            seen[(size_t)p->w] = true;
    }
    archive_expect(archive, "position", sound);
    free(seen);
}

static void archive_array(sim_context *context, sim_archive *archive, const pbf_state *state,
                          vec *array) {
    bool is_position = array == state->arrays.position;
    size_t count = state->model.count, size = count * sizeof(vec);
    if (archive->failed)
        return;
    vec *values = malloc(size + 1);
    archive_note(archive, values || failure_no_memory(&archive->why));
    if (values && archive->out)
        archive_note(archive, sim_copy(context, values, array, size, &archive->why));
    if (values)
        archive_floats(archive, is_position ? "position" : "velocity", &values->x, 4 * count,
                       is_position ? 0 : -ARCHIVE_HUGE, ARCHIVE_HUGE);
    if (values && is_position && archive_reads(archive))
        check_positions(archive, &state->model, values);
    if (archive_reads(archive))
        archive_note(archive, sim_copy(context, array, values, size, &archive->why));
    free(values);
}

void pbf_archive(sim_context *context, sim_state *base, sim_archive *archive) {
    const pbf_state *state = (const pbf_state *)base;
    archive_array(context, archive, state, state->arrays.position);
    archive_array(context, archive, state, state->arrays.velocity);
}
