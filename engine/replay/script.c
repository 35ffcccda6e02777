#include "replay/script.h"

#include "base/file.h"
#include "base/json.h"
#include "replay/match.h"

struct queue {
    const struct wf_test_entry **entries;
    size_t count, spent; /* the first `spent` are used up */
};

/* What the run asks for. Each of the last three may be NULL. */
struct question {
    enum wf_entry_kind kind;
    const char *step;
    const struct wf_toolspec *tool;
    const struct wf_value *args, *prompt;
};

const char *wf_bare_step_path(struct wf_arena *arena, const char *step) {
    struct wf_buf bare = {0};
    while (*step) {
        const size_t length = strcspn(step, "[#");
        wf_buf_add(&bare, step, length);
        step += length + strcspn(step + length, "/");
    }
    return wf_buf_finish(&bare, arena);
}

const struct wf_value *wf_without_defaults(struct wf_arena *arena, const struct wf_toolspec *tool,
                                           const struct wf_value *args) {
    for (size_t i = 0; tool && i < tool->params.count; i++) {
        const struct wf_param *param = &tool->params.items[i];
        const struct wf_value *value = wf_get(args, param->name);
        if (value && param->default_value && wf_value_equal(value, param->default_value))
            args = wf_with(arena, args, param->name, NULL);
    }
    return args;
}

static const char *queue_key(struct wf_arena *arena, enum wf_entry_kind kind, const char *step) {
    return wf_format(arena, "%d %s", (int)kind, step);
}

static struct queue *find_queue(struct wf_script *script, enum wf_entry_kind kind,
                                const char *step) {
    struct wf_arena *arena = script->arena;
    struct queue *own = wf_map_get(&script->queues, queue_key(arena, kind, step));
    return own ? own
               : wf_map_get(&script->queues,
                            queue_key(arena, kind, wf_bare_step_path(arena, step)));
}

static int64_t *uses_left(const struct wf_script *script, const struct wf_test_entry *entry) {
    return &script->uses_left[entry - script->test->entries];
}

void wf_script_differ(struct wf_script *script, const struct wf_yaml *place, const char *step,
                      const char *message, const struct wf_value *mismatch) {
    struct wf_arena *arena = script->arena;
    if (script->difference)
        return;
    struct wf_object_builder difference = {.arena = arena};
    wf_object_put(&difference, "message", wf_string(arena, message));
    wf_object_put(&difference, "step", wf_string(arena, step));
    wf_object_put_all(&difference, mismatch);
    wf_object_put(&difference, "file", wf_string(arena, script->test->path));
    wf_object_put(&difference, "line",
                  wf_int(arena, wf_span_loc((place ? place : script->test->own)->span).line));
    script->difference = wf_object_done(&difference);
}

const struct wf_value *wf_script_expected(struct wf_script *script, const struct wf_value *value) {
    return wf_to_portable(&script->paths, script->arena,
                          wf_from_portable(&script->paths, script->arena, value));
}

static const struct wf_value *match_args(struct wf_script *script, const struct wf_value *written,
                                         const struct question *question) {
    struct wf_arena *arena = script->arena;
    const struct wf_value *expected = wf_script_expected(script, written);
    const struct wf_value *named = wf_get(expected, "$has") ? wf_get(expected, "$has") : expected;
    const struct wf_value *args = wf_without_defaults(arena, question->tool, question->args);
    /* The test may name an argument that has its default. */
    for (size_t i = 0; wf_is(named, WF_OBJECT) && i < named->count; i++)
        args = wf_with(arena, args, named->members[i].key.ptr,
                       wf_get_n(question->args, named->members[i].key));
    return wf_match(arena, "args", expected, wf_to_portable(&script->paths, arena, args));
}

static const struct wf_value *compare(struct wf_script *script, const struct wf_test_entry *entry,
                                      const struct question *question) {
    struct wf_arena *arena = script->arena;
    const struct wf_value *written = entry->node->value, *found = NULL;
    if (question->tool)
        found = wf_match(arena, "tool", wf_get(written, "tool"),
                         wf_string(arena, question->tool->name));
    if (!found && wf_get(written, "args"))
        found = match_args(script, wf_get(written, "args"), question);
    if (!found && wf_get(written, "prompt"))
        found = wf_match(arena, "prompt", wf_script_expected(script, wf_get(written, "prompt")),
                         wf_to_portable(&script->paths, arena, question->prompt));
    return found;
}

