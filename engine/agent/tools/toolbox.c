#include "agent/tools/toolbox.h"

#include "agent/tools/reference.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "base/memory.h"
#include "gate/artifacts.h"
#include "gate/note.h"
#include "gate/rules.h"
#include "journal/calls.h"
#include "journal/effects.h"
#include "run/arguments.h"
#include "run/fill.h"
#include "run/lacks.h"

enum { FIRST_FEW_PARAMS = 5 };

static bool is_open(const struct wf_tool_call *offer, const char *param) {
    return wf_params_find(&offer->tool->params, param) && !wf_get(offer->args, param);
}

bool wf_offer_vet_guards(struct wf_arena *arena, const struct wf_tool_call *offer, bool *usable,
                         struct wf_error *err) {
    for (size_t i = 0; i < wf_count(offer->guards); i++) {
        const struct wf_member *guard = &offer->guards->members[i];
        const struct wf_param *param = wf_params_find(&offer->tool->params, guard->key.ptr);
        const struct wf_schema *schema = wf_hole_load(arena, offer->tool, param, guard->value, err);
        if (!schema) {
            err->kind = WF_ERR_EXPRESSION;
            wf_error_prefix(err, "the guard of %s is not a usable schema: ", param->name);
            return false;
        }
        const struct wf_value *values = wf_schema_choices(arena, schema);
        *usable &= !values || values->count || !param->required;
    }
    return true;
}

bool wf_must_be_given(struct wf_arena *arena, const struct wf_param *param,
                      const struct wf_value *guard) {
    struct wf_error ignored;
    if (param->required || !guard || wf_is_nothing(param->default_value))
        return param->required;
    const struct wf_schema *schema = wf_schema_load(arena, guard, WF_SCHEMA_AUTHORED, &ignored);
    return schema && !wf_schema_check(schema, param->default_value, param->name, &ignored);
}

enum wf_outcome wf_toolbox_open(const struct wf_scope *scope, const struct wf_step *step,
                                struct wf_toolbox *box, struct wf_result *result) {
    struct wf_arena *arena = scope->caller.arena;
    const struct wf_offers tools = wf_parts_of(step).tools;
    struct wf_tool_call *offers = WF_NEW_ARRAY(arena, struct wf_tool_call, tools.count);
    *box = (struct wf_toolbox){offers, 0};
    for (size_t i = 0; i < tools.count; i++) {
        const struct wf_tool_use *use = &tools.items[i];
        struct wf_error err;
        bool usable = true;
        enum wf_outcome outcome = WF_DONE;
        if (wf_template_reads_history(use->when))
            usable = !wf_is_known_false(scope, use->when);
        else
            outcome = wf_eval_condition(scope, use->when, &usable, result);
        if (outcome == WF_DONE && usable)
            outcome = wf_eval_use(scope, use, &offers[box->count], result);
        if (outcome != WF_DONE)
            return outcome;
        if (usable && !wf_offer_vet_guards(arena, &offers[box->count], &usable, &err)) {
            err.loc = use->loc;
            return wf_caller_fail(&scope->caller, &err, result);
        }
        /* The size of a slice is not the model's to choose. */
        struct wf_tool_call *offer = &offers[box->count];
        if (usable && wf_is_result_reader(use->tool) && !wf_get(offer->args, "max_bytes"))
            offer->args = wf_with(arena, offer->args, "max_bytes", wf_null());
        box->count += usable;
    }
    return WF_DONE;
}

