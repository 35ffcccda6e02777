#include "run/scope.h"

#include "base/json.h"
#include "gate/secrets.h"
#include "lang/compiler/absent.h"
#include "run/approval.h"

struct wf_scope wf_scope_under(const struct wf_scope *scope, enum wf_key_part part) {
    struct wf_scope inner = *scope;
    inner.caller.key = wf_key_add(scope->caller.arena, scope->caller.key, part);
    return inner;
}

struct wf_scope wf_scope_numbered(const struct wf_scope *scope, enum wf_key_part part,
                                  int64_t number) {
    struct wf_scope inner = *scope;
    inner.caller.key = wf_key_numbered(scope->caller.arena, scope->caller.key, part, number);
    return inner;
}

void wf_scope_bind(struct wf_scope *scope, const char *name, const struct wf_value *value,
                   bool trusted) {
    struct wf_local *local = WF_NEW(scope->caller.arena, struct wf_local);
    *local = (struct wf_local){scope->locals, name, value, trusted, NULL};
    scope->locals = local;
}

bool wf_scope_halted(const struct wf_scope *scope) {
    for (const struct wf_halt *halt = scope->halt; halt; halt = halt->outer)
        if (atomic_load(&halt->raised))
            return true;
    return false;
}

void wf_scope_heed_halt(struct wf_scope *scope) {
    if (wf_scope_halted(scope))
        scope->caller.mode = wf_mode_after_failure(scope->caller.mode);
}

const struct wf_slot *wf_scope_slot(const struct wf_scope *scope, const struct wf_step *step) {
    for (const struct wf_frame *frame = scope->frame; frame; frame = frame->outer)
        if (frame->block == step->block)
            return &frame->slots[step->index];
    return NULL;
}

/* To a `finally` that really runs, such a step was skipped. */
bool wf_slot_is_unknown(const struct wf_scope *scope, const struct wf_slot *slot) {
    return slot && slot->outcome == WF_UNKNOWN && !scope->caller.mode->does_work;
}

const char *wf_status_name(enum wf_outcome outcome, const struct wf_result *result) {
    static const char *const names[] = {
        [WF_DONE] = "succeeded",  [WF_FAILED] = "failed",       [WF_SKIPPED] = "skipped",
        [WF_WAITING] = "waiting", [WF_STOPPED] = "interrupted", [WF_UNKNOWN] = "would_run",
    };
    if (outcome == WF_UNKNOWN && result->depends)
        return "may_run";
    return outcome == WF_DONE && result->partial ? "partial" : names[outcome];
}

static const struct wf_local *find_local(const struct wf_scope *scope, const char *name) {
    const struct wf_local *local = scope->locals;
    while (local && strcmp(local->name, name) != 0)
        local = local->outer;
    return local;
}

/* To `finally`, a step that never ended was skipped. */
static const struct wf_value *read_step(struct wf_arena *arena, const struct wf_slot *slot,
                                        enum wf_step_field field) {
    const bool ran =
        slot && slot->ended && (slot->outcome == WF_DONE || slot->outcome == WF_FAILED);
    if (field == WF_FIELD_STATUS)
        return wf_string(arena, ran ? wf_status_name(slot->outcome, &slot->result) : "skipped");
    if (field == WF_FIELD_ERRORS)
        return ran && slot->result.errors ? slot->result.errors : wf_empty_list();
    if (field == WF_FIELD_ERROR)
        return ran ? slot->result.error : NULL;
    if (!ran || slot->outcome != WF_DONE)
        return NULL;
    if (field == WF_FIELD_SUMMARY)
        return wf_string(arena, slot->result.summary);
    if (field == WF_FIELD_ARGS)
        return slot->result.kept_args;
    return field == WF_FIELD_ROUNDS ? slot->result.rounds : slot->result.output;
}

