#include "cli/cli.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_bool interrupted;

static void note(int number) {
    (void)number;
    interrupted = true;
}

void cli_catch_interrupts(void) {
    static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = note, .sa_flags = SA_RESETHAND | SA_RESTART}, old;
    /* sigaction fails only for a signal that does not exist. nohup's choice is left alone. */
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
        if (SIGNALS[i] != SIGHUP || (!sigaction(SIGHUP, NULL, &old) && old.sa_handler != SIG_IGN))
            sigaction(SIGNALS[i], &action, NULL);
}

bool cli_interrupted(void) {
    return interrupted;
}
