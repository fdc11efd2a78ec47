#include "session/store/recovery.h"

#include "base/file.h"
#include "log.h"
#include "metrics.h"
#include "session/commands.h"
#include "session/store/snapshot.h"
#include "session/turn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A session's `0.attempts` file gets a byte whenever its recovery begins, and goes when that ends.
 * A fault adds a whole strike at once. A kill cannot be seen and may be innocent, so it takes
 * three. */
#define ATTEMPTS "attempts"
enum { STRIKE_BYTES = 3 };
typedef enum { REPLAY_ALL, SNAPSHOT_ONLY, GIVE_UP } recovery_plan;

static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
static struct sigaction usual_actions[COUNT_OF(FAULTS)];
static volatile sig_atomic_t attempts_file = -1;

static void restore_actions(void) {
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++)
        sigaction(FAULTS[i], &usual_actions[i], NULL);
}

static void strike(void) {
    if (write(attempts_file, "!!!", STRIKE_BYTES) < 0)
        attempts_file = -1;
}

static void note_fault(int number) {
    strike();
    restore_actions();
    raise(number);
}

/* If the note cannot be written, the recovery goes on unguarded. */
static recovery_plan begin_attempt(const folder_path *folder) {
    struct stat status = {0};
    attempts_file = open(folder_file(folder, 0, ATTEMPTS).text,
                         O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (attempts_file < 0 || fstat(attempts_file, &status) != 0 || write(attempts_file, ".", 1) < 0)
        log_line(LEVEL_WARNING, "cannot write in %s: %s", folder->text, strerror(errno));
    return status.st_size / STRIKE_BYTES < GIVE_UP ? (recovery_plan)(status.st_size / STRIKE_BYTES)
                                                   : GIVE_UP;
}

static void end_attempt(const folder_path *folder) {
    if (attempts_file >= 0)
        close(attempts_file);
    attempts_file = -1;
    (void)unlink(folder_file(folder, 0, ATTEMPTS).text);
}

typedef struct {
    registry *all;
    turn_tools tools;
    session *session;
    bool build_differs;
} recovery;

static bool reach_tick(recovery *self, int64_t tick, failure *why) {
    session *target = self->session;
    while (target->tick < tick) {
        int64_t before = target->tick;
        if (!target->state->diverged)
            turn_tick(&self->tools, &target, 1);
        if (target->tick == before)
            return FAIL(why, FAILURE_UNAVAILABLE, "tick %lld cannot be computed again",
                        (long long)before + 1);
    }
    return true;
}

static bool replay(void *data, const char *build, const json_t *record, failure *why) {
    recovery *self = data;
    session *target = self->session;
    const char *own = keeper_build(self->all->keeper);
    if (!self->build_differs && strcmp(build, own) != 0)
        log_line(
            LEVEL_WARNING,
            "%s ran on build %s and is replayed on %s, so it comes back closely but not to the bit",
            target->name, build, own);
    self->build_differs |= strcmp(build, own) != 0;
    if (!reach_tick(self, json_integer_value(json_object_get(record, "tick")), why))
        return false;
    uint64_t client = (uint64_t)json_integer_value(json_object_get(record, "client"));
    const json_t *message = json_object_get(record, "command");
    if (json_object_get(record, "left"))
        commands_forget_client(target, client);
    if (json_object_get(record, "restarted"))
        commands_forget_websockets(target);
    wire_command command = {0};
    bool ok = !message || wire_read_command(target->definition.kind, message, &command, why);
    if (ok && message && !commands_replay(target, self->tools.context, client, &command, why))
        log_line(LEVEL_WARNING, "a %s to %s fails when it is replayed: %s", command.op->name,
                 target->name, why->message);
    wire_command_free(&command);
    return ok;
}

static bool load_snapshot(recovery *self, const folder_path *folder, int64_t generation,
                          const char *name, failure *why) {
    buffer bytes = {0};
    wire_definition definition = {0};
    bool ok =
        (generation >= 0 || FAIL(why, FAILURE_INVALID, "it has no snapshot")) &&
        (!registry_find(self->all, name, NULL) ||
         FAIL(why, FAILURE_CONFLICT, "another folder has its name")) &&
        file_read(folder_file(folder, generation, FOLDER_SNAPSHOT).text, SIZE_MAX, &bytes, why) &&
        snapshot_read_definition(&bytes, &definition, why);
    self->session =
        ok ? registry_add(self->all, name, &definition, sim_find_solver(definition.kind), why)
           : NULL;
    if (self->session) {
        self->session->kept.is_kept = false;
        ok = turn_make_state(&self->tools, self->session, &bytes, generation == 0, why);
    }
    if (self->session && !ok)
        registry_discard(self->all, self->session);
    wire_definition_free(&definition);
    buffer_free(&bytes);
    return self->session && ok;
}

/* From here on the session goes on from a new snapshot. Until one is written it takes no commands.
 */
static void start_afresh(recovery *self, const folder_path *folder) {
    keeping *kept = &self->session->kept;
    buffer bytes = {0};
    failure why;
    if (!snapshot_draft(self->session, self->tools.context, &bytes, &why) ||
        !snapshot_seal(&bytes, &why) ||
        !folder_add_snapshot(folder, kept->place.generation, &bytes, &why)) {
        log_line(LEVEL_ERROR, "%s: %s", self->session->name, why.message);
        kept->error = errno;
        kept->gaps++;
    }
    buffer_free(&bytes);
}

static bool set_aside(const recovery *self, const folder_path *folder, const char *name,
                      const char *outcome, failure *why) {
    folder_path place;
    failure cause = *why;
    if (!folder_set_aside(keeper_root(self->all->keeper), folder, name, &place, why))
        return FAIL(why, FAILURE_UNAVAILABLE, "%s is damaged (%.200s); %.200s", name, cause.message,
                    why->message);
    METRICS.set_aside++;
    log_line(LEVEL_ERROR, "%s %s: %s; its files are set aside in %s", name, outcome, cause.message,
             place.text);
    return true;
}

static bool recover(recovery *self, const folder_path *folder, const char *name, const char *secret,
                    failure *why) {
    int64_t generation = -1, newest = -1;
    if (!folder_survey(folder, &generation, &newest, why))
        return false;
    recovery_plan plan = begin_attempt(folder);
    failure_set(why, FAILURE_UNAVAILABLE, "the server died while bringing it back");
    if (plan == GIVE_UP || !load_snapshot(self, folder, generation, name, why))
        return !sim_context_is_lost(self->tools.context) &&
               set_aside(self, folder, name, "cannot be brought back", why) &&
               folder_erase(folder, why);
    session *target = self->session;
    journal_place place = {.previous = -1};
    self->build_differs = false;
    bool is_whole =
        plan == REPLAY_ALL &&
        journal_read_all(folder, generation, (journal_reader){replay, self}, &place, why);
    if (sim_context_is_lost(self->tools.context)) {
        strike();
        return FAIL(why, FAILURE_UNAVAILABLE, "the GPU failed while %s was replayed", name);
    }
    journal_turn(&place, newest + 1);
    memcpy(target->secret, secret, sizeof target->secret);
    target->kept = (keeping){true, true, .place = place, .tick = target->tick,
                             .is_unsaved = place.previous >= 0};
    if (!is_whole) {
        if (!set_aside(self, folder, name, "comes back without its latest commands", why))
            return false;
        start_afresh(self, folder);
    }
    if (commands_forget_websockets(target))
        session_record_leaving(target, 0);
    log_line(LEVEL_INFO, "brought back %s at tick %lld", name, (long long)target->tick);
    return true;
}

static bool visit(void *data, const char *name, const char *secret, failure *why) {
    recovery *self = data;
    folder_path folder = folder_of(keeper_root(self->all->keeper), name, secret);
    bool ok = recover(self, &folder, name, secret, why);
    if (!sim_context_is_lost(self->tools.context))
        end_attempt(&folder);
    return ok;
}

bool recovery_run(registry *all, failure *why) {
    sim_state *scratch = NULL;
    recovery self = {all, {sim_context_create(&all->def.backend, why), false, &scratch}};
    if (!self.tools.context)
        return false;
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++)
        sigaction(FAULTS[i], &(struct sigaction){.sa_handler = note_fault}, &usual_actions[i]);
    bool ok = folder_visit_all(keeper_root(all->keeper), visit, &self, why);
    restore_actions();
    sim_context_destroy(self.tools.context);
    return ok;
}