static bool lacks(const struct wf_slot *slot, const struct wf_ref *ref) {
    if (!slot || ref->guarded || ref->field == WF_FIELD_STATUS || ref->field == WF_FIELD_ERROR ||
        ref->field == WF_FIELD_ERRORS)
        return false;
    if (!slot->ended || slot->outcome != WF_DONE)
        return true;
    const struct wf_value *lacking = slot->result.lacking;
    if (!lacking || ref->field != WF_FIELD_OUTPUT || ref->is_tested)
        return false;
    return !wf_is(lacking, WF_LIST) || (ref->member && wf_list_has_text(lacking, ref->member));
}

static const struct wf_value *read_ref(const void *context, struct wf_arena *arena,
                                       const struct wf_ref *ref) {
    struct wf_reader *reader = (struct wf_reader *)context;
    const struct wf_scope *scope = reader->scope;
    switch (ref->kind) {
    case WF_REF_INPUT:
        return ref->name ? wf_get(scope->inputs, ref->name) : scope->inputs;
    case WF_REF_ENV:
        return wf_get(scope->caller.run->given.env, ref->name);
    case WF_REF_RUN: {
        const struct wf_value *field = wf_get(scope->ending, ref->name);
        return field ? field : wf_run_field(scope->caller.run, arena, ref->name);
    }
    case WF_REF_STEP: {
        const struct wf_slot *slot = wf_scope_slot(scope, ref->step);
        if (wf_slot_is_unknown(scope, slot)) {
            reader->met_unknown = true;
            return &wf_undecided;
        }
        return !reader->takes_stand_ins && lacks(slot, ref) ? &wf_lacking
                                                            : read_step(arena, slot, ref->field);
    }
    case WF_REF_LOCAL: {
        const struct wf_local *local = find_local(scope, ref->name);
        return local ? local->value : NULL;
    }
    default:
        return NULL;
    }
}

static bool trusts_ref(const struct wf_scope *scope, const struct wf_ref *ref) {
    switch (ref->kind) {
    case WF_REF_INPUT:
        return ref->name ? !wf_list_has_text(scope->untrusted_inputs, ref->name)
                         : wf_count(scope->untrusted_inputs) == 0;
    case WF_REF_RUN:
        return strcmp(ref->name, "error") != 0;
    case WF_REF_STEP: {
        const struct wf_slot *slot = wf_scope_slot(scope, ref->step);
        return ref->field == WF_FIELD_STATUS ||
               (ref->field == WF_FIELD_OUTPUT && slot &&
                (slot->outcome != WF_DONE || slot->result.trusted));
    }
    case WF_REF_LOCAL: {
        const struct wf_local *local = find_local(scope, ref->name);
        return local && (local->trusted ||
                         (ref->member && wf_list_has_text(local->trusted_members, ref->member)));
    }
    default:
        return ref->kind != WF_REF_HISTORY;
    }
}

bool wf_trusts(const struct wf_scope *scope, const struct wf_template *template) {
    for (size_t i = 0; i < template->ref_count && !template->is_escaped; i++)
        if (!trusts_ref(scope, template->refs[i]))
            return false;
    return true;
}

/* Not at a deadline: a replay must come to the same value, however fast it is. */
static bool is_stopping(const void *context) {
    return wf_run_stopping(((const struct wf_reader *)context)->scope->caller.run);
}

struct wf_env wf_reader_env(struct wf_reader *reader) {
    return (struct wf_env){.read = read_ref,
                           .context = reader,
                           .is_stopping = is_stopping,
                           .history = reader->history};
}

const struct wf_value *wf_reader_eval(struct wf_reader *reader, const struct wf_template *template,
                                      struct wf_error *err) {
    const struct wf_caller *caller = &reader->scope->caller;
    const struct wf_env env = wf_reader_env(reader);
    const struct wf_value *value = wf_template_eval(caller->arena, template, &env, err);
    wf_trace_template(caller, template, &env, value);
    return value;
}

