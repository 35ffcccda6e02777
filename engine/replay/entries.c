#include "replay/entries.h"

#include "base/file.h"
#include "journal/history.h"
#include "journal/lock.h"
#include "journal/requests.h"
#include "lang/kinds/kind.h"
#include "replay/match.h"
#include "replay/script.h"

#include <inttypes.h>

struct history {
    struct wf_arena *arena;
    const struct wf_program *program;
    const struct wf_value *calls, *keys; /* in the same order */
    struct wf_map doubted;               /* the ids of the calls that a person resolved */
    struct wf_map files;                 /* a call's id -> a list of its artifacts */
    struct wf_map asked;                 /* the steps that have asked a model */
};

static const struct wf_step *step_in(const struct wf_block *block, struct wf_str id) {
    for (size_t i = 0; block && i < block->step_count; i++)
        if (wf_str_equal(wf_str_of(block->steps[i].id), id))
            return &block->steps[i];
    return NULL;
}

/* NULL for a step that a model made up. */
static const struct wf_step *find_step(const struct wf_workflow *workflow, const char *bare_path) {
    const struct wf_block *block = workflow->body;
    const struct wf_step *step = NULL;
    for (const char *at = bare_path; *at;) {
        const struct wf_str id = {at, strcspn(at, "/")};
        at += id.len + (at[id.len] == '/');
        step = step_in(block, id);
        if (!step) {
            block = workflow && wf_str_equal(id, wf_str_of("finally")) ? workflow->finally : NULL;
            workflow = NULL;
            continue;
        }
        workflow = wf_step_tool(step) ? wf_step_tool(step)->skill : NULL;
        block = workflow ? workflow->body : wf_parts_of(step).body;
    }
    return step;
}

static const struct wf_toolspec *find_tool(const struct wf_program *program, const char *name) {
    for (size_t i = 0; i < program->tool_count; i++)
        if (wf_text_equal(program->tools[i]->name, name))
            return program->tools[i];
    return NULL;
}

static const char *id_of(const struct history *history, size_t call) {
    return wf_format(history->arena, "%" PRId64, wf_get_int(history->keys->items[call], "id", 0));
}

static const struct wf_value *error_of(struct wf_arena *arena, const struct wf_value *call) {
    const struct wf_value *error = wf_get(call, "error"), *hint = wf_get(error, "hint");
    return error ? WF_OBJECT_OF(arena, {"kind", wf_get(error, "kind")},
                                {"message", wf_get(error, "message")},
                                {"hint", wf_is_nothing(hint) ? NULL : hint},
                                {"status", wf_get(error, "status")})
                 : NULL;
}

static const struct wf_value *tool_entry(const struct history *history, size_t index,
                                         bool in_doubt) {
    struct wf_arena *arena = history->arena;
    const struct wf_value *call = history->calls->items[index];
    const struct wf_toolspec *tool = find_tool(history->program, wf_get_text(call, "tool"));
    struct wf_list_builder *files = wf_map_get(&history->files, id_of(history, index));
    return WF_OBJECT_OF(
        arena, {"step", wf_get(call, "step")}, {"tool", wf_get(call, "tool")},
        {"args", wf_match_exactly(arena, wf_without_defaults(arena, tool, wf_get(call, "args")))},
        {"files", files ? wf_list_done(files) : NULL},
        {"in_doubt", in_doubt ? wf_bool(true) : NULL},
        {"error", in_doubt ? NULL : error_of(arena, call)},
        {"output", in_doubt ? NULL : wf_get(call, "output")});
}

/* Only a prompt in the author's own words is held fixed: the engine's may change with a release. */
static const struct wf_value *authors_prompt(struct history *history, const struct wf_value *call) {
    const char *path = wf_get_text(call, "step");
    const struct wf_step *step =
        find_step(history->program->workflow, wf_bare_step_path(history->arena, path));
    const struct wf_value *messages = wf_get(wf_get(call, "request"), "messages");
    const bool is_first = !wf_map_entry(&history->asked, wf_str_of(path))->number++;
    return step && step->prompt && wf_step_asks_model(step) && !wf_parts_of(step).tools.count &&
                   is_first && wf_count(messages) == 1
               ? wf_get(wf_at(messages, 0), "content")
               : NULL;
}

static const struct wf_value *calls_of_model(struct wf_arena *arena,
                                             const struct wf_value *message) {
    const struct wf_value *made = wf_get(message, "tool_calls");
    struct wf_list_builder calls = {.arena = arena};
    for (size_t i = 0; wf_at(made, i); i++)
        wf_list_add(&calls, WF_OBJECT_OF(arena, {"tool", wf_get(made->items[i], "name")},
                                         {"args", wf_get(made->items[i], "arguments")},
                                         {"id", wf_get(made->items[i], "id")},
                                         {"invalid", wf_get(made->items[i], "invalid")},
                                         {"withheld", wf_get(made->items[i], "withheld")},
                                         {"again", wf_get(made->items[i], "again")}));
    return calls.count ? wf_list_done(&calls) : NULL;
}

