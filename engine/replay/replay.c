#include "replay/replay.h"

#include "app/runs/owned.h"
#include "base/file.h"
#include "base/json.h"
#include "journal/requests.h"
#include "journal/saved.h"
#include "replay/earlier.h"
#include "replay/match.h"
#include "replay/script.h"
#include "trigger/brings.h"
#include "trigger/fire.h"

#include <stdlib.h>

/* Steps look up their model's settings even where the test names none. */
#define UNNAMED_MODEL "openai/test"

static const struct wf_value *given(struct wf_script *script, const char *key) {
    return wf_from_portable(&script->paths, script->arena,
                            wf_yaml_value(wf_test_get(script->test, key)));
}

/* A variable is text, even where YAML read a number. */
static const struct wf_value *environment(struct wf_script *script) {
    const struct wf_yaml *written = wf_test_get(script->test, "env");
    struct wf_object_builder env = {.arena = script->arena};
    for (size_t i = 0; i < wf_yaml_count(written); i++)
        wf_object_put_n(&env, written->keys[i]->text,
                        wf_string(script->arena, written->items[i]->text.ptr));
    return wf_from_portable(&script->paths, script->arena, wf_object_done(&env));
}

static struct wf_start start_of(struct wf_script *script, const struct wf_replay *replay) {
    const struct wf_test_case *test = script->test;
    struct wf_arena *arena = script->arena;
    const char *id = wf_get_text(given(script, "run"), "id"),
               *model = wf_text(given(script, "model"));
    const struct wf_value *trusted = given(script, "trusted");
    struct wf_tool_lists *lists = WF_NEW(arena, struct wf_tool_lists);
    *lists = replay->tool_lists;
    lists->given = given(script, "mcp");
    lists->needs_all = true;
    script->env = environment(script);

    script->is_draft = replay->is_draft;
    return (struct wf_start){
        .tenant = WF_DEFAULT_TENANT,
        .id = id ? id : "test",
        .target = replay->sources ? replay->target : test->target,
        .sources = replay->sources,
        .folder = replay->sources ? replay->folder : test->folder,
        .workdir = script->paths.workdir,
        .inputs = given(script, "inputs"),
        .inputs_trusted = !trusted || trusted->boolean,
        .world = &script->world,
        .tool_lists = lists,
        .started_ms = test->started_ms,
        .options = {.allow = wf_test_names(arena, given(script, "allow")),
                    .deny = wf_test_names(arena, given(script, "deny")),
                    .model = model ? model : UNNAMED_MODEL,
                    .jobs = 1},
    };
}

static bool awaits_event(const struct wf_value *request, const char *name) {
    const struct wf_value *events = wf_get(request, "events");
    bool is_found = false;
    for (size_t i = 0; i < wf_count(events); i++)
        is_found |= wf_text_equal(wf_get_text(events->items[i], "name"), name);
    return is_found;
}

/* Whether the test decided any of them. */
static bool decide(struct wf_app *app, struct wf_script *script, const struct wf_value *pending) {
    bool decided = false;
    for (size_t i = 0; i < pending->count; i++) {
        const struct wf_test_entry *entry = wf_script_decision(script, pending->items[i]);
        if (!entry)
            continue;
        const struct wf_value *written =
            wf_from_portable(&script->paths, script->arena, entry->node->value);
        const struct wf_value *answer = wf_get(written, "answer");
        const char *by = wf_get_text(written, "by"), *token = by ? strstr(by, " (token ") : NULL;
        const struct wf_value *event = wf_get(written, "event");
        const char *name = wf_get_text(written, "name");
        if (name && !awaits_event(pending->items[i], name))
            wf_script_differ(script, entry->node, entry->step,
                             wf_format(script->arena, "it does not wait for the event %s", name),
                             NULL);
        const struct wf_new_decision decision = {
            .tenant = WF_DEFAULT_TENANT,
            .request = wf_get_text(pending->items[i], "id"),
            .decision = answer                       ? "answer"
                        : event                      ? "event"
                        : wf_get(written, "timeout") ? "timeout"
                                                     : wf_get_text(written, "decision"),
            .value = answer  ? answer
                     : event ? event
                             : wf_get(written, "output"),
            .reason = name ? name : wf_get_text(written, "reason"),
            .args = wf_get(written, "edit"),
            .by = by,
            .name = token ? wf_strndup(script->arena, by, (size_t)(token - by)) : by,
            .is_scripted = true,
        };
        struct wf_error err;
        decided = true;
        if (!wf_app_decide(app, script->arena, &decision, &err))
            wf_script_differ(script, entry->node, entry->step,
                             wf_format(script->arena, "the decision is refused: %s", err.message),
                             NULL);
    }
    return decided && !script->difference;
}

