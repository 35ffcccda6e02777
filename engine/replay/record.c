/* The journal gives a draft. A replay of the draft against the run's own files then shows which of
 * its entries are needed, and in what order; and a last one, that the test passes. */
#include "replay/record.h"

#include "app/load/load.h"
#include "app/state.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "gate/secrets.h"
#include "journal/once.h"
#include "journal/saved.h"
#include "journal/sealing.h"
#include "lang/backends/mcp.h"
#include "lang/yaml/write.h"
#include "replay/earlier.h"
#include "replay/entries.h"
#include "replay/match.h"
#include "replay/portable.h"
#include "replay/replay.h"

struct recorder {
    struct wf_arena *arena;
    const struct wf_record_request *request;
    struct wf_run_record run;
    const struct wf_value *report;
    const struct wf_program *program;
    const char *path;
};

static const char *relative_path(struct wf_arena *arena, const char *folder, const char *path) {
    const char *up = "";
    for (; !wf_path_within(path, folder); folder = wf_path_folder(arena, folder))
        up = wf_format(arena, "%s../", up);
    path += strlen(folder);
    return wf_format(arena, "%s%s", up, *path == '/' ? path + 1 : *path ? path : ".");
}

static const char *resolved(struct wf_arena *arena, const char *folder, const char *path) {
    const char *whole = wf_path_join(arena, folder, path), *real = wf_path_resolve(arena, whole);
    return real ? real : whole;
}

static const struct wf_value *from_test(const struct recorder *recorder, const char *file) {
    struct wf_arena *arena = recorder->arena;
    const char *folder = wf_get_text(recorder->run.definition, "folder");
    return wf_string(
        arena, relative_path(arena, resolved(arena, "/", wf_path_folder(arena, recorder->path)),
                             resolved(arena, folder, file)));
}

/* NULL for a shipped skill, a call and a goal. */
static const char *own_file(const struct recorder *recorder) {
    const char *root = wf_get_text(wf_get(recorder->run.definition, "sources"), "root");
    return root && !wf_starts_with(root, WF_BUILTIN_PREFIX) ? root : NULL;
}

static const char *usual_place(const struct recorder *recorder, const char *folder) {
    struct wf_arena *arena = recorder->arena;
    const char *file = own_file(recorder);
    if (!file)
        return wf_format(arena, "%s/%s.test.yaml", folder, recorder->run.workflow);
    file = resolved(arena, wf_get_text(recorder->run.definition, "folder"), file);
    const char *dot = strrchr(wf_path_name(file), '.');
    return wf_format(arena, "%.*s.test.yaml", (int)(dot ? (size_t)(dot - file) : strlen(file)),
                     file);
}

static const struct wf_value *unless_empty(const struct wf_value *value) {
    return wf_count(value) ? value : NULL;
}

/* What the compiler needs of each MCP server, so that the test starts none. */
static const struct wf_value *tool_lists(const struct recorder *recorder) {
    struct wf_arena *arena = recorder->arena;
    const struct wf_value *lists = NULL;
    for (size_t i = 0; i < recorder->program->tool_count; i++) {
        const struct wf_mcp_spec *mcp = recorder->program->tools[i]->mcp;
        const struct wf_mcp_server *server = mcp ? mcp->server : NULL;
        if (!server)
            continue;
        const struct wf_value *before = wf_get(lists, server->name);
        struct wf_list_builder tools = {.arena = arena};
        for (size_t k = 0; k < wf_count(before); k++)
            wf_list_add(&tools, before->items[k]);
        for (size_t k = 0; k < server->named.count; k++)
            if (!wf_list_has(before, server->named.items[k]))
                wf_list_add(&tools, server->named.items[k]);
        lists = wf_with(arena, lists, server->name, wf_list_done(&tools));
    }
    return lists;
}

/* The flags of a `wfrun do`. Among its tools, only a path has a slash or an ending. */
static const struct wf_value *pursuit(const struct recorder *recorder,
                                      const struct wf_value *target) {
    struct wf_arena *arena = recorder->arena;
    const struct wf_value *given = wf_get(target, "tools");
    struct wf_list_builder tools = {.arena = arena};
    for (size_t i = 0; i < wf_count(given); i++) {
        const char *word = wf_text(given->items[i]);
        const bool is_path = wf_is_source_path(word);
        wf_list_add(&tools, is_path ? wf_stringf(arena, "./%s", wf_text(from_test(recorder, word)))
                                    : given->items[i]);
    }
    return WF_OBJECT_OF(arena, {"tools", unless_empty(wf_list_done(&tools))},
                        {"plan", wf_bool(wf_get_bool(target, "plan", false))},
                        {"max_steps", wf_get(target, "max_steps")});
}

