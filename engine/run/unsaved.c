#include "run/unsaved.h"

#include "journal/saved.h"
#include "run/spread.h"

struct wf_unsaved {
    const char *runs;
    struct wf_spread computed; /* from the state, with no call between */
    struct wf_spread derived;  /* from it in any way */
};

static bool is_state(const void *context, const struct wf_ref *ref) {
    (void)context;
    return ref->kind == WF_REF_LOCAL && wf_text_equal(ref->name, "state");
}

bool wf_find_unsaved(struct wf_scope *scope, struct wf_error *err) {
    const struct wf_caller *caller = &scope->caller;
    const char *runs;
    if (!wf_journal_unsaved_runs(caller->run->journal, caller->arena, caller->run->id, &runs, err))
        return false;
    if (!runs)
        return true;
    struct wf_unsaved *unsaved = WF_NEW(caller->arena, struct wf_unsaved);
    const struct wf_spread spread = {.is_origin = is_state, .steps.arena = caller->arena};
    *unsaved = (struct wf_unsaved){runs, spread, spread};
    unsaved->computed.stops_at_calls = true;
    wf_spread_through(&unsaved->computed, caller->workflow->body);
    wf_spread_through(&unsaved->derived, caller->workflow->body);
    scope->unsaved = unsaved;
    return true;
}

void wf_unsaved_enter(struct wf_scope *scope, const struct wf_step *step) {
    const struct wf_unsaved *unsaved = scope->unsaved;
    struct wf_earlier *earlier = &scope->caller.earlier;
    bool follows = false, is_given = false;
    for (size_t i = 0; i < step->template_count; i++) {
        const struct wf_template *template = step->templates[i];
        follows |= wf_spread_reaches(&unsaved->derived, template);
        is_given |= template != step->for_each && template != step->when &&
                    wf_spread_reaches(&unsaved->computed, template);
    }
    const bool is_picked =
        wf_spread_reaches(&unsaved->derived, step->for_each) ||
        ((step->for_each || scope->in_items) && wf_spread_reaches(&unsaved->computed, step->when));
    if (follows)
        earlier->unsaved_runs = unsaved->runs;
    earlier->is_same_work = (earlier->is_same_work || is_picked) && !is_given;
}
