/* A state as one file, and back. The file is state.db as it was at one moment, with a table of the
 * folder's other files (archive.h).
 *
 * Invariants:
 * - Taking one holds up no run. No run is removed meanwhile, so each file that it names is in it.
 * - It holds no secret in the clear that the state's own database would not. The key that opens
 *   them goes in only when that is asked for.
 * - A kill leaves the old backup or the new one, and a whole state or none. */
#ifndef WF_JOURNAL_BACKUP_BACKUP_H
#define WF_JOURNAL_BACKUP_BACKUP_H

#include "journal/journal.h"

/* It replaces only a backup. Gives {file, runs, files, bytes, needs_key?}, where the last says
 * where the key is that it lacks. */
const struct wf_value *wf_journal_back_up(struct wf_journal *journal, struct wf_arena *arena,
                                          const char *file, bool with_key, struct wf_error *err);

struct wf_restore {
    const char *file, *folder; /* the latter is absolute, and holds no state */
    bool goes_on;              /* otherwise the runs that a server would take are set aside */
    bool without_secrets;      /* the key is lost */
};
/* Gives {state, taken, taken_from, runs, files, set_aside (a count)}. */
const struct wf_value *wf_journal_restore(struct wf_arena *arena, const struct wf_restore *restore,
                                          struct wf_error *err);

#endif