static const struct wf_value *heading(const struct recorder *recorder) {
    struct wf_arena *arena = recorder->arena;
    const struct wf_run_record *run = &recorder->run;
    const struct wf_value *target = wf_get(run->definition, "target"), *settings = run->settings;
    struct wf_list_builder imports = {.arena = arena};
    for (size_t i = 0; i < wf_count(wf_get(target, "imports")); i++)
        wf_list_add(&imports, from_test(recorder, wf_text(wf_at(wf_get(target, "imports"), i))));
    const struct wf_value *model = wf_get(settings, "model");
    return WF_OBJECT_OF(
        arena,
        {"workflow",
         own_file(recorder) ? from_test(recorder, own_file(recorder)) : wf_get(target, "workflow")},
        {"call", wf_get(target, "call")}, {"import", unless_empty(wf_list_done(&imports))},
        {"do", wf_get(target, "goal") ? pursuit(recorder, target) : NULL},
        {"inputs", unless_empty(run->inputs)},
        {"trusted", wf_get_bool(settings, "trusted", false) ? NULL : wf_bool(false)},
        {"env", unless_empty(wf_get(settings, "env"))},
        {"allow", unless_empty(wf_get(settings, "allow"))},
        {"deny", unless_empty(wf_get(settings, "deny"))},
        {"model", !recorder->program->model_step_count ? NULL
                  : model                              ? model
                                                       : wf_get(settings, "default_model")},
        {"mcp", tool_lists(recorder)},
        {"run",
         WF_OBJECT_OF(arena, {"id", wf_string(arena, run->name)},
                      {"started", wf_string(arena, wf_format_time(arena, run->created_ms))})});
}

static const struct wf_value *each_exactly(struct wf_arena *arena, const struct wf_value *outputs) {
    struct wf_object_builder exact = {.arena = arena};
    for (size_t i = 0; i < wf_count(outputs); i++)
        wf_object_put_n(&exact, outputs->members[i].key,
                        wf_match_exactly(arena, outputs->members[i].value));
    return unless_empty(wf_object_done(&exact));
}

static const struct wf_value *expectation(struct wf_arena *arena, const struct wf_value *ending) {
    const struct wf_value *error = wf_get(ending, "error");
    const struct wf_value *refusals = wf_get(ending, "refusals");
    struct wf_list_builder refused = {.arena = arena};
    for (size_t i = 0; i < wf_count(refusals); i++)
        wf_list_add(&refused, WF_OBJECT_OF(arena, {"rule", wf_get(refusals->items[i], "rule")},
                                           {"tool", wf_get(refusals->items[i], "tool")}));
    return WF_OBJECT_OF(arena, {"status", wf_get(ending, "status")},
                        {"refused", unless_empty(wf_list_done(&refused))},
                        {"error", unless_empty(WF_OBJECT_OF(arena, {"kind", wf_get(error, "kind")},
                                                            {"step", wf_get(error, "step")}))},
                        {"outputs", each_exactly(arena, wf_get(ending, "outputs"))},
                        {"saved", each_exactly(arena, wf_get(ending, "saved"))});
}

/* A test cannot cut a run short; it ends where its answers do. */
static bool ended_by_hand(const struct recorder *recorder) {
    const char *status = wf_get_text(recorder->report, "status");
    return wf_text_equal(status, "interrupted") || wf_text_equal(status, "cancelled");
}

/* Whether the replay's ending is the one to expect. --out gave the run's outputs other paths, and
 * what is computed from a mask is not what its secret gave. */
static bool differs_by_design(const struct recorder *recorder, const char *yaml,
                              const struct wf_value *difference) {
    const char *at = wf_get_text(difference, "at");
    return at && (ended_by_hand(recorder)
                      ? strcmp(at, "status") == 0
                      : (wf_get(recorder->run.settings, "out") || strstr(yaml, WF_MASK)) &&
                            (wf_starts_with(at, "outputs.") || wf_starts_with(at, "saved.")));
}

static const struct wf_value *hide_in_entry(void *masker, const struct wf_value *entry) {
    return wf_hide_in_record(masker, entry);
}

