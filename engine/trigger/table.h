/* The triggers of a folder's workflows, as the files were when it was last read. A table never
 * changes; a reload makes a new one, and the old one goes with its last user. Safe to use from any
 * thread. Nothing in this folder starts a thread or reads a clock: callers say what time it is. */
#ifndef WF_TRIGGER_TABLE_H
#define WF_TRIGGER_TABLE_H

#include "app/app.h"
#include "base/map.h"
#include "lang/program/trigger.h"
#include "lang/program/workflow.h"

/* What all the runs of its triggers have. What it points to outlives them. */
struct wf_trigger_host {
    struct wf_app *app;
    struct wf_programs *programs;
    const char *folder;  /* absolute: of the workflows */
    const char *tenants; /* absolute: holds a working folder for each */
    struct wf_run_options options;
    int64_t queue_limit;
    const struct wf_world *world; /* as in wf_start */
};

struct wf_live_trigger {
    int64_t id; /* of its row in the state; people see it as t7 */
    enum wf_trigger_kind kind;
    const char *tenant, *workflow, *file, *name;
    /* While its workflow is broken, only what the state remembers of it is known: then `error` is
     * set, and the rest is NULL. */
    const struct wf_value *error;
    const struct wf_trigger *spec;
    const struct wf_program *program;
    const struct wf_value *target, *sources; /* as in app/load/load.h */
};

struct wf_trigger_table {
    const struct wf_trigger_host *host;
    struct wf_live_trigger *triggers;
    size_t count;
    const struct wf_value *broken;  /* [{file, workflow?, error: {kind, message, hint}}] */
    const struct wf_value *folders; /* the list of those in which an edit could change it */
    struct wf_map webhooks;         /* "TENANT/NAME" -> wf_live_trigger */
    bool has_open_files; /* being written; the notice of their closing can come too early */
    uint64_t generation; /* differs from that of each earlier table */
};

/* Reads the folder into `arena`, and touches no state: each `id` is 0. With `only_file`, of that
 * file alone. */
struct wf_trigger_table *wf_trigger_table_read(struct wf_arena *arena,
                                               const struct wf_trigger_host *host,
                                               const char *only_file);

struct wf_journal;
/* Gives the triggers of a table that was only read the ids that they have in the state, if any. */
bool wf_recognize_triggers(struct wf_trigger_table *table, struct wf_journal *journal,
                           struct wf_error *err);

/* Holds the present table. */
struct wf_triggers;

/* Its table is empty until the first reload. `host` is copied. */
struct wf_triggers *wf_triggers_new(const struct wf_trigger_host *host);
void wf_triggers_free(struct wf_triggers *triggers); /* accepts NULL; no table may be in use */

/* Reads the folder again, and records its triggers in the state. It keeps the old table when
 * nothing has changed, and on failure. One thread at a time calls it. */
bool wf_triggers_reload(struct wf_triggers *triggers, int64_t now_ms, struct wf_error *err);

/* Valid until `arena` is released. */
const struct wf_trigger_table *wf_triggers_table(struct wf_triggers *triggers,
                                                 struct wf_arena *arena);

/* NULL when there is none. A NULL `tenant` is the default one. */
const struct wf_live_trigger *wf_find_webhook(const struct wf_trigger_table *table,
                                              struct wf_arena *arena, const char *tenant,
                                              const char *name);

#endif