const struct wf_tool_call *wf_toolbox_find(struct wf_arena *arena, const struct wf_toolbox *box,
                                           const char *name, struct wf_error *err) {
    for (size_t i = 0; i < box->count; i++)
        if (wf_text_equal(box->offers[i].tool->name, name))
            return &box->offers[i];
    struct wf_nearest nearest = {.word = wf_text_clip(arena, name ? name : "", 140)};
    struct wf_buf names = {0};
    for (size_t i = 0; i < box->count; i++) {
        wf_nearest_offer(&nearest, box->offers[i].tool->name);
        wf_buf_printf(&names, "%s%s", i ? ", " : "", box->offers[i].tool->name);
    }
    wf_error_set(err, WF_ERR_GUARD, "there is no tool '%s'", nearest.word);
    if (nearest.best)
        wf_error_hint(err, "did you mean '%s'?", nearest.best);
    else
        wf_error_hint(err, "the tools are: %s", wf_buf_text(&names));
    wf_buf_free(&names);
    return NULL;
}

/* A choice among a few values is as short to write as a reference to one. Where room is short,
 * only what may be large or is hard to copy is shown to take one. */
static bool takes_reference(const struct wf_value *source, const struct wf_showing *showing) {
    const char *type = wf_get_text(source, "type");
    const unsigned types = wf_text_equal(type, "array")     ? WF_T_LIST
                           : wf_text_equal(type, "object")  ? WF_T_OBJECT
                           : wf_text_equal(type, "string")  ? WF_T_STRING
                           : wf_text_equal(type, "integer") ? WF_T_INT
                           : wf_text_equal(type, "number")  ? WF_T_NUMBER
                           : type                           ? 0
                                                            : WF_T_ANY;
    if (wf_get(source, "enum") || wf_get(source, "const") || !(types & showing->reference_types))
        return false;
    return showing->detail == WF_DETAIL_FULL || !type || wf_text_equal(type, "array") ||
           wf_text_equal(type, "object") || wf_text_equal(wf_get_text(source, "format"), "path");
}

static const struct wf_value *or_reference(struct wf_arena *arena, const struct wf_value *source,
                                           const struct wf_value *reference,
                                           const struct wf_showing *showing) {
    if (!wf_is(source, WF_OBJECT))
        return source;
    const bool takes_one = takes_reference(source, showing);
    static const char *const outer_keys[] = {"description", "$defs", "definitions"};
    const struct wf_value *items = wf_get(source, "items"), *fields = wf_get(source, "properties");
    if (items)
        source = wf_with(arena, source, "items", or_reference(arena, items, reference, showing));
    struct wf_object_builder widened = {.arena = arena};
    for (size_t i = 0; wf_is(fields, WF_OBJECT) && i < fields->count; i++)
        wf_object_put_n(&widened, fields->members[i].key,
                        or_reference(arena, fields->members[i].value, reference, showing));
    if (widened.count)
        source = wf_with(arena, source, "properties", wf_object_done(&widened));
    if (!takes_one)
        return source;
    struct wf_object_builder either = {.arena = arena};
    for (size_t i = 0; i < WF_COUNT(outer_keys); i++) {
        wf_object_put(&either, outer_keys[i], wf_get(source, outer_keys[i]));
        source = wf_with(arena, source, outer_keys[i], NULL);
    }
    wf_object_put(&either, "anyOf", WF_LIST_OF(arena, source, reference));
    return wf_object_done(&either);
}