static bool give_state(struct wf_script *script, struct wf_error *err) {
    const struct wf_owned_run *owned = script->owned;
    const struct wf_state_spec *spec = owned->program->workflow->state;
    const struct wf_value *values = given(script, "state");
    const struct wf_value *trusted = wf_test_names(script->arena, given(script, "trusted_state"));
    for (size_t i = 0; i < wf_count(values) && !script->is_draft; i++)
        if (!spec || !wf_params_find(&spec->params, values->members[i].key.ptr))
            wf_script_differ(script, wf_test_get(script->test, "state")->keys[i], NULL,
                             "the workflow has no such name under `state`", NULL);
    const struct wf_state_change change = {
        owned->record.tenant, owned->record.workflow,
        WF_OBJECT_OF(script->arena, {"values", values}, {"trusted", trusted}),
        .for_run = owned->record.id};
    return !values || wf_journal_set_saved(owned->journal, &change, err);
}

static bool execute(struct wf_app *app, struct wf_script *script, struct wf_error *err) {
    for (;;) {
        enum wf_run_status status;
        if (!wf_owned_execute(script->owned, NULL, &status, err))
            return false;
        if (status != WF_RUN_WAITING)
            return true;
        const struct wf_pending_query all = {
            .tenant = WF_DEFAULT_TENANT, .run = script->owned->record.id, .with_waits = true};
        const struct wf_value *pending =
            wf_journal_pending(script->owned->journal, script->arena, all, err);
        if (!pending || !decide(app, script, pending))
            return pending != NULL;
    }
}

static void check_status(struct wf_script *script, const struct wf_yaml *expect,
                         const struct wf_value *report) {
    struct wf_arena *arena = script->arena;
    const struct wf_yaml *written = wf_yaml_get(expect, "status");
    const char *expected = written ? written->text.ptr : "succeeded";
    const char *status = wf_get_text(report, "status");
    if (wf_text_equal(expected, status))
        return;
    const struct wf_value *request = wf_at(wf_get(report, "pending"), 0);
    const struct wf_value *cause = request ? request : wf_get(report, "error");
    const char *step = wf_get_text(cause, "step"), *why = wf_get_text(cause, "message");
    const bool is_event = wf_get(request, "events") != NULL;
    const char *hint = is_event  ? "add its `event`, or `timeout: true`, under `calls`"
                       : request ? "add its `decision` or `answer` under `calls`"
                       : wf_text_equal(step, script->unanswered) &&
                               wf_text_equal(wf_get_text(cause, "kind"), "model")
                           ? "add its `reply` under `calls`, or its output under `stubs`"
                           : wf_get_text(cause, "hint");
    wf_script_differ(script, written ? written : expect, step,
                     why ? wf_format(arena, "%s: %s",
                                     is_event  ? "no event comes"
                                     : request ? "it waits for a person"
                                               : "it fails",
                                     why)
                         : "the run ends in another way",
                     WF_OBJECT_OF(arena, {"at", wf_string(arena, "status")},
                                  {"expected", wf_string(arena, expected)},
                                  {"actual", wf_get(report, "status")},
                                  {"hint", wf_string(arena, hint)}));
}