/* The journal gives its secrets masked. But it may be older than their being known as such. */
static const struct wf_value *hide_secrets(const struct recorder *recorder,
                                           struct wf_journal *journal,
                                           const struct wf_value *test) {
    struct wf_arena *arena = recorder->arena;
    const struct wf_noticer noticer = {arena, wf_secrets_new(),
                                       wf_origins_find(arena, recorder->program)};
    const struct wf_masker masker = {arena, noticer.secrets, WF_HIDE_IN_RESULTS};
    const struct wf_params *inputs = &recorder->program->workflow->inputs;
    wf_secrets_add_environment(noticer.secrets, NULL, recorder->program);
    wf_journal_load_secrets(journal, recorder->run.id, noticer.secrets, &(struct wf_error){0});
    test = wf_with(arena, test, "inputs",
                   wf_notice_args(&noticer, inputs, wf_get(test, "inputs"), NULL));
    test = wf_with(arena, test, "env", wf_notice_variables(&noticer, wf_get(test, "env")));
    for (size_t i = 0; i < wf_count(wf_get(test, "calls")); i++) {
        const struct wf_value *call = wf_at(wf_get(test, "calls"), i);
        for (size_t k = 0; k < recorder->program->tool_count; k++)
            if (wf_text_equal(recorder->program->tools[k]->name, wf_get_text(call, "tool")))
                wf_notice_output(&noticer, recorder->program->tools[k], wf_get_text(call, "step"),
                                 wf_get(call, "output"));
    }
    const struct wf_masker wider = {arena, noticer.secrets, WF_HIDE_IN_ACCOUNTS};
    test = wf_with(arena, test, "calls",
                   wf_value_map(arena, wf_get(test, "calls"), hide_in_entry, (void *)&wider));
    static const char *const parts[] = {"inputs", "env", "earlier", "expect"};
    for (size_t i = 0; i < WF_COUNT(parts); i++)
        test = wf_with(arena, test, parts[i], wf_hide_in_value(&masker, wf_get(test, parts[i])));
    /* It may borrow from the set. */
    test = wf_value_copy(arena, test);
    wf_secrets_free(noticer.secrets);
    return test;
}

/* A summary is cut at a length, so one that holds a path is cut elsewhere on another machine. */
static const struct wf_value *without_unsteady_prompts(struct wf_arena *arena,
                                                       const struct wf_value *entries) {
    struct wf_list_builder kept = {.arena = arena};
    for (size_t i = 0; i < entries->count; i++) {
        const struct wf_value *entry = entries->items[i];
        const char *prompt = wf_get_text(entry, "prompt");
        const bool is_unsteady =
            prompt && strstr(prompt, "...") &&
            (strstr(prompt, WF_WORKDIR_MARK) || strstr(prompt, WF_ARTIFACTS_MARK));
        wf_list_add(&kept, is_unsteady ? wf_with(arena, entry, "prompt", NULL) : entry);
    }
    return wf_list_done(&kept);
}

/* Adds what the run had from other runs. */
static const struct wf_value *with_inheritance(const struct recorder *recorder,
                                               struct wf_journal *journal,
                                               const struct wf_value *test, struct wf_error *err) {
    struct wf_arena *arena = recorder->arena;
    const struct wf_state_spec *spec = recorder->program->workflow->state;
    const struct wf_value *read = wf_journal_state_of_run(journal, arena, recorder->run.id, err);
    const struct wf_value *stubs =
        read ? wf_journal_shared_outputs(journal, arena, recorder->run.id, err) : NULL;
    const struct wf_value *earlier =
        stubs && recorder->program->has_history
            ? wf_recorded_earlier_messages(journal, arena, &recorder->run, err)
            : wf_empty_list();
    if (!stubs || !earlier)
        return NULL;
    test = wf_with(arena, test, "earlier", unless_empty(earlier));
    const struct wf_value *contents = NULL;
    for (size_t i = 0; spec && i < spec->params.count; i++) {
        const char *name = spec->params.items[i].name;
        contents = wf_state_with(arena, contents, name, wf_get(wf_get(read, "state"), name),
                                 wf_list_has_text(wf_get(read, "trusted"), name));
    }
    test = wf_with(arena, test, "state", unless_empty(wf_get(contents, "values")));
    test = wf_with(arena, test, "trusted_state", unless_empty(wf_get(contents, "trusted")));
    return wf_with(arena, test, "stubs", unless_empty(stubs));
}

static const struct wf_value *draft(const struct recorder *recorder, struct wf_journal *journal,
                                    struct wf_error *err) {
    struct wf_arena *arena = recorder->arena;
    const struct wf_run_record *run = &recorder->run;
    const struct wf_value *entries =
        wf_recorded_entries(journal, arena, run->id, recorder->program, err);
    const struct wf_value *start =
        entries ? with_inheritance(recorder, journal, heading(recorder), err) : NULL;
    if (!start)
        return NULL;
    struct wf_portable paths =
        wf_portable_new(arena, wf_get_text(run->settings, "workdir"),
                        wf_path_join(arena, wf_run_folder(journal, arena, run->id), "artifacts"));
    const struct wf_value *test = wf_to_portable(&paths, arena, start);
    test = wf_with(arena, test, "calls",
                   without_unsteady_prompts(arena, wf_to_portable(&paths, arena, entries)));
    const struct wf_value *ending =
        ended_by_hand(recorder) ? WF_OBJECT_OF(arena, {"status", wf_string(arena, "interrupted")})
                                : wf_to_portable(&paths, arena, recorder->report);
    return hide_secrets(recorder, journal,
                        wf_with(arena, test, "expect", expectation(arena, ending)));
}