const struct wf_value *wf_offer_schema(struct wf_arena *arena, const struct wf_tool_call *offer,
                                       struct wf_showing showing) {
    const struct wf_value *reference =
        showing.reference_schema ? showing.reference_schema : wf_reference_schema(arena);
    const size_t most = showing.detail <= WF_DETAIL_BRIEF || wf_is_result_reader(offer->tool)
                            ? SIZE_MAX
                        : showing.detail == WF_DETAIL_SHORT ? FIRST_FEW_PARAMS
                                                            : 0;
    struct wf_object_builder properties = {.arena = arena};
    struct wf_list_builder required = {.arena = arena};
    for (size_t i = 0; i < offer->tool->params.count; i++) {
        const struct wf_param *param = &offer->tool->params.items[i];
        const struct wf_value *guard = wf_get(offer->guards, param->name);
        const bool is_required = wf_must_be_given(arena, param, guard);
        const bool is_revealed = wf_list_has_text(showing.revealed, param->name);
        const bool is_hidden =
            properties.count >= most || (showing.hides_advanced && param->is_advanced && !guard);
        if (wf_get(offer->args, param->name) || (is_hidden && !is_required && !is_revealed))
            continue;
        const struct wf_value *source = wf_schema_with_choices(
            arena, wf_hole_schema(arena, param, guard), wf_get(showing.choices, param->name));
        if (showing.detail != WF_DETAIL_FULL && wf_is(source, WF_OBJECT))
            source = wf_with(arena, source, "description", NULL);
        if (showing.reference_types && wf_is_result_reader(offer->tool) &&
            wf_text_equal(param->name, "from"))
            source = reference;
        else if (showing.reference_types && !wf_get(showing.choices, param->name))
            source = or_reference(arena, source, reference, &showing);
        wf_object_put(&properties, param->name, source);
        wf_list_add(&required, is_required ? wf_string(arena, param->name) : NULL);
    }
    return wf_schema_of_object(arena, wf_object_done(&properties), wf_list_done(&required));
}

const struct wf_value *wf_toolbox_supplied(struct wf_arena *arena, const struct wf_toolbox *box) {
    struct wf_object_builder tools = {.arena = arena};
    for (size_t i = 0; i < box->count; i++) {
        const struct wf_tool_call *offer = &box->offers[i];
        struct wf_object_builder params = {.arena = arena};
        for (size_t k = 0; k < offer->tool->params.count; k++) {
            const struct wf_param *param = &offer->tool->params.items[k];
            /* The parameters of a built-in tool are wfrun's own. */
            const struct wf_value *own =
                offer->tool->folder ? wf_schema_source(param->schema) : NULL;
            const struct wf_value *schemas =
                WF_LIST_OF(arena, own, wf_get(offer->guards, param->name));
            if (schemas->count && is_open(offer, param->name))
                wf_object_put(&params, param->name, wf_schema_essence(arena, schemas));
        }
        wf_object_put(&tools, offer->tool->name, wf_object_done(&params));
    }
    return wf_string(arena, wf_digest_value(wf_object_done(&tools)).hex);
}

const struct wf_value *wf_offer_open_part(struct wf_arena *arena, const struct wf_tool_call *offer,
                                          const struct wf_value *args) {
    struct wf_object_builder open = {.arena = arena};
    for (size_t i = 0; wf_is(args, WF_OBJECT) && i < args->count; i++)
        if (is_open(offer, args->members[i].key.ptr))
            wf_object_put_n(&open, args->members[i].key, args->members[i].value);
    return wf_object_done(&open);
}

const char *wf_tool_purpose(struct wf_arena *arena, const struct wf_toolspec *tool) {
    return wf_format(arena, "%s%s%s%s%s", tool->description ? tool->description : "",
                     tool->use_when ? " Use when: " : "", tool->use_when ? tool->use_when : "",
                     tool->avoid_when ? " Avoid when: " : "",
                     tool->avoid_when ? tool->avoid_when : "");
}

static const char *describe(struct wf_arena *arena, const struct wf_tool_call *offer,
                            const struct wf_showing *showing) {
    const struct wf_toolspec *tool = offer->tool;
    if (showing->detail != WF_DETAIL_FULL)
        return tool->description;
    struct wf_buf text = {0};
    wf_buf_puts(&text, wf_tool_purpose(arena, tool));
    /* An example might break a guard, and so teach the wrong thing. */
    for (size_t i = 0;
         !showing->hides_examples && !wf_count(offer->guards) && i < wf_count(tool->examples);
         i++) {
        const struct wf_value *example = wf_offer_open_part(arena, offer, wf_at(tool->examples, i));
        bool is_advanced = false;
        for (size_t k = 0; showing->hides_advanced && k < example->count; k++)
            is_advanced |= wf_params_find(&tool->params, example->members[k].key.ptr)->is_advanced;
        if (!is_advanced)
            wf_buf_printf(&text, " Example: %s", wf_json(arena, example));
    }
    return wf_buf_finish(&text, arena);
}

