#include "run/lacks.h"

#include "base/memory.h"

struct search {
    const struct wf_ref *lack;
    bool depends; /* on a step that a replay does not know */
};

static bool has_all_it_uses(const struct wf_scope *scope, const struct wf_step *step) {
    for (size_t i = 0; i < step->use_count; i++) {
        const struct wf_slot *slot = wf_scope_slot(scope, step->uses[i]);
        if (slot && (!slot->ended || slot->outcome != WF_DONE || slot->result.lacking))
            return false;
    }
    return true;
}

bool wf_is_known_false(const struct wf_scope *scope, const struct wf_template *condition) {
    struct wf_reader reader = {.scope = scope};
    const struct wf_env env = wf_reader_env(&reader);
    struct wf_error ignored;
    const struct wf_value *value =
        condition ? wf_template_eval(scope->caller.arena, condition, &env, &ignored) : NULL;
    return value && (value->type == WF_NULL || (value->type == WF_BOOL && !value->boolean));
}

static void search_in(struct search *search, const struct wf_scope *scope,
                      const struct wf_template *template) {
    struct wf_reader reader = {.scope = scope};
    const struct wf_env env = wf_reader_env(&reader);
    if (!template || search->lack || wf_is_known_false(scope, template->only_if))
        return;
    const struct wf_ref *lack = wf_template_lack(scope->caller.arena, template, &env);
    search->lack = reader.met_unknown ? NULL : lack;
    search->depends |= reader.met_unknown;
}

/* All that one item computes, or the whole of a step without `for_each`. */
static struct search search_once(const struct wf_scope *scope, const struct wf_step *step) {
    struct search search = {0};
    search_in(&search, scope, step->when);
    struct wf_scope later = *scope;
    wf_scope_bind(&later, "output", &wf_undecided, false);
    wf_scope_bind(&later, "args", &wf_undecided, false);
    if (step->repeat) {
        wf_scope_bind(&later, "round", &wf_undecided, false);
        wf_scope_bind(&later, "previous", &wf_undecided, false);
    }
    const struct wf_step_parts parts = wf_parts_of(step);
    for (size_t i = 0; i < step->template_count; i++) {
        const struct wf_template *template = step->templates[i];
        if (template != step->when && template != step->for_each &&
            !(parts.body && template == parts.value))
            search_in(&search, &later, template);
    }
    return search;
}

/* With the item left open first: most loops then need no look at each. */
static struct search search_items(const struct wf_scope *scope, const struct wf_step *step) {
    struct search search = {0};
    search_in(&search, scope, step->for_each);
    if (search.lack || search.depends)
        return search;
    struct wf_scope open = *scope;
    wf_scope_bind(&open, "index", &wf_undecided, false);
    wf_scope_bind(&open, step->item_name, &wf_undecided, false);
    search = search_once(&open, step);
    const struct wf_value *list = NULL;
    if (search.lack)
        wf_eval(scope, step->for_each, &list, &(struct wf_result){0});
    for (size_t i = 0; search.lack && wf_at(list, i); i++) {
        struct wf_arena scratch = {0};
        struct wf_scope item = *scope;
        item.caller.arena = &scratch;
        wf_scope_bind(&item, "index", wf_int(&scratch, (int64_t)i), true);
        wf_scope_bind(&item, step->item_name, list->items[i], false);
        if (!wf_is_known_false(&item, step->when) && !search_once(&item, step).lack)
            search.lack = NULL;
        wf_arena_release(&scratch);
    }
    return search;
}

static enum wf_outcome conclude(const struct wf_scope *scope, struct search search,
                                struct wf_result *result) {
    if (!search.lack) {
        result->depends = search.depends;
        return search.depends ? WF_UNKNOWN : WF_DONE;
    }
    const struct wf_slot *slot = wf_scope_slot(scope, search.lack->step);
    const char *fate = slot->outcome == WF_FAILED ? "failed" : "was skipped";
    if (slot->ended && slot->outcome == WF_DONE)
        fate = wf_format(scope->caller.arena, "gave no %s",
                         wf_is(slot->result.lacking, WF_LIST) ? search.lack->member : "output");
    result->summary =
        wf_format(scope->caller.arena, "it uses %s, which %s", search.lack->step->id, fate);
    return WF_SKIPPED;
}

