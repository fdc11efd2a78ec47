/* The session layer, where the network cannot reach: states that break, a kind's own ops, and
 * allocation. The test plays the network thread. */
#include "scenes.h"
#include "session/registry.h"
#include "unit.h"

#include <assert.h>
#include <semaphore.h>

/* The linker sends the project's own calls here. */
static atomic_size_t allocations;
// NOLINTBEGIN(bugprone-reserved-identifier)
#define COUNTED(name, parameters, arguments)                                                       \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters;                                                                \
    void *__wrap_##name parameters {                                                               \
        allocations++;                                                                             \
        return __real_##name arguments;                                                            \
    }
COUNTED(malloc, (size_t size), (size))
COUNTED(calloc, (size_t count, size_t size), (count, size))
COUNTED(realloc, (void *old, size_t size), (old, size))
// NOLINTEND(bugprone-reserved-identifier)

/* pbf with one op more, as a second kind. */
static kind_table spoiling_kind;
static sim_solver spoiling_solver;

static bool spoil(sim_context *context, sim_state *state, const kind_op *op, const void *arguments,
                  failure *why) {
    (void)op, (void)arguments, (void)why;
    scene_poison(context, state);
    return true;
}

static registry *all;
static sem_t woken;
static list inbox;
static char events[256];
static size_t frames;

static void wake(void *data) {
    sem_post(data);
}

/* Handles one notice. Returns it if it is a request, which the caller then owns. */
static request *take_notice(void) {
    while (!inbox.count) {
        assert_int_equal(sem_wait(&woken), 0);
        list taken = outbox_take_all(&all->outbox);
        list_splice(&inbox, &taken);
    }
    notice *item = CONTAINER_OF(list_take(&inbox), notice, link);
    if (item->type == NOTICE_DONE)
        return (request *)item;
    if (item->type == NOTICE_EVENT) {
        text_append(events, sizeof events, "%s:%s ", item->session->name,
                    ((session_event *)item)->name);
        session_event_destroy((session_event *)item);
    } else {
        frames++;
        packet_arrived((packet *)item);
        packet_release((packet *)item);
    }
    return NULL;
}

/* Returns the failure's message, or "" if the request succeeded. */
static const char *await(request *asked) {
    static failure why;
    assert(asked);
    while (take_notice() != asked)
        continue;
    why = asked->ok ? (failure){0} : asked->why;
    request_destroy(asked);
    return why.message;
}

static const char *command(session *target, const char *text) {
    request *asked = request_create(REQUEST_COMMAND, 0);
    json_t *message = json_loads(text, 0, NULL);
    failure why;
    must(wire_read_command(target->definition.kind, message, &asked->command, &why), &why);
    json_decref(message);
    scheduler_submit(all->scheduler, target, asked);
    return await(asked);
}

static session *open_session(const char *name, const sim_solver *solver, bool paused) {
    pbf_params params = scene_water(SIZE(0.3, 0.3, 0.2), SIZE(0.15, 0.2, 0.2), 0.05);
    params.substeps = 1;
    wire_definition definition = {solver->kind, must_allocate(sizeof params), paused};
    memcpy(definition.params, &params, sizeof params);
    failure why;
    session *added = registry_add(all, name, &definition, solver, &why);
    must(added, &why);
    request *opening = request_create(REQUEST_OPEN, 0);
    scheduler_submit(all->scheduler, added, opening);
    assert_string_equal(await(opening), "");
    return added;
}

static int set_up(void **fixture) {
    (void)fixture;
    static const kind_op OPS[] = {{"spoil", "makes the state NaN", {0}}};
    spoiling_kind = PBF_KIND;
    spoiling_kind.ops = OPS;
    spoiling_kind.op_count = COUNT_OF(OPS);
    spoiling_solver = PBF_SOLVER;
    spoiling_solver.kind = &spoiling_kind;
    spoiling_solver.apply = spoil;
    events[0] = 0;
    failure why;
    registry_def def = {{sim_best_cpu_path(), 2, false, false},
                        {.sessions = 8, .particles = 10000, .memory = 1 << 30, .waiting = 64},
                        wake,
                        &woken};
    all = sem_init(&woken, 0, 0) == 0 ? registry_create(&def, &why) : NULL;
    return !all;
}

static int tear_down(void **fixture) {
    (void)fixture;
    while (all->count) {
        session *target = all->sessions[0];
        await(registry_remove(all, target, true));
        registry_forget(all, target);
    }
    registry_destroy(all);
    return sem_destroy(&woken);
}

TEST(a_state_that_is_not_finite_pauses_its_own_session) {
    session *sound = open_session("sound", &PBF_SOLVER, false);
    session *broken = open_session("broken", &spoiling_solver, false);
    broken->watched = sound->watched = 1U << TIER_60;
    assert_string_equal(command(broken, "{\"op\": \"spoil\"}"), "");
    while (!strstr(events, "paused"))
        take_notice();
    assert_string_equal(events, "broken:failed broken:paused ");
    for (int64_t end = sound->tick + 3; sound->tick < end;)
        take_notice();
    assert_contains(command(broken, "{\"op\": \"resume\"}"), "reset");
    assert_contains(command(broken, "{\"op\": \"step\"}"), "reset");
    assert_string_equal(command(broken, "{\"op\": \"reset\"}"), "");
    assert_string_equal(command(broken, "{\"op\": \"step\", \"ticks\": 5}"), "");
}

TEST(a_step_ends_with_an_error_at_the_tick_that_broke) {
    session *broken = open_session("broken", &spoiling_solver, true);
    assert_string_equal(command(broken, "{\"op\": \"spoil\", \"at\": 4}"), "");
    assert_contains(command(broken, "{\"op\": \"step\", \"ticks\": 100}"), "finite");
    assert_int_equal(broken->tick, 5);
}

TEST(steady_ticks_allocate_nothing_and_unwatched_ones_make_no_frames) {
    session *target = open_session("a", &PBF_SOLVER, true);
    frames = 0;
    assert_string_equal(command(target, "{\"op\": \"step\", \"ticks\": 10}"), "");
    assert_string_equal(command(target, "{\"op\": \"cancel\"}"), "");
    assert_int_equal(frames, 0);
    target->watched = 1U << TIER_60;
    size_t before = allocations;
    assert_string_equal(command(target, "{\"op\": \"step\", \"ticks\": 1000}"), "");
    /* The command, the encoder's past, and the few packets that can be in transit at once. */
    assert_in_range(allocations - before, 1, 40);
    while (frames < 1000)
        take_notice();
}

#define WITH_REGISTRY(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
RUN_TESTS(WITH_REGISTRY(a_state_that_is_not_finite_pauses_its_own_session),
          WITH_REGISTRY(a_step_ends_with_an_error_at_the_tick_that_broke),
          WITH_REGISTRY(steady_ticks_allocate_nothing_and_unwatched_ones_make_no_frames))
