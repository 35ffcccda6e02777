/* Triggers as people see them. Results are in the caller's arena, and borrow from the table. */
#ifndef WF_TRIGGER_LISTING_H
#define WF_TRIGGER_LISTING_H

#include "journal/triggers.h"
#include "trigger/table.h"

struct wf_trigger_query {
    const char *tenant; /* or NULL, for all */
    int64_t id;         /* or 0, for all */
    int64_t from_ms, next_count;
    bool in_server; /* so the environment is the one that the triggers have */
};

/* [{id?, workflow, file, tenant, kind, name, timezone?, missed?, path?, next: [TIME...], paused,
 * held_by?, error?, warning?, last?, last_refusal?}]. The last two are as in wf_journal_deliveries:
 * the newest that made a run, and the newest refusal since. `journal` may be NULL. */
const struct wf_value *wf_list_triggers(struct wf_arena *arena,
                                        const struct wf_trigger_table *table,
                                        struct wf_journal *journal, struct wf_trigger_query query,
                                        struct wf_error *err);

/* The number in "t7"; 0 for any other text. */
int64_t wf_trigger_number(const char *id);

/* The times of a pause never fire; its events and files wait for the resume. WF_ERR_NOT_FOUND when
 * the tenant has no such trigger. */
bool wf_pause_trigger(const struct wf_trigger_table *table, struct wf_journal *journal,
                      const char *tenant, const char *id, bool paused, int64_t now_ms,
                      struct wf_error *err);

#endif
