/* The keys that hold between the runs of a workflow. */
#include "lang/compiler/between.h"

static const struct wf_key concurrency_keys[] = {
    {KEY("key", ANY, "Only runs with the same value count together; it sees `inputs` and `env`."),
     .mistaken = " group "},
    {KEY("limit", POSITIVE_COUNT, "The most runs that are unfinished at once (1)."),
     .mistaken = " max max_runs "},
    {KEY("on_conflict", CHOICE, "What a run does that would pass the limit (`queue`)."),
     CHOICES("queue", "skip", "replace"), .mistaken = " cancel-in-progress policy overlap "},
};
const struct wf_syntax wf_concurrency_syntax = SYNTAX("'concurrency'", concurrency_keys);

/* Its turn would have to be taken in the middle of another workflow's run. */
static void refuse_in_skill(struct wf_compiler *c, const struct wf_unit *unit, const char *key) {
    const struct wf_yaml *name = wf_record_key(&unit->record, key);
    if (!name || !unit->skill->caller)
        return;
    wf_diags_error(c->diags, name->span, "a workflow with '%s' cannot be called as a skill", key);
    wf_diags_hint(c->diags,
                  "'%s' holds between whole runs: move it to the workflow that calls "
                  "this one, or run this one by itself",
                  key);
}

void wf_build_concurrency(struct wf_compiler *c, struct wf_unit *unit) {
    const struct wf_record record = wf_record_inner(c->diags, &unit->record, "concurrency");
    if (!record.node)
        return;
    refuse_in_skill(c, unit, "concurrency");
    const struct wf_visible scope = {
        .unit = unit,
        .before_run = "the key is worked out before the run, from 'inputs' and 'env'"};
    struct wf_concurrency *concurrency = WF_NEW(c->arena, struct wf_concurrency);
    *concurrency = (struct wf_concurrency){
        wf_build_template(c, &scope, wf_record_get(&record, "key")),
        wf_record_int(&record, "limit", 1),
        (enum wf_overlap)wf_record_int(&record, "on_conflict", WF_OVERLAP_QUEUE)};
    if (concurrency->key)
        wf_check_types(c, concurrency->key, WF_T_ANY & ~(unsigned)WF_T_NULL, "key");
    unit->workflow.concurrency = concurrency;
}
