#include "app/load/test_case.h"

#include "base/file.h"
#include "lang/syntax/rows.h"

#include <time.h>

enum {
    TOOL = 1 << WF_ENTRY_TOOL,
    MODEL = 1 << WF_ENTRY_MODEL,
    PERSON = 1 << WF_ENTRY_PERSON,
    RECALL = 1 << WF_ENTRY_RECALL,
};

static const struct wf_key tool_call_keys[] = {
    {KEY("tool", NAME, "The tool that the model calls."), .required = true, .mistaken = " name "},
    {KEY("args", ANY, "Its arguments."), .mistaken = " with arguments "},
    {KEY("id", NAME, "Names the call, in its step's path and for $from (call_N).")},
    {KEY("invalid", TEXT, "Why its arguments could not be read.")},
    {KEY("again", FLAG, "It repeats a read of the turn before, to see if the result changes.")},
    {KEY("withheld", TEXT, "Why wfrun did not make it, as the model was told.")},
};
static const struct wf_syntax tool_call = SYNTAX("a model's call", tool_call_keys);

static const struct wf_key token_keys[] = {
    {KEY("input", COUNT, "Tokens read.")},
    {KEY("output", COUNT, "Tokens written.")},
};
static const struct wf_syntax tokens = SYNTAX("'tokens'", token_keys);

static const struct wf_key entry_keys[] = {
    {KEY("step", NAME, "The step's path. Without [N] and #N, it is any item or round."),
     .required = true, .mistaken = " id "},
    {KEY("tool", NAME, "The step calls this tool."), .variants = TOOL, .selects = true},
    {KEY("reply", ANY, "The step asks a model, which gives this text or value."), .variants = MODEL,
     .selects = true, .mistaken = " llm model "},
    {KEY("tool_calls", RECORDS, "The step asks a model, which calls these tools."),
     .variants = MODEL, .selects = true, .table = &tool_call},
    {KEY("model_error", ANY, "The step asks a model, which fails: a message, or {kind, message}."),
     .variants = MODEL, .selects = true},
    {KEY("decision", CHOICE, "The step waits for a person, who decides this."), .variants = PERSON,
     .selects = true, CHOICES("approve", "reject", "done", "retry", "fail")},
    {KEY("answer", ANY, "The step asks a person, who answers this."), .variants = PERSON,
     .selects = true},
    {KEY("event", ANY, "The step waits for an event, which comes with this value."),
     .variants = PERSON, .selects = true, .mistaken = " signal "},
    {KEY("timeout", FLAG, "The step waits for an event or a person, and its time runs out."),
     .variants = PERSON, .selects = true},
    {KEY("recall", NAMES, "The step recalls these memories."), .variants = RECALL, .selects = true},
    {KEY("times", POSITIVE_COUNT, "How often this happens (1).")},

    {KEY("args", MAPPING, "What the call's arguments must be."), .variants = TOOL | PERSON,
     .mistaken = " with params "},
    {KEY("output", ANY, "What the tool gives."), .variants = TOOL | PERSON,
     .mistaken = " result returns "},
    {KEY("error", ANY, "How the tool fails: a message, or {kind, message, hint}."),
     .variants = TOOL},
    {KEY("in_doubt", FLAG, "The tool gives no definite answer."), .variants = TOOL},
    {KEY("files", LIST, "The artifacts that the tool leaves."), .variants = TOOL},
    {KEY("prompt", ANY, "What the model must be asked."), .variants = MODEL},
    {KEY("finish", CHOICE, "How the reply ended."), .variants = MODEL,
     CHOICES("done", "cut_off", "refused")},
    {KEY("unreadable", TEXT, "Why the reply was no value."), .variants = MODEL},
    {KEY("tokens", RECORD, "What the reply counts against a budget."), .variants = MODEL,
     .table = &tokens},
    {KEY("reason", TEXT, "Why the person rejects it."), .variants = PERSON},
    {KEY("edit", MAPPING, "The arguments that the person changes."), .variants = PERSON},
    {KEY("by", TEXT, "Who decides."), .variants = PERSON},
    {KEY("name", NAME, "Which of the step's events comes (the first)."), .variants = PERSON},
};
static const struct wf_syntax entry = SYNTAX("an entry of 'calls'", entry_keys);

static const struct wf_key run_keys[] = {
    {KEY("id", NAME, "`run.id` (test).")},
    {KEY("started", NAME, "`run.started`, and so `run.date` (2026-01-01T00:00:00.000Z)."),
     .mistaken = " date "},
};
static const struct wf_syntax run = SYNTAX("'run'", run_keys);