enum wf_outcome wf_eval(const struct wf_scope *scope, const struct wf_template *template,
                        const struct wf_value **value, struct wf_result *result) {
    if (!template)
        return WF_DONE;
    struct wf_reader reader = {.scope = scope};
    struct wf_error err;
    *value = wf_reader_eval(&reader, template, &err);
    if (!*value && reader.met_unknown) {
        result->depends = true;
        return WF_UNKNOWN;
    }
    return *value ? WF_DONE : wf_caller_fail(&scope->caller, &err, result);
}

enum wf_outcome wf_eval_text(const struct wf_scope *scope, const struct wf_template *template,
                             const char **text, struct wf_result *result) {
    const struct wf_value *value = NULL;
    const enum wf_outcome outcome = wf_eval(scope, template, &value, result);
    if (!value)
        return outcome;
    *text = wf_text_whole(scope->caller.arena, wf_value_text(scope->caller.arena, value));
    wf_secrets_trace(wf_run_secrets(scope->caller.run), value, wf_str_of(*text), wf_str_of(*text));
    return outcome;
}

enum wf_outcome wf_eval_condition(const struct wf_scope *scope, const struct wf_template *template,
                                  bool *holds, struct wf_result *result) {
    const struct wf_value *value = NULL;
    const enum wf_outcome outcome = wf_eval(scope, template, &value, result);
    if (!value)
        return outcome;
    *holds = value->type == WF_BOOL && value->boolean;
    if (value->type == WF_BOOL || value->type == WF_NULL)
        return WF_DONE;
    struct wf_error err;
    wf_error_set(&err, WF_ERR_EXPRESSION, "a condition must be true or false, not %s",
                 wf_json_brief(scope->caller.arena, value, 80));
    wf_error_hint(&err, "compare it with something, as in `... == 'yes'` or `len(...) > 0`");
    err.loc = template->loc;
    return wf_caller_fail(&scope->caller, &err, result);
}

enum wf_outcome wf_eval_bindings(const struct wf_scope *scope, const struct wf_bindings *bindings,
                                 const struct wf_value **object, struct wf_result *result) {
    struct wf_object_builder values = {.arena = scope->caller.arena};
    for (size_t i = 0; i < bindings->count; i++) {
        const struct wf_value *value = NULL;
        if (wf_template_reads_history(bindings->items[i].value))
            continue;
        const enum wf_outcome outcome = wf_eval(scope, bindings->items[i].value, &value, result);
        if (outcome != WF_DONE)
            return outcome;
        wf_object_put(&values, bindings->items[i].name, value);
    }
    *object = wf_object_done(&values);
    return WF_DONE;
}

/* Whether a `within` or `hosts` in the guard `value` may come from an untrusted value. */
static bool has_untrusted_bounds(const struct wf_scope *scope, const struct wf_template *template,
                                 const struct wf_value *value) {
    const bool is_object = template->kind == WF_TEMPLATE_OBJECT;
    if (wf_trusts(scope, template))
        return false;
    if (!is_object && template->kind != WF_TEMPLATE_LIST)
        return wf_count(value) > 0;
    for (size_t i = 0; i < template->part_count; i++) {
        const struct wf_template *part = template->parts[i];
        const char *key = is_object ? template->keys[i].ptr : "";
        const bool bounds = strcmp(key, "within") == 0 || strcmp(key, "hosts") == 0;
        if (bounds ? !wf_trusts(scope, part)
                   : strcmp(key, "enum") != 0 &&
                         has_untrusted_bounds(scope, part,
                                              is_object ? wf_get(value, key) : wf_at(value, i)))
            return true;
    }
    return false;
}

/* Adds the trusted choices that the guard `value` leaves, for itself or for its items. */
static void add_offered(const struct wf_scope *scope, const struct wf_template *template,
                        const struct wf_value *value, struct wf_list_builder *offered) {
    for (size_t i = 0; template->kind == WF_TEMPLATE_OBJECT && i < template->part_count; i++) {
        const char *key = template->keys[i].ptr;
        if (strcmp(key, "items") == 0)
            add_offered(scope, template->parts[i], wf_get(value, key), offered);
        if (WF_IS_ONE_OF(key, "enum", "const") && !wf_trusts(scope, template->parts[i]))
            return;
    }
    if (template->kind != WF_TEMPLATE_OBJECT && !wf_trusts(scope, template))
        return;
    if (template->kind != WF_TEMPLATE_OBJECT && wf_get(value, "items"))
        add_offered(scope, template, wf_get(value, "items"), offered);
    wf_list_add(offered, wf_get(value, "const"));
    for (size_t i = 0; i < wf_count(wf_get(value, "enum")); i++)
        wf_list_add(offered, wf_at(wf_get(value, "enum"), i));
}

