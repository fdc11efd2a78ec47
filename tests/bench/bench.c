/* Times the solver on every code path that this machine has, and prints Markdown tables.
 * Usage: decant-bench [--quick]. docs/performance.md gives the method. */
#include "base/clock.h"
#include "base/flags.h"
#include "codec/decant_decoder.h"
#include "codec/encoder.h"
#include "scenes.h"
#include "sim/cpu/pool.h"

#include <stdio.h>
#include <stdlib.h>

/* The columns take turns and each keeps its best round, so that a noisy machine favours none. */
enum { MOST_COLUMNS = 5, MOST_SESSIONS = 256, ROUNDS = 5, WARM_TICKS = 20 };
static double round_seconds = 0.25;

typedef struct {
    char name[32];
    sim_context *context;
} column;

static column columns[MOST_COLUMNS];
static size_t column_count;

static void add_column(sim_path path, int threads) {
    column *added = &columns[column_count++];
    snprintf(added->name, sizeof added->name, path == SIM_CUDA ? "%s" : "%s x%d",
             sim_path_name(path), threads);
    added->context = scene_context(path, threads);
}

static void print_head(const char *title, const char *first) {
    printf("\n%s\n\n| %s |", title, first);
    for (size_t c = 0; c < column_count; c++)
        printf(" %s |", columns[c].name);
    printf("\n| --- |");
    for (size_t c = 0; c < column_count; c++)
        printf(" ---: |");
    putchar('\n');
}

/* A dam break of 10,000 particles at a spacing of 0.04. Substeps keep pace with finer spacings. */
static pbf_params dam_break(double spacing) {
    pbf_params params = scene_water(SIZE(2, 1.2, 1), SIZE(0.8, 0.8, 1), spacing);
    params.substeps = llround(fmax(0.08 / spacing, 1));
    params.viscosity = 0.05;
    return params;
}

/* Every column's copies of one flowing state. */
typedef struct {
    sim_state *states[MOST_COLUMNS][MOST_SESSIONS];
    size_t sessions;
    double particles, substeps;
} workload;

static void copy_array(sim_context *from_context, const pbf_state *from, sim_context *to_context,
                       const pbf_state *to, bool velocity) {
    size_t size = from->model.count * sizeof(vec);
    void *values = must_allocate(size);
    failure why;
    must(sim_copy(from_context, values, velocity ? from->arrays.velocity : from->arrays.position,
                  size, &why) &&
             sim_copy(to_context, velocity ? to->arrays.velocity : to->arrays.position, values,
                      size, &why),
         &why);
    free(values);
}

static void start_workload(workload *load, const pbf_params *params, size_t sessions) {
    sim_context *fastest = columns[column_count - 1].context;
    sim_state *flowing = scene_create(fastest, params);
    scene_step(fastest, flowing, WARM_TICKS);
    load->sessions = sessions;
    load->particles = (double)sessions * ((pbf_state *)flowing)->model.count;
    load->substeps = (double)params->substeps;
    for (size_t c = 0; c < column_count; c++) {
        for (size_t k = 0; k < sessions; k++) {
            sim_state *state = load->states[c][k] = scene_create(columns[c].context, params);
            for (int velocity = 0; velocity < 2; velocity++)
                copy_array(fastest, (pbf_state *)flowing, columns[c].context, (pbf_state *)state,
                           velocity);
        }
    }
    sim_destroy(fastest, flowing);
}

static void end_workload(workload *load) {
    for (size_t c = 0; c < column_count; c++)
        for (size_t k = 0; k < load->sessions; k++)
            sim_destroy(columns[c].context, load->states[c][k]);
}

/* One stage, or for PBF_STAGE_COUNT a tick. Returns the particle-steps done. */
static double run_once(const workload *load, size_t c, pbf_stage stage) {
    sim_state *const *states = load->states[c];
    const pbf_backend *backend = ((const pbf_state *)states[0])->backend;
    failure why;
    bool whole = stage == PBF_STAGE_COUNT;
    must(whole ? sim_step(columns[c].context, states, load->sessions, &why)
               : backend->run_stage(columns[c].context, states, load->sessions, stage, &why),
         &why);
    return load->particles * (whole ? load->substeps : 1);
}