static void check_fields(struct wf_script *script, const struct wf_yaml *expected, const char *step,
                         const char *name, const struct wf_value *actual) {
    struct wf_arena *arena = script->arena;
    for (size_t i = 0; i < wf_yaml_count(expected); i++) {
        const char *key = expected->keys[i]->text.ptr;
        const struct wf_value *found =
            wf_match(arena, wf_format(arena, "%s%s", name, key),
                     wf_script_expected(script, expected->items[i]->value), wf_get(actual, key));
        if (found)
            wf_script_differ(script, expected->keys[i], step,
                             step ? "it ends in another way" : "the run gives another result",
                             found);
    }
}

static void check_steps(struct wf_script *script, const struct wf_yaml *expected,
                        const struct wf_value *steps) {
    struct wf_arena *arena = script->arena;
    struct wf_map by_path = {.arena = arena};
    for (size_t i = 0; i < wf_count(steps); i++)
        wf_map_put(&by_path, wf_get_text(wf_at(steps, i), "id"), wf_at(steps, i));
    for (size_t i = 0; i < wf_yaml_count(expected); i++) {
        const char *path = expected->keys[i]->text.ptr;
        const struct wf_yaml *written = expected->items[i];
        const struct wf_value *step = wf_map_get(&by_path, path);
        const struct wf_value *found =
            wf_yaml_is(written, WF_STRING)
                ? wf_match(arena, "status", written->value, wf_get(step, "status"))
                : NULL;
        if (!step || found)
            wf_script_differ(script, expected->keys[i], path,
                             step ? "it ends in another way" : "the run has no such step", found);
        check_fields(script, written, path, "", step);
    }
}

static void check_refusals(struct wf_script *script, const struct wf_yaml *expected,
                           const struct wf_value *refusals) {
    struct wf_arena *arena = script->arena;
    for (size_t i = 0; expected && (i < expected->count || i < wf_count(refusals)); i++) {
        const struct wf_value *refusal = wf_at(refusals, i);
        const char *step = wf_get_text(refusal, "step");
        if (i >= expected->count) {
            wf_script_differ(script, expected, step,
                             wf_format(arena, "a refusal that the test lacks: %s",
                                       wf_get_text(refusal, "message")),
                             NULL);
            continue;
        }
        const struct wf_yaml *written = expected->items[i];
        const struct wf_value *fields = wf_yaml_is(written, WF_STRING)
                                            ? WF_OBJECT_OF(arena, {"rule", written->value})
                                            : wf_script_expected(script, written->value);
        const struct wf_value *found =
            refusal ? wf_match(arena, wf_format(arena, "refused[%zu]", i),
                               WF_OBJECT_OF(arena, {"$has", fields}), refusal)
                    : NULL;
        if (!refusal || found)
            wf_script_differ(script, written, step,
                             refusal ? "another call is refused, or by another rule"
                                     : "no rule refuses this call",
                             found);
    }
}

/* The likeliest cause comes first: a run that went wrong leaves the later calls unmade. */
static void check_ending(struct wf_script *script, const struct wf_value *report) {
    const struct wf_yaml *expect = wf_test_get(script->test, "expect");
    if (!wf_text_equal(wf_get_text(report, "status"), "succeeded"))
        check_status(script, expect, report);
    check_refusals(script, wf_yaml_get(expect, "refused"), wf_get(report, "refusals"));
    wf_script_check_all_used(script);
    check_status(script, expect, report);
    check_steps(script, wf_yaml_get(expect, "steps"), wf_get(report, "steps"));
    check_fields(script, wf_yaml_get(expect, "error"), NULL, "error.", wf_get(report, "error"));
    check_fields(script, wf_yaml_get(expect, "saved"), NULL, "saved.", wf_get(report, "saved"));
    check_fields(script, wf_yaml_get(expect, "outputs"), NULL, "outputs.",
                 wf_get(report, "outputs"));
}

