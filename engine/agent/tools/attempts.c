#include "agent/tools/attempts.h"

#include "base/json.h"

enum { MOST_TOLD = 20, TOLD_BYTES = 300 };

enum wf_outcome wf_attempts_open(struct wf_earlier_attempts *attempts,
                                 const struct wf_caller *caller) {
    *attempts = (struct wf_earlier_attempts){.caller = caller, .asked_for.arena = caller->arena};
    return wf_effects_up_to(caller, INT64_MAX, &attempts->unsorted);
}

/* A skill's effects lie further in than the key of its call. */
static bool was_asked_for(const struct wf_earlier_attempts *attempts, struct wf_call_key key) {
    struct wf_arena scratch = {0};
    while (!wf_key_is_run(key) && !wf_map_find(&attempts->asked_for, wf_str_of(key.text)))
        key = wf_key_outer(&scratch, key);
    const bool was = !wf_key_is_run(key);
    wf_arena_release(&scratch);
    return was;
}

void wf_attempts_reach(struct wf_earlier_attempts *attempts, int64_t last_call) {
    struct wf_effects *unsorted = &attempts->unsorted;
    for (; unsorted->count && unsorted->items->call <= last_call;
         unsorted->items++, unsorted->count--)
        if (!was_asked_for(attempts, unsorted->items->key))
            WF_APPEND(attempts->caller->arena, attempts->effects.items, attempts->effects.count,
                      *unsorted->items);
    attempts->asked_for = (struct wf_map){.arena = attempts->caller->arena};
}

void wf_attempts_claim(struct wf_earlier_attempts *attempts, struct wf_call_key key) {
    if (attempts->unsorted.count)
        wf_map_entry(&attempts->asked_for, wf_str_of(key.text));
}

/* An edit that is taken back brings an old answer back, and other attempts came after it. */
static bool is_of_later_attempt(const void *context, const struct wf_effect *effect) {
    const struct wf_earlier_attempts *attempts = context;
    return effect->call <= wf_earlier_last_call(attempts->caller) &&
           !was_asked_for(attempts, effect->key);
}

void wf_attempts_guard(const struct wf_earlier_attempts *attempts, struct wf_caller *caller) {
    caller->earlier.model_chooses = true;
    wf_earlier_leave(
        caller, wf_effects_where(caller->arena, attempts->unsorted, is_of_later_attempt, attempts),
        false);
    wf_earlier_leave(caller, attempts->unanswered, true);
    wf_earlier_leave(caller, attempts->effects, true);
}

enum wf_outcome wf_attempts_note_failure(struct wf_earlier_attempts *attempts,
                                         const struct wf_caller *caller) {
    struct wf_caller lasting = *caller;
    lasting.arena = attempts->caller->arena;
    struct wf_effects effects;
    const enum wf_outcome outcome = wf_effects_up_to(&lasting, INT64_MAX, &effects);
    for (size_t i = 0; i < effects.count; i++)
        if (!effects.items[i].is_certain)
            WF_APPEND(lasting.arena, attempts->unanswered.items, attempts->unanswered.count,
                      effects.items[i]);
    return outcome;
}

void wf_tell_earlier_effects(struct wf_buf *out, const struct wf_caller *caller,
                             const struct wf_toolbox *box, struct wf_effects effects) {
    if (!effects.count)
        return;
    wf_buf_puts(out, "\n\nAn earlier attempt at this made the calls below, and their effects "
                     "stand. The same call again only gives its result. Any other call of these "
                     "tools needs a person's approval.");
    const size_t first = effects.count > MOST_TOLD ? effects.count - MOST_TOLD : 0;
    if (first)
        wf_buf_printf(out, "\n(%zu earlier calls are left out.)", first);
    struct wf_arena scratch = {0};
    for (size_t i = first; i < effects.count; i++) {
        const struct wf_effect *effect = &effects.items[i];
        struct wf_error err;
        const struct wf_tool_call *offer = wf_toolbox_find(&scratch, box, effect->tool, &err);
        const struct wf_value *args =
            offer ? wf_journal_call_args(caller->run->journal, &scratch, effect->call, &err) : NULL;
        wf_buf_printf(out, "\n- %s", effect->tool);
        if (args)
            wf_buf_printf(
                out, " with %s",
                wf_json_brief(&scratch, wf_offer_open_part(&scratch, offer, args), TOLD_BYTES));
        if (!effect->is_certain)
            wf_buf_puts(out, ", which may or may not have had its effect");
        else if (args && effect->summary)
            wf_buf_printf(
                out, ", which gave %s",
                wf_json_brief(&scratch, wf_string(&scratch, effect->summary), TOLD_BYTES));
    }
    wf_arena_release(&scratch);
}