static const char *to_yaml(struct wf_arena *arena, const struct wf_value *test) {
    const struct wf_value *calls = wf_get(test, "calls");
    struct wf_buf out = {0};
    wf_buf_puts(&out, "# Recorded by `wfrun record`; `wfrun test` replays it. Edit it freely.\n");
    wf_yaml_write(&out, wf_with(arena, wf_with(arena, test, "calls", NULL), "expect", NULL));
    if (wf_count(calls)) {
        wf_buf_putc(&out, '\n');
        wf_yaml_write(&out, WF_OBJECT_OF(arena, {"calls", calls}));
    }
    wf_buf_putc(&out, '\n');
    wf_yaml_write(&out, WF_OBJECT_OF(arena, {"expect", wf_get(test, "expect")}));
    return wf_buf_finish(&out, arena);
}

static bool replay(const struct recorder *recorder, const char *yaml, bool is_draft,
                   struct wf_replay *result, struct wf_error *err) {
    struct wf_arena *arena = recorder->arena;
    const struct wf_value *definition = recorder->run.definition;
    struct wf_diags diags = {.arena = arena};
    struct wf_test_cases cases;
    *result = (struct wf_replay){.watch = recorder->request->watch,
                                 .sources = wf_get(definition, "sources"),
                                 .target = wf_get(definition, "target"),
                                 .folder = wf_get_text(definition, "folder"),
                                 .is_draft = is_draft};
    if (strlen(yaml) > WF_MAX_SOURCE_BYTES)
        return WF_FAIL(err, WF_ERR_LIMIT, "the run's calls hold more than a test file may: %s",
                       wf_format_size(arena, WF_MAX_SOURCE_BYTES));
    if (!wf_test_read(arena, wf_path_name(recorder->path), "/", wf_str_of(yaml), &cases, &diags))
        return WF_FAIL(err, WF_ERR_LIMIT, "the run cannot be written as a test: %s",
                       diags.items[0].message);
    if (wf_test_replay(arena, cases.items, result, &diags, err))
        return true;
    wf_error_prefix(err, "the run cannot be replayed: ");
    return false;
}

static bool load(struct recorder *recorder, struct wf_error *err) {
    if (wf_text_equal(wf_get_text(recorder->report, "status"), "running")) {
        wf_error_set(err, WF_ERR_CONFLICT, "the run '%s' is still running", recorder->run.name);
        wf_error_hint(err, "record it once it has stopped");
        return false;
    }
    recorder->program =
        wf_load_pinned(recorder->arena, recorder->run.name, recorder->run.definition, err);
    return recorder->program != NULL;
}

bool wf_app_record(struct wf_app *app, struct wf_arena *arena,
                   const struct wf_record_request *request, struct wf_recording *recording,
                   struct wf_error *err) {
    const char *tenant = request->tenant, *run = request->run;
    struct recorder recorder = {.arena = arena, .request = request};
    struct wf_journal *journal = wf_app_find_run(app, arena, tenant, run, &recorder.run, err);
    recorder.report = journal ? wf_app_report(app, arena, tenant, run, WF_REPORT_STEPS, err) : NULL;
    if (!recorder.report || !load(&recorder, err))
        return false;
    recorder.path = request->path ? request->path : usual_place(&recorder, request->folder);
    const struct wf_value *test = draft(&recorder, journal, err);
    struct wf_replay first, second;
    if (!test || !replay(&recorder, to_yaml(arena, test), true, &first, err))
        return false;
    const bool takes_ending = differs_by_design(&recorder, to_yaml(arena, test), first.difference);
    if (takes_ending)
        test = wf_with(arena, test, "expect", expectation(arena, first.ending));
    if (takes_ending || !first.difference)
        test = wf_with(arena, test, "calls", first.used);
    *recording = (struct wf_recording){to_yaml(arena, test), recorder.path,
                                       wf_count(wf_get(test, "calls")), NULL};
    if (!replay(&recorder, recording->yaml, false, &second, err))
        return false;
    recording->difference = second.difference;
    return true;
}