/* Sets the inputs that the test's `trigger` gives; null when its `when` is false. */
static bool fire_trigger(struct wf_script *script, struct wf_start *start, struct wf_diags *diags,
                         struct wf_error *err) {
    struct wf_arena *arena = script->arena;
    const struct wf_load_request request = {start->target, start->sources, start->folder,
                                            *start->tool_lists};
    const struct wf_value *written = given(script, "trigger");
    const struct wf_value *fields = wf_with(arena, written, "which", NULL);
    struct wf_loaded loaded;
    if (!wf_load(arena, &request, &loaded, diags, err))
        return false;
    const struct wf_live_trigger trigger = {
        .spec = wf_choose_trigger(arena, loaded.program->workflow, wf_get_text(written, "which"),
                                  fields, err)};
    const struct wf_value *brings =
        trigger.spec ? wf_made_up_brings(arena, trigger.spec, fields, start->started_ms, err)
                     : NULL;
    start->inputs_trusted = false;
    start->inputs = brings ? wf_trigger_inputs(&(struct wf_trigger_host){.world = start->world},
                                               arena, &trigger, brings, err)
                           : NULL;
    return start->inputs != NULL;
}

static bool judge(struct wf_script *script, struct wf_replay *replay,
                  const struct wf_value *report) {
    replay->ending = wf_to_portable(&script->paths, script->arena, report);
    check_ending(script, replay->ending);
    replay->difference = script->difference;
    replay->used = wf_list_done(&script->used);
    return true;
}

static bool replay_in(struct wf_app *app, struct wf_script *script, struct wf_replay *replay,
                      struct wf_diags *diags, struct wf_error *err) {
    struct wf_arena *arena = script->arena;
    struct wf_start start = start_of(script, replay);
    const bool is_triggered = wf_test_get(script->test, "trigger") != NULL;
    if (is_triggered && !fire_trigger(script, &start, diags, err))
        return false;
    if (is_triggered && wf_is(start.inputs, WF_NULL))
        return judge(script, replay, WF_OBJECT_OF(arena, {"status", wf_string(arena, "filtered")}));
    struct wf_owned_run *owned = script->owned = wf_app_start(app, &start, diags, err);
    if (!owned)
        return false;
    script->paths.artifacts =
        wf_path_join(arena, wf_run_folder(owned->journal, arena, owned->record.id), "artifacts");
    replay->watch(owned);
    const struct wf_value *report =
        give_state(script, err) &&
                wf_give_earlier_messages(owned->journal, arena, &owned->record,
                                         given(script, "earlier"), err) &&
                execute(app, script, err)
            ? wf_app_report(app, arena, start.tenant, start.id, WF_REPORT_STEP_OUTPUTS, err)
            : NULL;
    replay->watch(NULL);
    wf_owned_close(owned);
    return report && judge(script, replay, report);
}

bool wf_test_replay(struct wf_arena *arena, const struct wf_test_case *test,
                    struct wf_replay *replay, struct wf_diags *diags, struct wf_error *err) {
    const char *parent = getenv("TMPDIR");
    char *pattern = wf_format(arena, "%s/wfrun-test-XXXXXX", parent && parent[0] ? parent : "/tmp");
    const char *root = mkdtemp(pattern) ? wf_path_resolve(arena, pattern) : NULL;
    if (!root)
        return wf_file_error(err, "make the folder", pattern);
    wf_schemas_admit_masks();
    struct wf_script script;
    wf_script_open(&script, arena, test, wf_path_join(arena, root, "work"));
    struct wf_app *app = wf_app_new(wf_path_join(arena, root, "state"));
    wf_app_finish_traces(app, &(struct wf_error){0}); /* a replay is not traced */
    const bool ran = wf_make_folders(script.paths.workdir, 0777, err) &&
                     replay_in(app, &script, replay, diags, err);
    wf_app_free(app);
    struct wf_error ignored;
    wf_remove_tree(root, &ignored);
    return ran;
}