static void print_row(const char *name, const workload *load, pbf_stage stage) {
    double best[MOST_COLUMNS] = {0}, spent[MOST_COLUMNS] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t c = 0; c < column_count; c++) {
            if (spent[c] > 3 * ROUNDS * round_seconds)
                continue;
            double start = clock_seconds(), steps = 0, seconds = 0;
            while (seconds < round_seconds) {
                steps += run_once(load, c, stage);
                seconds = clock_seconds() - start;
            }
            best[c] = fmax(best[c], steps / seconds);
            spent[c] += seconds;
        }
    }
    printf("| %s |", name);
    for (size_t c = 0; c < column_count; c++)
        printf(" %.*f |", best[c] < 1e7 ? 2 : 1, best[c] / 1e6);
    putchar('\n');
    fflush(stdout);
}

static void time_stages(workload *load, double spacing) {
    pbf_params params = dam_break(spacing);
    params.vorticity = params.cohesion = 0.1;
    start_workload(load, &params, 1);
    char title[128];
    snprintf(title, sizeof title,
             "By stage: million particles a second, for %.0f with vorticity and cohesion",
             load->particles);
    print_head(title, "stage");
    for (pbf_stage stage = 0; stage < PBF_STAGE_COUNT; stage++)
        print_row(PBF_STAGE_NAMES[stage], load, stage);
    end_workload(load);
}

static void time_ticks(workload *load, double spacing, size_t sessions) {
    pbf_params params = dam_break(spacing);
    start_workload(load, &params, sessions);
    char name[64];
    snprintf(name, sizeof name, "%zu x %.0f", sessions, load->particles / (double)sessions);
    print_row(name, load, PBF_STAGE_COUNT);
    end_workload(load);
}

static void time_stream(void) {
    enum { TICKS = 120 };
    sim_context *context = columns[column_count - 1].context;
    pbf_params params = dam_break(0.04);
    sim_state *state = scene_create(context, &params);
    decant_decoder *decoder = decant_decoder_create();
    frame_encoder encoder = {0};
    buffer frame = {0};
    double encoding = 0, decoding = 0, bits = 0;
    for (int tick = 0; tick < TICKS; tick++) {
        failure why = {.message = "a frame did not survive"};
        must(decoder && sim_step(context, &state, 1, &why) && sim_sample(context, &state, 1, &why),
             &why);
        buffer_clear(&frame);
        bool key = false;
        double start = clock_seconds();
        must(frame_encode(&encoder, "pbf", &state->sample, &frame, &key), &why);
        double middle = clock_seconds();
        must(decant_decode(decoder, frame.data, frame.size) == DECANT_DECODED, &why);
        decoding += clock_seconds() - middle;
        encoding += middle - start;
        bits += 8.0 * (double)frame.size;
    }
    double particles = (double)TICKS * ((pbf_state *)state)->model.count;
    printf("\nStream: %.2f bits a particle; one thread encodes %.0f and decodes %.0f million a "
           "second\n",
           bits / particles, particles / encoding / 1e6, particles / decoding / 1e6);
    buffer_free(&frame);
    frame_encoder_free(&encoder);
    decant_decoder_destroy(decoder);
    sim_destroy(context, state);
}

int main(int count, char **words) {
    const char *quick = NULL;
    const flag flags[] = {
        {"quick", NULL, "small scenes and short rounds, to see that it runs", &quick}};
    flags_program program = {"decant-bench", "Usage: decant-bench [--quick]", NULL, NULL, flags, 1};
    int status = flags_parse(&program, &count, words);
    if (status != FLAGS_GO_ON)
        return status;
    round_seconds = quick ? 0.002 : round_seconds;
    sim_path best = sim_best_cpu_path();
    add_column(SIM_PORTABLE, 1);
    if (best != SIM_PORTABLE)
        add_column(best, 1);
    add_column(best, 2);
    if (cpu_count() > 2)
        add_column(best, cpu_count());
    sim_device device;
    failure why;
    bool has_gpu = sim_find_device(&device, &why);
    printf("%d processors. CUDA: %s\n", cpu_count(), has_gpu ? device.name : why.message);
    if (has_gpu)
        add_column(SIM_CUDA, 1);

    static workload load;
    /* A GPU needs a large session for a stage to outweigh its launch. */
    time_stages(&load, quick ? 0.1 : has_gpu ? 0.01 : 0.04);
    print_head("Whole ticks: million particle-steps a second", "sessions x particles");
    for (int halvings = 0; halvings < (quick ? 1 : 3); halvings++)
        time_ticks(&load, 0.04 / (1 << halvings), 1);
    for (size_t sessions = 1; sessions <= (quick ? 4 : MOST_SESSIONS); sessions *= 4)
        time_ticks(&load, has_gpu ? 0.04 : 0.08, sessions);
    time_stream();
    for (size_t c = 0; c < column_count; c++)
        sim_context_destroy(columns[c].context);
    return EXIT_SUCCESS;
}