static const struct wf_value *model_entry(struct history *history, const struct wf_value *call) {
    struct wf_arena *arena = history->arena;
    const struct wf_value *reply = wf_get(call, "reply"), *message = wf_get(reply, "message");
    const struct wf_value *calls = calls_of_model(arena, message), *value = wf_get(reply, "value");
    const struct wf_value *finish = wf_get(reply, "finish"), *unreadable = NULL;
    if (reply && !calls && !value && wf_get(wf_get(call, "request"), "schema"))
        unreadable = wf_get(reply, "unreadable") ? wf_get(reply, "unreadable")
                                                 : wf_string(arena, "it was empty");
    const struct wf_budget *budget = &history->program->workflow->budget;
    const struct wf_value *tokens = WF_OBJECT_OF(arena, {"input", wf_get(call, "input_tokens")},
                                                 {"output", wf_get(call, "output_tokens")});
    return WF_OBJECT_OF(arena, {"step", wf_get(call, "step")},
                        {"prompt", authors_prompt(history, call)},
                        {"model_error", error_of(arena, call)}, {"tool_calls", calls},
                        {"reply", calls   ? NULL
                                  : value ? value
                                          : wf_get(message, "content")},
                        {"unreadable", unreadable},
                        {"finish", wf_text_equal(wf_text(finish), "done") ? NULL : finish},
                        {"tokens", budget->tokens || budget->cost > 0 ? tokens : NULL});
}

static const struct wf_value *person_entry(struct wf_arena *arena, const struct wf_value *request) {
    const char *decision = wf_get_text(request, "decision");
    const struct wf_value *step = wf_get(request, "step"), *args = wf_get(request, "args");
    if (wf_text_equal(decision, "answer"))
        return WF_OBJECT_OF(arena, {"step", step},
                            {"answer", wf_or_null(wf_get(request, "value"))});
    /* Who edited it decides whether someone else is asked about the result. */
    if (wf_text_equal(decision, "approve") && wf_get(request, "value"))
        return WF_OBJECT_OF(arena, {"step", step}, {"decision", wf_get(request, "decision")},
                            {"args", wf_match_exactly(arena, args)},
                            {"edit", wf_get(wf_get(request, "value"), "args")},
                            {"by", wf_get(wf_get(request, "value"), "as")});
    if (wf_text_equal(decision, "event"))
        return WF_OBJECT_OF(arena, {"step", step}, {"event", wf_or_null(wf_get(request, "value"))},
                            {"name", wf_get(request, "reason")});
    if (wf_text_equal(decision, "timeout"))
        return WF_OBJECT_OF(arena, {"step", step}, {"timeout", wf_bool(true)},
                            {"args", wf_count(args) ? wf_match_exactly(arena, args) : NULL});
    /* A refused call has no entry of its own, and its error names the person. */
    const bool refused = wf_text_equal(decision, "reject") || wf_text_equal(decision, "fail");
    return WF_OBJECT_OF(arena, {"step", step}, {"decision", wf_get(request, "decision")},
                        {"args", refused && wf_count(args) ? wf_match_exactly(arena, args) : NULL},
                        {"output", wf_get(request, "value")}, {"reason", wf_get(request, "reason")},
                        {"by", refused ? wf_get(request, "by") : NULL});
}

static bool is_model(const struct history *history, size_t call) {
    return wf_text_equal(wf_get_text(history->calls->items[call], "kind"), "model");
}

/* A resume or an edit made the call again. A `retry` does too, but as another attempt. */
static bool replaces(const struct wf_value *later, const struct wf_value *earlier) {
    return !wf_value_equal(wf_get(later, "epoch"), wf_get(earlier, "epoch")) ||
           wf_value_equal(wf_get(later, "attempt"), wf_get(earlier, "attempt"));
}

/* A conversation that starts again replaces its later turns too. */
static void replace_turns(const struct history *history, size_t from, size_t to, bool *replaced) {
    const struct wf_value *step = wf_get(history->calls->items[to], "step");
    for (size_t i = from; i < to && is_model(history, to); i++)
        replaced[i] |=
            is_model(history, i) && wf_value_equal(wf_get(history->calls->items[i], "step"), step);
}