static const struct wf_key trigger_keys[] = {
    {KEY("which", NAME, "The trigger's name or kind, where several could be meant.")},
    {KEY("time", NAME, "`trigger.time` (the run's start).")},
    {KEY("body", ANY, "A webhook's body.")},
    {KEY("headers", MAPPING, "A webhook's headers.")},
    {KEY("query", MAPPING, "A webhook's query.")},
    {KEY("id", NAME, "The id of a webhook's delivery.")},
    {KEY("path", NAME, "The file's path.")},
    {KEY("bytes", COUNT, "The file's size.")},
    {KEY("sha256", NAME, "The file's digest.")},
    {KEY("key", NAME, "An event's key.")},
    {KEY("value", ANY, "An event's value.")},
};
static const struct wf_syntax trigger = SYNTAX("'trigger'", trigger_keys);

static const struct wf_key past_call_keys[] = {
    {KEY("tool", NAME, "The tool that was called."), .required = true},
    {KEY("args", MAPPING, "Its arguments."), .mistaken = " with "},
    {KEY("output", ANY, "What it gave."), .mistaken = " result "},
};
static const struct wf_syntax past_call = SYNTAX("an earlier call", past_call_keys);

static const struct wf_key earlier_keys[] = {
    {KEY("message", TEXT, "What the person wrote."), .mistaken = " user prompt "},
    {KEY("inputs", MAPPING, "That run's other inputs, which rules hear too.")},
    {KEY("calls", RECORDS, "The calls that succeeded."), .table = &past_call},
    {KEY("reply", ANY, "What the model answered."), .mistaken = " answer assistant "},
};
static const struct wf_syntax earlier = SYNTAX("an earlier message", earlier_keys);

static const struct wf_key step_keys[] = {
    {KEY("status", CHOICE, "How the step ends."),
     CHOICES("succeeded", "failed", "partial", "skipped", "waiting", "interrupted")},
    {KEY("output", ANY, "Its output.")},
    {KEY("decided_by", CHOICE, "Who made its choice."),
     CHOICES("author", "model", "fallback", "person")},
    {KEY("attempts", COUNT, "How often it was tried.")},
};
static const struct wf_syntax step = SYNTAX("an expected step", step_keys);

static const struct wf_key refusal_keys[] = {
    {KEY("rule", NAME, "The rule that refuses the call."), .mistaken = " name "},
    {KEY("tool", NAME, "The tool that was to be called.")},
    {KEY("step", NAME, "The step's path.")},
    {KEY("args", MAPPING, "The call's arguments."), .mistaken = " with "},
    {KEY("message", ANY, "What the caller is told.")},
};
static const struct wf_syntax refusal = SYNTAX("an expected refusal", refusal_keys);

static const struct wf_key expect_keys[] = {
    {KEY("status", CHOICE, "How the run ends (succeeded)."),
     CHOICES("succeeded", "failed", "partial", "waiting", "interrupted", "filtered")},
    {KEY("outputs", MAPPING, "Some or all of the run's outputs."), .mistaken = " output "},
    {KEY("saved", MAPPING, "Some or all of the state that it leaves."), .mistaken = " save state "},
    {KEY("error", MAPPING, "Some of the fields of the run's error: kind, message, step.")},
    {KEY("refused", NAMES_OR_RECORDS, "All the calls that rules refuse, in order."),
     .table = &refusal, .mistaken = " refusals denied "},
    {KEY("steps", NAMED_RECORDS, "From a step's path to how it ends."), .table = &step},
};
static const struct wf_syntax expect = SYNTAX("'expect'", expect_keys);

/* clang-format off */
#define CASE_KEYS                                                                                  \
    {KEY("inputs", MAPPING, "The run's inputs."), .mistaken = " with "},                           \
    {KEY("trigger", RECORD, "What a trigger brings, in place of `inputs`."), .table = &trigger},   \
    {KEY("trusted", FLAG, "Whether the inputs are trusted, as on the command line (true).")},      \
    {KEY("state", MAPPING, "What earlier runs have saved.")},                                      \
    {KEY("earlier", RECORDS, "The conversation's earlier messages."), .table = &earlier,           \
     .mistaken = " history messages conversation "},                                               \
    {KEY("trusted_state", NAMES, "The names under `state` that came from trusted values.")},       \
    {KEY("env", MAPPING, "The environment variables that the workflow reads.")},                   \
    {KEY("allow", NAMES, "As --allow.")},                                                          \
    {KEY("deny", NAMES, "As --deny.")},                                                            \
    {KEY("model", NAME, "As --model. With it, each question to a model needs its reply.")},        \
    {KEY("run", RECORD, "Pins the run's id and start."), .table = &run},                           \
    {KEY("mcp", MAPPING, "From an MCP server's name to its list of tools, so that it is not asked.")}, \
    {KEY("stubs", MAPPING, "From a step's path to an output that replaces its work."),             \
     .mistaken = " mocks steps "},                                                                 \
    {KEY("calls", RECORDS, "Each call that the run must make, with its answer."), .table = &entry},\
    {KEY("expect", RECORD, "How the run must end."), .table = &expect,                             \
     .mistaken = " assert outputs "}