/* Uses up the step's first entry that fits. NULL when none is left, or after a difference. */
static const struct wf_test_entry *take(struct wf_script *script, const struct question *question) {
    struct queue *queue = find_queue(script, question->kind, question->step);
    while (queue && queue->spent < queue->count &&
           !*uses_left(script, queue->entries[queue->spent]))
        queue->spent++;
    if (!queue || queue->spent == queue->count || script->difference)
        return NULL;
    /* A model's replies are a conversation; calls and approvals of one step may overtake. */
    const size_t end = question->kind == WF_ENTRY_MODEL ? queue->spent + 1 : queue->count;
    for (size_t i = queue->spent; i < end; i++) {
        const struct wf_test_entry *entry = queue->entries[i];
        if (*uses_left(script, entry) && !compare(script, entry, question)) {
            --*uses_left(script, entry);
            wf_list_add(&script->used, entry->node->value);
            return entry;
        }
    }
    const struct wf_test_entry *first = queue->entries[queue->spent];
    wf_script_differ(script, first->node, question->step,
                     question->kind == WF_ENTRY_MODEL ? "it asks the model something else"
                                                      : "it makes another call",
                     compare(script, first, question));
    return NULL;
}

/* Ends the run where it has no answer. A test of an interrupted run ends just so. */
static void stop(struct wf_script *script, const char *step, const char *message,
                 const struct wf_value *actual, struct wf_error *err) {
    const char *status = wf_get_text(wf_yaml_value(wf_test_get(script->test, "expect")), "status");
    if (!wf_text_equal(status, "interrupted"))
        wf_script_differ(
            script, wf_test_get(script->test, "calls"), step, message,
            WF_OBJECT_OF(
                script->arena, {"actual", wf_to_portable(&script->paths, script->arena, actual)},
                {"hint", wf_string(script->arena, "if that is right, add it under `calls` or "
                                                  "`stubs`, or record the test again")}));
    wf_owned_interrupt(script->owned);
    wf_error_set(err, WF_ERR_CANCELLED, "the test has no answer");
}

/* The items of one loop may take turns in any way. */
static void check_order(struct wf_script *script, const struct wf_test_entry *entry,
                        const char *step) {
    const struct wf_test_entry *last = script->last_effect;
    script->last_effect = entry;
    if (!last || last <= entry || script->is_draft)
        return;
    const size_t loop = strcspn(step, "[");
    const bool are_siblings = strncmp(step, last->step, loop) == 0 &&
                              (!last->step[loop] || strchr("[/", last->step[loop]));
    if (!are_siblings)
        wf_script_differ(script, entry->node, step,
                         wf_format(script->arena,
                                   "its effect comes after that of %s, and the test has it before",
                                   last->step),
                         NULL);
}

static void read_error(const struct wf_value *written, enum wf_error_kind kind,
                       struct wf_error *err) {
    const char *message =
        wf_is(written, WF_STRING) ? wf_text(written) : wf_get_text(written, "message");
    struct wf_error named;
    wf_error_from_value(&named, written);
    wf_error_set(err, wf_get_text(written, "kind") ? named.kind : kind, "%s",
                 message ? message : "the test fails this call");
    wf_error_hint(err, "%s", named.hint);
    err->status = named.status;
}

/* Empty files, so that the engine finds the call's artifacts as it would. */
static void leave_files(struct wf_script *script, const struct wf_test_entry *entry,
                        const struct wf_dispatch *dispatch) {
    const struct wf_value *files = wf_get(entry->node->value, "files");
    for (size_t i = 0; wf_at(files, i); i++) {
        struct wf_error err;
        wf_error_set(&err, WF_ERR_INPUT, "each of `files` must be ${{ artifacts }}/N/NAME");
        const char *path =
            wf_portable_bind(&script->paths, wf_text(files->items[i]), dispatch->artifacts)
                ? wf_text(wf_from_portable(&script->paths, script->arena, files->items[i]))
                : NULL;
        if (!path || !wf_make_folders(wf_path_folder(script->arena, path), 0777, &err) ||
            !wf_file_replace(path, wf_str_of(""), &err))
            wf_script_differ(script, entry->node, entry->step, err.message, NULL);
    }
}