enum wf_outcome wf_check_lacks(const struct wf_scope *scope, const struct wf_step *step,
                               struct wf_result *result) {
    if (has_all_it_uses(scope, step))
        return WF_DONE;
    return conclude(scope, (step->for_each ? search_items : search_once)(scope, step), result);
}

enum wf_outcome wf_check_item_lacks(const struct wf_scope *scope, const struct wf_step *step,
                                    struct wf_result *result) {
    return has_all_it_uses(scope, step) ? WF_DONE
                                        : conclude(scope, search_once(scope, step), result);
}

/* Whether a value that was built with null for a lacking output is only that null, or text that
 * spells it. In any other, as from `compact`, the author has dealt with it. */
static bool is_stand_in(const struct wf_template *template, const struct wf_value *value) {
    return wf_is_nothing(value) || template->kind == WF_TEMPLATE_TEXT ||
           (template->ref_count == 1 && wf_is(value, WF_STRING));
}

static enum wf_outcome eval_member(const struct wf_scope *scope, const struct wf_template *template,
                                   const struct wf_value **value, bool *is_lacking,
                                   struct wf_result *result) {
    struct search search = {0};
    struct wf_result first = {0};
    const enum wf_outcome outcome = wf_eval(scope, template, value, &first);
    if (outcome == WF_FAILED && !wf_memory_is_refusal(first.error))
        search_in(&search, scope, template);
    *is_lacking = false;
    if (!search.lack) {
        if (outcome != WF_DONE) {
            result->error = first.error;
            result->final = first.final;
            result->depends = first.depends;
        }
        return outcome;
    }
    struct wf_reader reader = {.scope = scope, .takes_stand_ins = true};
    struct wf_error err;
    *value = wf_reader_eval(&reader, template, &err);
    if (!*value && wf_memory_refused(&err))
        return wf_caller_fail(&scope->caller, &err, result);
    *is_lacking = is_stand_in(template, *value);
    *value = wf_or_null(*value);
    return WF_DONE;
}

enum wf_outcome wf_eval_outputs(const struct wf_scope *scope, const struct wf_bindings *outputs,
                                struct wf_result *result) {
    struct wf_arena *arena = scope->caller.arena;
    struct wf_object_builder values = {.arena = arena};
    struct wf_list_builder lacking = {.arena = arena};
    for (size_t i = 0; i < outputs->count; i++) {
        const struct wf_binding *output = &outputs->items[i];
        const struct wf_value *value = NULL;
        bool is_lacking;
        const enum wf_outcome outcome =
            eval_member(scope, output->value, &value, &is_lacking, result);
        if (outcome != WF_DONE)
            return outcome;
        wf_object_put(&values, output->name, value);
        wf_list_add(&lacking, is_lacking ? wf_string(arena, output->name) : NULL);
    }
    result->output = wf_object_done(&values);
    result->lacking = lacking.count ? wf_list_done(&lacking) : NULL;
    return WF_DONE;
}

enum wf_outcome wf_eval_output(const struct wf_scope *scope, const struct wf_template *template,
                               struct wf_result *result) {
    if (template->kind == WF_TEMPLATE_OBJECT) {
        struct wf_binding *fields =
            WF_NEW_ARRAY(scope->caller.arena, struct wf_binding, template->part_count);
        for (size_t i = 0; i < template->part_count; i++)
            fields[i] = (struct wf_binding){template->keys[i].ptr, template->parts[i]};
        return wf_eval_outputs(scope, &(struct wf_bindings){fields, template->part_count}, result);
    }
    bool is_lacking;
    const enum wf_outcome outcome =
        eval_member(scope, template, &result->output, &is_lacking, result);
    result->lacking = is_lacking ? wf_bool(true) : NULL;
    return outcome;
}
