/* decantd: reads the flags, chooses a back end, and serves. */
#include "base/flags.h"
#include "log.h"
#include "net/loop.h"
#include "sim/cpu/pool.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <uv.h>

#define PROGRAM "decantd"

/* Of the machine's memory, or of what is free on the GPU, unless --max-memory is given. */
static const double HOST_MEMORY_SHARE = 0.5, DEVICE_MEMORY_SHARE = 0.8;

/* lws keeps a table as long as this limit, so it is not raised without bound. */
enum { MOST_OPEN_FILES = 1 << 16 };

typedef struct {
    const char *listen, *backend, *threads, *demo, *sessions, *particles, *memory;
    const char *no_avx2, *no_graphs, *stall;
} flag_values;

static void print_more_help(void) {
    puts("\nEach flag is also an environment variable: DECANT_LISTEN, DECANT_MAX_MEMORY, ...");
}

/* Leaves `value` alone if the flag was not given. */
static bool read_count(const char *name, const char *text, int64_t most, int64_t *value) {
    if (!text || text_to_integer(text, 1, most, value))
        return true;
    flags_misuse(PROGRAM, "--%s is \"%s\"; it must be a whole number from 1 to %" PRId64, name,
                 text, most);
    return false;
}

static int read_flags(int count, char **words, flag_values *given, loop_def *def) {
    *given = (flag_values){.listen = ADDRESS_DEFAULT, .backend = "auto"};
    const flag flags[] = {
        {"listen", "HOST:PORT", "default " ADDRESS_DEFAULT "; port 0 picks a free one",
         &given->listen},
        {"backend", "auto|cuda|cpu", "default auto: CUDA if a GPU works", &given->backend},
        {"threads", "N", "solver threads; default one for each core", &given->threads},
        {"demo", NULL, "start with a few sessions that suit this machine", &given->demo},
        {"max-sessions", "N", "default 4096", &given->sessions},
        {"max-particles", "N", "in one session; default 4000000", &given->particles},
        {"max-memory", "MB", "for all sessions; default half the RAM, 80% of a GPU",
         &given->memory},
        {"stall-seconds", "S", "until a viewer that takes no frames is closed; default 30",
         &given->stall},
        {"no-avx2", NULL, "use the portable CPU code", &given->no_avx2},
        {"no-cuda-graphs", NULL, "launch kernels one by one", &given->no_graphs},
    };
    flags_program program = {PROGRAM,
                             "Usage: decantd [FLAG]...\n\nHosts live liquid simulations "
                             "and streams them to viewers.",
                             print_more_help,
                             "DECANT_",
                             flags,
                             COUNT_OF(flags)};
    int status = flags_parse(&program, &count, words);
    if (status != FLAGS_GO_ON)
        return status;
    if (count)
        return flags_misuse(PROGRAM, "\"%s\" is not a flag", words[0]);
    if (!address_parse(given->listen, strlen(given->listen), &def->listen) ||
        def->listen.port == ADDRESS_NO_PORT)
        return flags_misuse(PROGRAM,
                            "--listen is \"%s\"; it must be HOST:PORT, such as " ADDRESS_DEFAULT
                            " or [::1]:7450",
                            given->listen);
    if (strcmp(given->backend, "auto") != 0 && strcmp(given->backend, "cuda") != 0 &&
        strcmp(given->backend, "cpu") != 0)
        return flags_misuse(PROGRAM, "--backend is \"%s\"; it must be auto, cuda or cpu",
                            given->backend);
    int64_t threads = cpu_count(), megabytes = 0, stall = 30;
    def->limits = (registry_limits){.sessions = 4096, .particles = 4000000};
    if (!read_count("threads", given->threads, 1024, &threads) ||
        !read_count("max-sessions", given->sessions, 1 << 20, &def->limits.sessions) ||
        !read_count("max-particles", given->particles, 1 << 24, &def->limits.particles) ||
        !read_count("stall-seconds", given->stall, 1 << 20, &stall) ||
        !read_count("max-memory", given->memory, 1 << 30, &megabytes))
        return EXIT_USAGE;
    def->limits.memory = megabytes << 20;
    def->service.stall_seconds = (double)stall;
    def->demo = given->demo != NULL;
    def->backend = (sim_context_def){.path = given->no_avx2 ? SIM_PORTABLE : sim_best_cpu_path(),
                                     .threads = (int)threads,
                                     .no_graphs = given->no_graphs != NULL};
    return FLAGS_GO_ON;
}

static bool choose_backend(const char *wanted, loop_def *def, sim_device *device, failure *why) {
    uint64_t ram = uv_get_total_memory(), allowed = uv_get_constrained_memory();
    double memory = HOST_MEMORY_SHARE * (double)(allowed && allowed < ram ? allowed : ram);
    if (strcmp(wanted, "cpu") != 0) {
        sim_context_def cuda = def->backend;
        cuda.path = SIM_CUDA;
        if (sim_find_device(device, why) && sim_self_test(&cuda, why)) {
            def->backend = cuda;
            def->device = device->name;
            memory = DEVICE_MEMORY_SHARE * device->free_bytes;
            log_line(LEVEL_INFO, "using %s", device->name);
        } else if (!strcmp(wanted, "cuda")) {
            return FAIL(why, FAILURE_UNAVAILABLE, "cannot use CUDA: %s", why->message);
        } else {
            log_line(LEVEL_INFO, "using the CPU, since CUDA cannot be used: %s", why->message);
        }
    }
    if (!def->limits.memory)
        def->limits.memory = (int64_t)memory;
    return true;
}

/* The usual soft limit of 1,024 files would cap the viewers. */
static void raise_file_limit(void) {
    struct rlimit limit;
    bool ok = getrlimit(RLIMIT_NOFILE, &limit) == 0;
    if (ok) {
        limit.rlim_cur = limit.rlim_max < MOST_OPEN_FILES ? limit.rlim_max : MOST_OPEN_FILES;
        ok = setrlimit(RLIMIT_NOFILE, &limit) == 0;
    }
    if (!ok)
        log_line(LEVEL_WARNING, "cannot raise the limit on open files: %s", strerror(errno));
}

int main(int count, char **words) {
    flag_values given;
    loop_def def = {0};
    int status = read_flags(count, words, &given, &def);
    if (status != FLAGS_GO_ON)
        return status;
    signal(SIGPIPE, SIG_IGN);
    raise_file_limit();
    json_object_seed(0); /* before there are threads to race for it */
    sim_device device;
    failure why;
    if (choose_backend(given.backend, &def, &device, &why) && loop_run(&def, &why))
        return EXIT_SUCCESS;
    log_line(LEVEL_ERROR, "%s", why.message);
    return EXIT_FAILURE;
}