static void answer_tool(const struct wf_value *entry, struct wf_reply *reply) {
    const bool in_doubt = wf_get_bool(entry, "in_doubt", false);
    if (!in_doubt && !wf_get(entry, "error")) {
        reply->answer = WF_ANSWER_SUCCESS;
        reply->output = wf_or_null(wf_get(entry, "output"));
        return;
    }
    read_error(wf_get(entry, "error"), WF_ERR_TOOL, &reply->err);
    reply->answer = in_doubt                           ? WF_ANSWER_NONE
                    : reply->err.kind == WF_ERR_OUTPUT ? WF_ANSWER_UNREADABLE
                                                       : WF_ANSWER_FAILURE;
}

static enum wf_delivery call_tool(const struct wf_dispatch *dispatch, struct wf_reply *reply) {
    const struct wf_bound_call *bound = dispatch->bound;
    const struct wf_caller *caller = bound->caller;
    struct wf_script *script = caller->run->world->context;
    pthread_mutex_lock(&script->mutex);
    const struct wf_test_entry *entry = take(
        script, &(struct question){WF_ENTRY_TOOL, caller->step, bound->tool, bound->args, NULL});
    /* A test need not list its notifications. */
    if (!entry && caller->is_notice && !find_queue(script, WF_ENTRY_TOOL, caller->step)) {
        pthread_mutex_unlock(&script->mutex);
        answer_tool(wf_empty_object(), reply);
        return WF_DELIVERED;
    }
    if (entry && bound->effect && !caller->is_notice)
        check_order(script, entry, caller->step);
    if (entry)
        leave_files(script, entry, dispatch);
    if (entry && !script->difference)
        answer_tool(wf_from_portable(&script->paths, caller->arena, entry->node->value), reply);
    else
        stop(script, caller->step,
             wf_format(caller->arena, "it calls %s, and the test has no such call",
                       bound->tool->name),
             wf_without_defaults(caller->arena, bound->tool, bound->args), &reply->err);
    pthread_mutex_unlock(&script->mutex);
    return WF_DELIVERED;
}

/* Nothing is sent to it, and a server of one's own needs no key. */
static const struct wf_model *find_model(const struct wf_caller *caller,
                                         const struct wf_value *settings, struct wf_error *err) {
    const struct wf_value *nowhere = wf_string(caller->arena, "https://test.invalid");
    return wf_model_outline(caller->arena, wf_with(caller->arena, settings, "base_url", nowhere),
                            err);
}

static bool has_model(const struct wf_caller *caller) {
    /* When an agent's notes are due depends on the model, which a test does not have. */
    if (wf_key_has(caller->key, WF_KEY_TURN_NOTES))
        return false;
    struct wf_script *script = caller->run->world->context;
    pthread_mutex_lock(&script->mutex);
    const bool has =
        wf_test_get(script->test, "model") || find_queue(script, WF_ENTRY_MODEL, caller->step);
    if (!has)
        script->unanswered = wf_strdup(script->arena, caller->step);
    pthread_mutex_unlock(&script->mutex);
    return has;
}

static const struct wf_value *tool_calls(struct wf_arena *arena, const struct wf_value *written,
                                         size_t turn) {
    struct wf_list_builder calls = {.arena = arena};
    for (size_t i = 0; wf_at(written, i); i++) {
        const struct wf_value *call = written->items[i], *id = wf_get(call, "id");
        const struct wf_value *args = wf_get(call, "args"), *invalid = wf_get(call, "invalid");
        wf_list_add(
            &calls,
            WF_OBJECT_OF(arena, {"id", id ? id : wf_stringf(arena, "unnamed-%zu-%zu", turn, i)},
                         {"name", wf_get(call, "tool")}, {"invalid", invalid},
                         {"again", wf_get(call, "again")}, {"withheld", wf_get(call, "withheld")},
                         {"arguments", invalid ? NULL
                                       : args  ? args
                                               : wf_empty_object()}));
    }
    return calls.count ? wf_list_done(&calls) : NULL;
}