const struct wf_value *wf_offer_describe(struct wf_arena *arena, const struct wf_tool_call *offer,
                                         struct wf_showing showing) {
    return WF_OBJECT_OF(arena, {"name", wf_string(arena, offer->tool->name)},
                        {"description", wf_string(arena, describe(arena, offer, &showing))},
                        {"parameters", wf_offer_schema(arena, offer, showing)});
}

const struct wf_value *wf_toolbox_describe(struct wf_arena *arena, const struct wf_toolbox *box,
                                           struct wf_showing showing) {
    struct wf_list_builder tools = {.arena = arena};
    for (size_t i = 0; i < box->count; i++)
        wf_list_add(&tools, wf_offer_describe(arena, &box->offers[i], showing));
    return wf_list_done(&tools);
}

/* To the model, a pinned parameter does not exist. */
static bool refuse_argument(struct wf_arena *arena, const struct wf_tool_call *offer,
                            const char *name, struct wf_error *err) {
    const struct wf_params *all = &offer->tool->params;
    struct wf_param *open = WF_NEW_ARRAY(arena, struct wf_param, all->count);
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++)
        if (is_open(offer, all->items[i].name))
            open[count++] = all->items[i];
    name = wf_text_clip(arena, name, 100);
    wf_error_set(err, WF_ERR_GUARD, "%s was not called: unknown parameter '%s'", offer->tool->name,
                 name);
    wf_error_hint(err, "%s",
                  wf_params_hint(arena, &(struct wf_params){open, count}, name, "parameter"));
    return false;
}

bool wf_toolbox_bind(struct wf_arena *arena, const struct wf_toolbox *box, const char *name,
                     const struct wf_value *args, struct wf_tool_call *call, struct wf_error *err) {
    const struct wf_tool_call *offer = wf_toolbox_find(arena, box, name, err);
    if (!offer)
        return false;
    if (!wf_is_nothing(args) && !wf_is(args, WF_OBJECT))
        return WF_FAIL(err, WF_ERR_GUARD, "the arguments of %s must be an object", name);
    struct wf_object_builder given = {.arena = arena};
    for (size_t i = 0; i < wf_count(args); i++) {
        const struct wf_member *arg = &args->members[i];
        if (!is_open(offer, arg->key.ptr))
            return refuse_argument(arena, offer, arg->key.ptr, err);
        const struct wf_param *param = wf_params_find(&offer->tool->params, arg->key.ptr);
        wf_object_put_n(&given, arg->key, wf_schema_respell(arena, param->schema, arg->value));
    }
    *call = wf_call_with(arena, offer, wf_object_done(&given));
    return true;
}

bool wf_is_observation(const struct wf_scope *scope, const struct wf_value *error) {
    const int64_t deadline_ms = scope->caller.deadline_ms;
    if (wf_get(error, "unsafe_to_repeat"))
        return true; /* it was observed before */
    return !wf_error_is(error, WF_ERR_CONFLICT) && !wf_error_is(error, WF_ERR_BUDGET) &&
           !wf_memory_is_refusal(error) && !(deadline_ms && wf_monotonic_ms() >= deadline_ms);
}

/* A skill that fails may have had some of its effects. One that a rule stopped before the first can
 * be called again, once the rule is met. */
static bool may_have_acted(const struct wf_caller *caller, const struct wf_toolspec *tool,
                           const struct wf_result *failure, bool *acted, struct wf_error *err) {
    struct wf_attempts attempts = {0};
    if (!tool->skill && !wf_journal_attempts(caller->run->journal, caller->arena, caller->run->id,
                                             caller->key, &attempts, err))
        return false;
    *acted = tool->skill && tool->risk != WF_RISK_READ && failure->args;
    for (size_t i = 0; i < attempts.count; i++)
        *acted |= attempts.items[i].status == WF_CALL_ABANDONED;
    if (!*acted || !wf_is_rule_refusal(failure->error))
        return true;
    struct wf_effects effects = {0};
    const struct wf_effect_query query = {.run = caller->run->id, .within = caller->key};
    const bool ok = wf_journal_effects(caller->run->journal, caller->arena, query, &effects, err);
    *acted = effects.count > 0;
    return ok;
}