static const bool *find_replaced(const struct history *history) {
    const struct wf_value *keys = history->keys;
    bool *replaced = WF_NEW_ARRAY(history->arena, bool, keys->count);
    int64_t *before = WF_NEW_ARRAY(history->arena, int64_t, keys->count); /* from 1 */
    struct wf_map latest = {.arena = history->arena};
    for (size_t i = 0; i < keys->count; i++) {
        int64_t *last =
            &wf_map_entry(&latest, wf_str_of(wf_get_text(keys->items[i], "key")))->number;
        before[i] = *last;
        *last = (int64_t)i + 1;
        for (int64_t at = before[i]; at && !replaced[at - 1]; at = before[at - 1]) {
            if (!replaces(keys->items[i], keys->items[at - 1]))
                continue;
            replaced[at - 1] = true;
            if (wf_get(history->calls->items[at - 1], "reply"))
                replace_turns(history, (size_t)at, i, replaced);
        }
    }
    return replaced;
}

static void add_calls(struct history *history, struct wf_list_builder *entries) {
    const bool *replaced = find_replaced(history);
    for (size_t i = 0; i < history->keys->count; i++) {
        const struct wf_value *key = history->keys->items[i], *call = history->calls->items[i];
        /* Which ones were sent depends on how soon people decided. */
        if (wf_get(call, "lookup") ||
            wf_key_has((struct wf_call_key){wf_get_text(key, "key")}, WF_KEY_NOTIFY))
            continue;
        const char *status = wf_get_text(key, "status");
        const bool is_open = wf_text_equal(status, "started") || wf_text_equal(status, "in_doubt");
        const bool was_resolved = wf_map_get(&history->doubted, id_of(history, i)) != NULL;
        if (was_resolved || (is_open && !wf_get_int(key, "idempotent", 0)))
            wf_list_add(entries, tool_entry(history, i, true));
        else if (!replaced[i] && !is_open &&
                 !wf_key_has((struct wf_call_key){wf_get_text(key, "key")}, WF_KEY_TURN_NOTES) &&
                 !wf_key_has((struct wf_call_key){wf_get_text(key, "key")}, WF_KEY_CONDITION) &&
                 !wf_text_equal(status, "interrupted"))
            wf_list_add(entries, is_model(history, i) ? model_entry(history, call)
                                                      : tool_entry(history, i, false));
    }
}

/* An artifact's path is .../artifacts/CALL/NAME. */
static void sort_files(struct history *history, const struct wf_value *artifacts,
                       const char *run_folder) {
    const size_t skip = strlen(run_folder) + strlen("/artifacts/");
    for (size_t i = 0; i < artifacts->count; i++) {
        const struct wf_value *path = wf_get(artifacts->items[i], "path");
        if (!wf_starts_with(path->string.ptr, run_folder) || path->string.len <= skip)
            continue;
        const char *call = path->string.ptr + skip;
        struct wf_map_entry *entry =
            wf_map_entry(&history->files, (struct wf_str){call, strcspn(call, "/")});
        struct wf_list_builder *files = entry->pointer;
        if (!files) {
            entry->pointer = files = WF_NEW(history->arena, struct wf_list_builder);
            files->arena = history->arena;
        }
        wf_list_add(files, path);
    }
}

const struct wf_value *wf_recorded_entries(struct wf_journal *journal, struct wf_arena *arena,
                                           int64_t run, const struct wf_program *program,
                                           struct wf_error *err) {
    const struct wf_map empty = {.arena = arena};
    struct history history = {arena, program, NULL, NULL, empty, empty, empty};
    history.keys = wf_journal_call_keys(journal, arena, run, err);
    history.calls = history.keys ? wf_journal_list_calls(journal, arena, run,
                                                         (struct wf_call_query){0}, NULL, err)
                                 : NULL;
    const struct wf_value *decisions =
        history.calls ? wf_journal_decisions(journal, arena, run, err) : NULL;
    const struct wf_value *artifacts =
        decisions ? wf_journal_artifacts(journal, arena, run, err) : NULL;
    if (!artifacts)
        return NULL;
    sort_files(&history, artifacts, wf_run_folder(journal, arena, run));
    struct wf_list_builder entries = {.arena = arena};
    for (size_t i = 0; i < decisions->count; i++) {
        const struct wf_value *request = decisions->items[i];
        const char *about = wf_get_text(request, "fingerprint");
        if (wf_text_equal(wf_get_text(request, "kind"), "in_doubt"))
            wf_map_put(&history.doubted, wf_strndup(arena, about, strcspn(about, ".")), request);
        if (!wf_text_equal(wf_get_text(request, "kind"), "timer"))
            wf_list_add(&entries, person_entry(arena, request));
    }
    add_calls(&history, &entries);
    return wf_list_done(&entries);
}