/* clang-format on */

static const struct wf_key case_keys[] = {
    {KEY("name", NAME, "What the case shows."), .required = true}, CASE_KEYS};
static const struct wf_syntax one_case = SYNTAX("a case", case_keys);

static const struct wf_key goal_keys[] = {
    {KEY("tools", NAMES, "As --tools, with files relative to this one.")},
    {KEY("plan", FLAG, "As --plan.")},
    {KEY("max_steps", POSITIVE_COUNT, "As --max-steps.")},
};
static const struct wf_syntax goal = SYNTAX("'do'", goal_keys);

static const struct wf_key test_keys[] = {
    {KEY("workflow", NAME, "A file, relative to this one, or a shipped skill (NAME.yaml).")},
    {KEY("call", NAME, "A tool to call, in place of a workflow.")},
    {KEY("import", NAMES, "Files or folders that declare that tool.")},
    {KEY("do", RECORD, "`wfrun do`, in place of a workflow. Its inputs are `goal` and `paths`."),
     .table = &goal},
    CASE_KEYS,
    {KEY("cases", RECORDS, "Several runs. A key that a case lacks is taken from this level."),
     .table = &one_case, .mistaken = " tests "},
};
const struct wf_syntax wf_test_syntax = SYNTAX("a test", test_keys);

static void check_inner(struct wf_diags *diags, const struct wf_record *record) {
    for (size_t i = 0; i < record->count; i++) {
        const struct wf_key *key = record->fields[i].key;
        const struct wf_yaml *value = key->table ? wf_record_get(record, key->name) : NULL;
        const bool is_one = key->form == WF_FORM_RECORD;
        for (size_t k = 0; value && k < (is_one ? 1 : value->count); k++) {
            const struct wf_record inner =
                is_one ? wf_record_inner(diags, record, key->name)
                       : wf_record_item(diags, record, key->name, value->items[k]);
            check_inner(diags, &inner);
        }
    }
}

const struct wf_yaml *wf_test_get(const struct wf_test_case *test, const char *key) {
    const struct wf_yaml *own = wf_yaml_get(test->own, key);
    return own ? own : wf_yaml_get(test->shared, key);
}

static bool read_time(const char *text, int64_t *wall_ms) {
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &parts);
    if (rest && *rest)
        rest = strptime(rest, "T%H:%M:%S", &parts);
    if (!rest)
        return false;
    const int day = parts.tm_mday;
    *wall_ms = (int64_t)timegm(&parts) * 1000;
    if (parts.tm_mday != day) /* February 31 */
        return false;
    rest += *rest == '.';
    for (int64_t scale = 100; *rest >= '0' && *rest <= '9'; scale /= 10)
        *wall_ms += (*rest++ - '0') * scale;
    return !*rest || strcmp(rest, "Z") == 0;
}

static void refuse_key(struct wf_diags *diags, const struct wf_record *record, const char *key,
                       const char *why) {
    if (!wf_record_key(record, key))
        return;
    wf_diags_error(diags, wf_record_key(record, key)->span, "'%s' does nothing %s", key, why);
    wf_diags_hint(diags, "remove it");
}

static void refuse_idle_answers(struct wf_diags *diags, const struct wf_record *record) {
    const char *decision = wf_record_text(record, "decision");
    const struct wf_value *error = wf_yaml_value(wf_record_get(record, "error"));
    if (wf_record_flag(record, "in_doubt", false) || (error && !wf_error_is(error, WF_ERR_OUTPUT)))
        refuse_key(diags, record, "output", "for a call that does not succeed");
    if (wf_record_key(record, "model_error")) {
        refuse_key(diags, record, "finish", "for a model that fails");
        refuse_key(diags, record, "unreadable", "for a model that fails");
    }
    if (record->variant != WF_ENTRY_PERSON || wf_record_lost(record, "decision"))
        return;
    if (!wf_text_equal(decision, "approve"))
        refuse_key(diags, record, "edit", "without 'decision: approve'");
    if (!wf_record_key(record, "event"))
        refuse_key(diags, record, "name", "without 'event'");
    if (!wf_record_flag(record, "timeout", true))
        refuse_key(diags, record, "timeout", "when it is false");
    if (!wf_text_equal(decision, "done"))
        refuse_key(diags, record, "output", "without 'decision: done'");
    if (!wf_text_equal(decision, "reject") && !wf_text_equal(decision, "fail"))
        refuse_key(diags, record, "reason", "without 'decision: reject'");
}

