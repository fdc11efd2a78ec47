/* decant: the command-line client. */
#include "base/address.h"
#include "base/flags.h"
#include "cli/cli.h"
#include "kinds/kind.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef enum { NO_TARGET, MAY_NAME_SERVER, NEEDS_SESSION } target_use;

typedef struct {
    const char *name, *arguments, *help;
    cli_verb *run;
    target_use target;
    int least_words, most_words; /* after the target */
} verb;

static const verb VERBS[] = {
    {"ls", "[SERVER]", "list the sessions", cli_list, MAY_NAME_SERVER, 0, 0},
    {"new", "TARGET KIND|PRESET|FILE.json [key=value]...", "create a session", cli_new,
     NEEDS_SESSION, 1, INT_MAX},
    {"info", "TARGET", "show a session and its parameters", cli_info, NEEDS_SESSION, 0, 0},
    {"send", "TARGET OP [key=value]...", "send a command", cli_send, NEEDS_SESSION, 1, INT_MAX},
    {"rm", "TARGET", "delete a session", cli_remove, NEEDS_SESSION, 0, 0},
    {"help", "KIND", "list a kind's parameters, ops and fields", cli_help, NO_TARGET, 1, 1},
};

static void print_more_help(void) {
    puts("\nVerbs:");
    for (size_t i = 0; i < COUNT_OF(VERBS); i++)
        printf("  %-4s %-44s %s\n", VERBS[i].name, VERBS[i].arguments, VERBS[i].help);
    puts("\nA TARGET is a session's URL, ws://HOST:PORT/v1/sessions/NAME, or a bare NAME on\n"
         "$DECANT_SERVER or else " ADDRESS_DEFAULT ".\n\nKinds and their presets:");
    for (size_t k = 0; k < KIND_COUNT; k++) {
        printf("  %-14s %s\n", KINDS[k]->name, KINDS[k]->help);
        for (size_t i = 0; i < KINDS[k]->preset_count; i++)
            printf("    %-12s %s\n", KINDS[k]->presets[i].name, KINDS[k]->presets[i].help);
    }
    puts("\nExamples:\n  decant new tank dam-break spacing=0.05\n"
         "  decant send tank set gravity=2,-9.81,0");
}

static int run(const verb *chosen, cli_call *call, const char *token) {
    decant_client_def def = {.token = token};
    bool target_missing = chosen->target == NEEDS_SESSION && !call->count;
    if (chosen->target != NO_TARGET && call->count) {
        def.target = *call->words++;
        call->count--;
    }
    if (target_missing || call->count < chosen->least_words || call->count > chosen->most_words)
        return flags_misuse(CLI_PROGRAM, "usage: decant %s %s", chosen->name, chosen->arguments);
    if (call->paused && chosen->run != cli_new)
        return flags_misuse(CLI_PROGRAM, "--paused goes only with new");
    if (chosen->target == NO_TARGET)
        return chosen->run(call);
    decant_error error;
    call->client = decant_client_create(&def, &error);
    if (!call->client)
        return strcmp(error.code, "bad_target") != 0
                   ? cli_fail(error.message)
                   : flags_misuse(CLI_PROGRAM, "%s", error.message);
    bool names_session = *decant_session_name(call->client);
    int status = names_session == (chosen->target == NEEDS_SESSION)
                     ? chosen->run(call)
                     : flags_misuse(CLI_PROGRAM, "%s takes %s, and \"%s\" names a %s", chosen->name,
                                    names_session ? "a server, as HOST:PORT or a URL"
                                                  : "a NAME or ws://HOST:PORT/v1/sessions/NAME",
                                    def.target, names_session ? "session" : "server");
    decant_client_destroy(call->client);
    return status;
}

static int find_and_run(int count, char **words) {
    const char *json = NULL, *paused = NULL, *token = NULL;
    const flag flags[] = {
        {"json", NULL, "print results as JSON", &json},
        {"paused", NULL, "with new: wait for `step` or `resume`", &paused},
        {"token", "TOKEN", "sent as a bearer token; default $DECANT_TOKEN", &token},
    };
    flags_program program = {CLI_PROGRAM,
                             "Usage: decant VERB [ARGUMENT]... [FLAG]...\n\n"
                             "Creates, inspects and drives the sessions of a server.",
                             print_more_help,
                             NULL,
                             flags,
                             COUNT_OF(flags)};
    int status = flags_parse(&program, &count, words);
    if (status != FLAGS_GO_ON)
        return status;
    text_hint hint = {.wrong = count ? words[0] : ""};
    for (size_t i = 0; i < COUNT_OF(VERBS); i++) {
        if (!strcmp(VERBS[i].name, hint.wrong))
            return run(&VERBS[i],
                       &(cli_call){NULL, words + 1, count - 1, json != NULL, paused != NULL},
                       token);
        text_hint_offer(&hint, VERBS[i].name);
    }
    if (!count)
        return flags_misuse(CLI_PROGRAM, "a verb is missing: %s", hint.known);
    return flags_misuse(CLI_PROGRAM, "unknown verb \"%s\"; %s", words[0],
                        text_hint_sentence(&hint));
}

int main(int count, char **words) {
    int status = find_and_run(count, words);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, CLI_PROGRAM ": cannot write the result: %s\n", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