/* The model was told that the skill failed, and that stands. But a call in doubt inside it may have
 * an `undo`, so a rollback's replay still has to come to it. */
static enum wf_outcome settle_for_rollback(const struct wf_caller *caller,
                                           const struct wf_tool_call *call,
                                           const struct wf_value *told, struct wf_result *result) {
    if (!caller->run->past.rolling_back || caller->mode->does_work || !call->tool->skill ||
        !wf_get_bool(told, "unsafe_to_repeat", false))
        return WF_DONE;
    const enum wf_outcome outcome = wf_gate_call(caller, call, result);
    if (outcome == WF_WAITING || outcome == WF_STOPPED)
        return outcome;
    *result = (struct wf_result){0};
    return WF_DONE;
}

enum wf_outcome wf_toolbox_call(const struct wf_scope *scope, const struct wf_tool_call *call,
                                struct wf_result *result) {
    struct wf_arena *arena = scope->caller.arena;
    struct wf_scope own = *scope;
    struct wf_tool_call made = *call;
    made.scope = &own;
    if (!scope->caller.keep_failures)
        return wf_gate_call(&own.caller, &made, result);

    /* The gate journals no refusal, and a refusal may depend on the files or the flags of its day.
     */
    own.caller.tries.attempt = "";
    const struct wf_value *subject = WF_LIST_OF(
        arena, wf_string(arena, call->tool->backend_digest.hex), call->args, call->guards);
    struct wf_note note;
    enum wf_outcome outcome = wf_note_find(&own.caller, WF_NOTE_OBSERVED, subject, &note);
    if (outcome == WF_DONE && note.value)
        outcome = settle_for_rollback(&own.caller, &made, note.value, result);
    if (outcome != WF_DONE)
        return outcome;
    if (note.value) {
        result->error = note.value;
        return WF_FAILED;
    }
    outcome = wf_gate_call(&own.caller, &made, result);
    if (outcome != WF_FAILED || !wf_is_observation(scope, result->error))
        return outcome;
    struct wf_error err;
    bool acted;
    if (!may_have_acted(&own.caller, call->tool, result, &acted, &err))
        return wf_caller_fail(&own.caller, &err, result);
    result->error = wf_with(arena, result->error, "unsafe_to_repeat", wf_bool(acted));
    outcome = wf_note_put(&own.caller, &note, result->error);
    return outcome == WF_DONE ? WF_FAILED : outcome;
}

static void add_files(const char *artifacts, const struct wf_value *value,
                      struct wf_file_list *files) {
    for (size_t i = 0; i < wf_count(value); i++)
        add_files(artifacts, wf_child(value, i), files);
    if (wf_is(value, WF_STRING) && wf_path_within(value->string.ptr, artifacts) &&
        !strchr(value->string.ptr, '\n') && !wf_map_entry(&files->seen, value->string)->number++)
        wf_list_add(&files->paths, wf_string_n(files->paths.arena, value->string));
}

enum wf_outcome wf_collect_files(const struct wf_caller *caller, const struct wf_result *made,
                                 struct wf_file_list *files, struct wf_result *result) {
    const struct wf_run *run = caller->run;
    struct wf_error err;
    const struct wf_value *found =
        made->call ? wf_journal_artifacts_in(run->journal, caller->arena, run->id,
                                             wf_artifacts_folder(caller, made->call), &err)
                   : wf_or_null(made->output);
    if (!found)
        return wf_caller_fail(caller, &err, result);
    add_files(run->folders.artifacts, found, files);
    return WF_DONE;
}