static void answer_model(struct wf_arena *arena, const struct wf_value *entry,
                         const struct wf_model_request *request, struct wf_model_reply *reply) {
    const struct wf_value *said = wf_get(entry, "reply"), *tokens = wf_get(entry, "tokens");
    const char *finish = wf_get_text(entry, "finish"),
               *unreadable = wf_get_text(entry, "unreadable");
    const bool is_value = request->schema && !unreadable;
    const char *content = !said      ? ""
                          : is_value ? wf_json(arena, said)
                                     : wf_value_text(arena, said).ptr;
    *reply = (struct wf_model_reply){
        .message = WF_OBJECT_OF(arena, {"role", wf_string(arena, "assistant")},
                                {"content", wf_string(arena, content)},
                                {"tool_calls", tool_calls(arena, wf_get(entry, "tool_calls"),
                                                          wf_count(request->messages))}),
        .finish = wf_text_equal(finish, "cut_off")   ? WF_FINISH_CUT_OFF
                  : wf_text_equal(finish, "refused") ? WF_FINISH_REFUSED
                                                     : WF_FINISH_DONE,
        .value = is_value ? said : NULL,
        .unreadable = unreadable,
        .input_tokens = wf_get_int(tokens, "input", 0),
        .output_tokens = wf_get_int(tokens, "output", 0),
    };
}

static enum wf_delivery ask_model(const struct wf_model_dispatch *dispatch,
                                  struct wf_model_reply *reply, struct wf_error *err) {
    const struct wf_caller *caller = dispatch->caller;
    const struct wf_model_request *request = dispatch->request;
    struct wf_script *script = caller->run->world->context;
    const struct wf_value *messages = request->messages;
    const struct wf_value *prompt = wf_get(wf_at(messages, wf_count(messages) - 1), "content");
    pthread_mutex_lock(&script->mutex);
    const struct wf_test_entry *entry =
        take(script, &(struct question){WF_ENTRY_MODEL, caller->step, NULL, NULL, prompt});
    const struct wf_value *written =
        entry ? wf_from_portable(&script->paths, caller->arena, entry->node->value) : NULL;
    if (!entry)
        stop(script, caller->step, "it asks the model, and the test has no reply left", prompt,
             err);
    pthread_mutex_unlock(&script->mutex);
    if (wf_get(written, "model_error"))
        read_error(wf_get(written, "model_error"), WF_ERR_MODEL, err);
    else if (written)
        answer_model(caller->arena, written, request, reply);
    return WF_DELIVERED;
}

static const struct wf_value *recall(const struct wf_caller *caller) {
    struct wf_script *script = caller->run->world->context;
    pthread_mutex_lock(&script->mutex);
    const struct wf_test_entry *entry =
        take(script, &(struct question){.kind = WF_ENTRY_RECALL, .step = caller->step});
    pthread_mutex_unlock(&script->mutex);
    const struct wf_value *texts = entry ? wf_get(entry->node->value, "recall") : NULL;
    texts = wf_is(texts, WF_LIST) ? texts : WF_LIST_OF(caller->arena, texts);
    struct wf_list_builder memories = {.arena = caller->arena};
    for (size_t i = 0; i < texts->count; i++)
        wf_list_add(&memories, WF_OBJECT_OF(caller->arena, {"text", texts->items[i]}));
    return wf_list_done(&memories);
}