/* Where null is a value, an argument that only hands on what is absent must be absent too. */
static const struct wf_value *without_absent(const struct wf_scope *scope,
                                             const struct wf_tool_use *use,
                                             const struct wf_value *args) {
    struct wf_reader reader = {.scope = scope};
    const struct wf_env env = wf_reader_env(&reader);
    for (size_t i = 0; i < use->with.count; i++) {
        const struct wf_binding *arg = &use->with.items[i];
        const struct wf_param *param = wf_is(wf_get(args, arg->name), WF_NULL)
                                           ? wf_params_find(&use->tool->params, arg->name)
                                           : NULL;
        if (param && param->keeps_null && !param->required &&
            wf_template_is_absent(scope->caller.arena, arg->value, &env, NULL))
            args = wf_with(scope->caller.arena, args, arg->name, NULL);
    }
    return args;
}

void wf_weigh_guards(const struct wf_scope *scope, const struct wf_tool_use *use,
                     struct wf_tool_call *call) {
    struct wf_list_builder guards = {.arena = scope->caller.arena}, offered = guards;
    for (size_t i = 0; i < use->guards.count; i++) {
        const struct wf_binding *guard = &use->guards.items[i];
        add_offered(scope, guard->value, wf_get(call->guards, guard->name), &offered);
        if (has_untrusted_bounds(scope, guard->value, wf_get(call->guards, guard->name)))
            wf_list_add(&guards, wf_string(guards.arena, guard->name));
    }
    call->untrusted_guards = wf_list_done(&guards);
    call->offered = wf_list_done(&offered);
}

enum wf_outcome wf_eval_use(const struct wf_scope *scope, const struct wf_tool_use *use,
                            struct wf_tool_call *call, struct wf_result *result) {
    *call = (struct wf_tool_call){
        .tool = use->tool, .scope = scope, .approval = wf_approval_in(scope, use)};
    enum wf_outcome outcome = wf_eval_bindings(scope, &use->with, &call->args, result);
    call->args = without_absent(scope, use, call->args);
    if (outcome == WF_DONE)
        outcome = wf_eval_bindings(scope, &use->guards, &call->guards, result);
    struct wf_list_builder untrusted = {.arena = scope->caller.arena};
    for (size_t i = 0; i < use->with.count; i++) {
        const struct wf_binding *arg = &use->with.items[i];
        if (!wf_is_nothing(wf_get(call->args, arg->name)) && !wf_trusts(scope, arg->value))
            wf_list_add(&untrusted, wf_string(untrusted.arena, arg->name));
    }
    call->untrusted = wf_list_done(&untrusted);
    wf_weigh_guards(scope, use, call);
    return outcome;
}

enum wf_outcome wf_eval_returns(const struct wf_scope *scope, const struct wf_step *step,
                                const struct wf_schema **schema, struct wf_result *result) {
    *schema = step->returns_schema;
    const struct wf_value *source = NULL;
    const enum wf_outcome outcome =
        *schema ? WF_DONE : wf_eval(scope, step->returns, &source, result);
    if (!source)
        return outcome;
    struct wf_error err;
    *schema = wf_schema_load(scope->caller.arena, source, WF_SCHEMA_AUTHORED, &err);
    if (*schema)
        return WF_DONE;
    err.kind = WF_ERR_EXPRESSION;
    wf_error_prefix(&err, "the computed `returns` is not a usable schema: ");
    err.loc = step->returns->loc;
    return wf_caller_fail(&scope->caller, &err, result);
}
