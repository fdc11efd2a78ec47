/* Notes crashes in the state folder, so that the next start does not repeat them. One for the
 * process. */
#pragma once

#include "session/store/folder.h"

/* Catches faults from now on. Returns whether the last server on the folder crashed. */
bool guard_start(const char *root);

/* Once every session is back. */
void guard_forget_crash(void);

typedef enum { GUARD_REPLAY_ALL, GUARD_SNAPSHOT_ONLY, GUARD_GIVE_UP } guard_plan;

/* Between the two, a crash is blamed on this session. */
guard_plan guard_begin_attempt(const folder_path *folder);
void guard_end_attempt(const folder_path *folder);

/* For a failure that ends the server without a signal. Does nothing before guard_start. */
void guard_note_crash(void);
