/* What the verbs of `decant` share. */
#pragma once

#include "client/decant.h"
#include "wire/json.h"

#define CLI_PROGRAM "decant"

typedef struct {
    decant_client *client;
    char **words; /* those after the verb and its target */
    int count;
    bool json, paused;
} cli_call;

/* Each returns the exit status. */
typedef int cli_verb(const cli_call *call);
cli_verb cli_list, cli_info, cli_new, cli_send, cli_remove, cli_help;

/* Prints the message on standard error, and returns EXIT_FAILURE. */
int cli_fail(const char *message);

/* Parses the result of a request; or says why there is none, and returns NULL. */
json_t *cli_read_answer(const char *text, const decant_error *error);

/* Prints a value as JSON and a newline. Returns the exit status. */
int cli_print_json(const json_t *value, int indent);

/* Reads "key=value" into `map`, typed by `keys`, a record's description from /v1/info. A value that
 * does not fit is passed on as text, for the server to refuse in its own words. Returns FLAGS_GO_ON
 * or the exit status. */
int cli_assign(json_t *map, const char *word, const json_t *keys);

/* Whether the word is "key=..." for this key. */
bool cli_assigns(const char *word, const char *key);

static inline const char *cli_text(const json_t *map, const char *key) {
    const char *text = json_string_value(json_object_get(map, key));
    return text ? text : "";
}
