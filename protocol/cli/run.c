/* decant run. */
#include "base/flags.h"
#include "cli/cli.h"
#include "cli/script/script.h"

#include <math.h>
#include <stdlib.h>

int cli_run(const cli_call *call) {
    static swarm_plan plan;
    static tally result;
    script_source source = {call->words[0], .words = call->words + 1, .count = call->count - 1};
    plan = (swarm_plan){&SCRIPT_BEHAVIOUR, &source,      call->flags.token,   call->flags.ca_file,
                        .clients = 1,      .threads = 1, .seconds = INFINITY, .decodes = true};
    failure why;
    if (!cli_read_count("seed", call->flags.seed, 0, INT64_MAX, &plan.seed))
        return EXIT_USAGE;
    if (!swarm_add_servers(&plan, call->flags.servers, &why))
        return flags_misuse(CLI_PROGRAM, "%s", why.message);
    bool loaded = script_load(&source, &why);
    if (loaded)
        swarm_run(&plan, NULL, &result);
    buffer_free(&source.text);
    if (!loaded)
        return cli_fail(why.message);
    for (size_t i = 0; i < TALLY_ERROR_KINDS && result.kinds[i].count; i++)
        cli_warn("%s", result.kinds[i].first.message);
    return result.errors ? EXIT_FAILURE : EXIT_SUCCESS;
}
