/* The values that the results hold, gathered once in a turn for all the tools. */
#include "agent/guide/prospect.h"
#include "base/json.h"

enum { MOST_PARTS = 600, MOST_ITEMS = 20 };

struct source {
    struct wf_outlook *outlook;
    const struct wf_action *action;
};

static bool is_private(const struct source *source, const struct wf_value *value,
                       const struct wf_value *masked) {
    const struct wf_action *action = source->action;
    if (wf_count(value))
        return false;
    return !wf_value_equal(value, masked) ||
           (action->is_summed_up &&
            !wf_spells_out(action->observation, wf_value_text(source->outlook->arena, value).ptr));
}

static struct wf_part child_of(struct wf_arena *arena, struct wf_part part, size_t index) {
    const char *key = wf_is(part.value, WF_OBJECT) ? part.value->members[index].key.ptr : NULL;
    part.value = wf_child(part.value, index);
    if (!key) {
        part.reference = wf_format(arena, "%s[%zu]", part.reference, index);
        return part;
    }
    part.name = key;
    part.words = wf_words_of(arena, key);
    part.reference = wf_is_word(key, "") ? wf_format(arena, "%s.%s", part.reference, key)
                                         : wf_format(arena, "%s[%s]", part.reference,
                                                     wf_json(arena, wf_string(arena, key)));
    return part;
}

static void add_part(const struct source *source, struct wf_part part,
                     const struct wf_value *masked) {
    struct wf_outlook *outlook = source->outlook;
    part.is_private = is_private(source, part.value, masked);
    WF_APPEND(outlook->arena, outlook->parts, outlook->part_count, part);
    for (size_t i = 0; i < wf_count(part.value) && outlook->part_count < MOST_PARTS &&
                       (i < MOST_ITEMS || wf_is(part.value, WF_OBJECT));
         i++)
        add_part(source, child_of(outlook->arena, part, i),
                 wf_count(masked) == part.value->count ? wf_child(masked, i) : wf_null());
}

void wf_gather_parts(struct wf_outlook *outlook) {
    struct wf_arena *arena = outlook->arena;
    const struct wf_agent *agent = outlook->agent;
    for (size_t i = agent->action_count; i-- && outlook->part_count < MOST_PARTS;) {
        const struct wf_action *action = &agent->actions[i];
        if (action->output)
            add_part(&(struct source){outlook, action},
                     (struct wf_part){.name = "",
                                      .words = wf_empty_list(),
                                      .reference = wf_format(arena, "%s.output", action->id),
                                      .value = action->output},
                     action->masked ? action->masked : action->output);
    }
}