static void refuse_idle_targets(struct wf_diags *diags, const struct wf_record *top) {
    if (wf_record_key(top, "do"))
        refuse_key(diags, top, "call", "beside 'do'");
    if (wf_record_key(top, "do") || wf_record_key(top, "call"))
        refuse_key(diags, top, "workflow", "beside 'call' or 'do'");
    if (!wf_record_key(top, "call"))
        refuse_key(diags, top, "import", "without 'call'");
}

static void refuse_beside_trigger(const struct wf_test_case *test, struct wf_diags *diags) {
    static const char *const keys[] = {"inputs", "trusted"};
    for (size_t i = 0; wf_test_get(test, "trigger") && i < WF_COUNT(keys); i++) {
        const struct wf_yaml *key = wf_yaml_key(test->own, keys[i]);
        if (!key)
            continue;
        wf_diags_error(diags, key->span, "'%s' does nothing beside 'trigger'", keys[i]);
        wf_diags_hint(diags, "remove it: the trigger gives the inputs, and they are untrusted");
    }
}

static void read_case(struct wf_arena *arena, struct wf_test_case *test, struct wf_diags *diags) {
    const struct wf_yaml *calls = wf_test_get(test, "calls");
    struct wf_test_entry *entries = WF_NEW_ARRAY(arena, struct wf_test_entry, wf_yaml_count(calls));
    for (size_t i = 0; i < wf_yaml_count(calls); i++) {
        const struct wf_record record = wf_record_read(diags, &entry, calls->items[i]);
        refuse_idle_answers(diags, &record);
        entries[i] = (struct wf_test_entry){(enum wf_entry_kind)record.variant,
                                            wf_record_text(&record, "step"), calls->items[i]};
    }
    refuse_beside_trigger(test, diags);
    test->entries = entries;
    test->entry_count = wf_yaml_count(calls);
    const struct wf_yaml *started = wf_yaml_get(wf_test_get(test, "run"), "started");
    if (!read_time(started ? started->text.ptr : "2026-01-01", &test->started_ms) && started)
        wf_diags_error(diags, started->span,
                       "'started' must be a date, or a UTC time such as 2026-03-31T14:30:00Z");
}

const struct wf_value *wf_test_names(struct wf_arena *arena, const struct wf_value *written) {
    return wf_is(written, WF_STRING) ? WF_LIST_OF(arena, written) : written;
}

static const struct wf_value *read_target(struct wf_arena *arena, const char *path,
                                          const struct wf_value *top) {
    const struct wf_value *imports = wf_get(top, "import"), *workflow = wf_get(top, "workflow");
    const struct wf_value *pursuit = wf_get(top, "do");
    if (wf_is(pursuit, WF_OBJECT))
        return wf_with(arena, wf_with(arena, pursuit, "goal", wf_string(arena, "")), "tools",
                       wf_test_names(arena, wf_get(pursuit, "tools")));
    if (wf_get(top, "call"))
        return WF_OBJECT_OF(arena, {"call", wf_get(top, "call")},
                            {"imports", imports ? wf_test_names(arena, imports) : wf_empty_list()});
    const char *name = wf_path_name(path), *ending = strstr(name, ".test.");
    if (!workflow && ending)
        workflow =
            wf_stringf(arena, "%.*s%s", (int)(ending - name), name, ending + strlen(".test"));
    return workflow ? WF_OBJECT_OF(arena, {"workflow", workflow}) : NULL;
}

bool wf_test_read(struct wf_arena *arena, const char *path, const char *folder, struct wf_str bytes,
                  struct wf_test_cases *cases, struct wf_diags *diags) {
    const struct wf_source *source = wf_source_decode(arena, path, bytes, diags);
    const struct wf_yaml *root = source ? wf_yaml_parse(arena, source, diags) : NULL;
    if (!root)
        return false;
    const struct wf_value *target = read_target(arena, path, root->value);
    if (!target) {
        wf_diags_error(diags, root->span, "this is not a test: it names no 'workflow'");
        wf_diags_hint(diags, "the test of NAME.yaml is NAME.test.yaml; `wfrun record` writes one");
        return false;
    }
    const struct wf_record top = wf_record_read(diags, &wf_test_syntax, root);
    check_inner(diags, &top);
    refuse_idle_targets(diags, &top);
    const struct wf_yaml *list = wf_record_get(&top, "cases");
    if (list && !list->count)
        wf_diags_error(diags, list->span, "'cases' is empty, so nothing would be tested");
    *cases = (struct wf_test_cases){0};
    for (size_t i = 0; !diags->error_count && i < (list ? list->count : 1); i++) {
        struct wf_test_case test = {.path = path,
                                    .folder = folder,
                                    .own = list ? list->items[i] : root,
                                    .shared = root,
                                    .target = target};
        test.name = wf_get_text(test.own->value, "name");
        read_case(arena, &test, diags);
        WF_APPEND(arena, cases->items, cases->count, test);
    }
    return diags->error_count == 0;
}