static const struct wf_value *stub(const struct wf_caller *caller) {
    struct wf_script *script = caller->run->world->context;
    const struct wf_value *stubs = wf_yaml_value(wf_test_get(script->test, "stubs"));
    const char *path =
        wf_get(stubs, caller->step) ? caller->step : wf_bare_step_path(caller->arena, caller->step);
    if (!wf_get(stubs, path))
        return NULL;
    pthread_mutex_lock(&script->mutex);
    wf_map_entry(&script->stubbed, wf_str_of(path));
    const struct wf_value *output =
        wf_from_portable(&script->paths, caller->arena, wf_get(stubs, path));
    pthread_mutex_unlock(&script->mutex);
    return output;
}

static bool skip_sleep(struct wf_wait wait, int64_t milliseconds) {
    (void)wait, (void)milliseconds;
    return true;
}

static int64_t skip_time(const struct wf_world *world, int64_t skip_to_ms) {
    struct wf_script *script = world->context;
    pthread_mutex_lock(&script->mutex);
    const int64_t now_ms = script->now_ms =
        skip_to_ms > script->now_ms ? skip_to_ms : script->now_ms;
    pthread_mutex_unlock(&script->mutex);
    return now_ms;
}

static const char *variable(const struct wf_world *world, const char *name) {
    return wf_get_text(((const struct wf_script *)world->context)->env, name);
}

const struct wf_test_entry *wf_script_decision(struct wf_script *script,
                                               const struct wf_value *request) {
    const char *step = wf_get_text(request, "step");
    return take(script, &(struct question){WF_ENTRY_PERSON, step ? step : "", NULL,
                                           wf_get(request, "args"), NULL});
}

void wf_script_check_all_used(struct wf_script *script) {
    static const char *const missed[] = {[WF_ENTRY_TOOL] = "call",
                                         [WF_ENTRY_MODEL] = "ask the model",
                                         [WF_ENTRY_PERSON] = "wait",
                                         [WF_ENTRY_RECALL] = "recall memories"};
    const struct wf_test_case *test = script->test;
    for (size_t i = 0; i < test->entry_count && !script->is_draft; i++) {
        const struct wf_test_entry *entry = &test->entries[i];
        const char *tool = wf_get_text(entry->node->value, "tool");
        if (script->uses_left[i])
            wf_script_differ(script, entry->node, entry->step,
                             wf_format(script->arena,
                                       "the test expects it to %s%s%s, and it does not",
                                       missed[entry->kind], tool ? " " : "", tool ? tool : ""),
                             NULL);
    }
    const struct wf_yaml *stubs = wf_test_get(test, "stubs");
    for (size_t i = 0; i < wf_yaml_count(stubs); i++)
        if (!wf_map_find(&script->stubbed, stubs->keys[i]->text))
            wf_script_differ(script, stubs->keys[i], stubs->keys[i]->text.ptr,
                             "the test stubs it, and no such step runs", NULL);
}

void wf_script_open(struct wf_script *script, struct wf_arena *arena,
                    const struct wf_test_case *test, const char *workdir) {
    *script = (struct wf_script){
        .test = test,
        .world = {.context = script,
                  .call_tool = call_tool,
                  .find_model = find_model,
                  .ask_model = ask_model,
                  .sleep = skip_sleep,
                  .variable = variable,
                  .how_to_set = "give it in the test: env: {",
                  .how_to_set_end = ": ...}",
                  .is_scripted = true,
                  .has_model = has_model,
                  .recall = recall,
                  .clock = skip_time,
                  .stub = stub},
        .now_ms = test->started_ms,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .arena = arena,
        .paths = wf_portable_new(arena, workdir, ""),
        .queues.arena = arena,
        .stubbed.arena = arena,
        .uses_left = WF_NEW_ARRAY(arena, int64_t, test->entry_count),
        .used.arena = arena,
    };
    for (size_t i = 0; i < test->entry_count; i++) {
        const struct wf_test_entry *entry = &test->entries[i];
        struct wf_map_entry *slot =
            wf_map_entry(&script->queues, wf_str_of(queue_key(arena, entry->kind, entry->step)));
        struct queue *queue = slot->pointer ? slot->pointer : WF_NEW(arena, struct queue);
        slot->pointer = queue;
        WF_APPEND(arena, queue->entries, queue->count, entry);
        script->uses_left[i] = wf_get_int(entry->node->value, "times", 1);
    }
}
