/* `command`, `shell` and `probe`. */
#include "lang/backends/process.h"
#include "backend/backend.h"
#include "backend/host.h"
#include "base/file.h"
#include "base/json.h"
#include "base/private.h"
#include "gate/closed.h"
#include "gate/files.h"
#include "gate/places.h"
#include "gate/secrets.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    LARGEST_ARGUMENT_BYTES = 128 * 1024 - 256, /* Linux's limit, less room for a name */
    SMALL_ARGUMENT_BYTES = 1024,
    LOG_BYTES = 4000,
    MESSAGE_BYTES = 700,
    EXIT_DID_NOT_HAPPEN = 10,
};

struct words {
    const char **items;
    size_t count;
};

struct plan {
    struct wf_backend_env env;
    struct wf_arena *arena;
    const struct wf_toolspec *tool;
    struct words argv;
    struct wf_object_builder variables;
    const char *cwd;
    struct wf_str input;
    struct wf_error *err;
};

static void add_word(struct wf_arena *arena, struct words *words, const char *word) {
    WF_APPEND(arena, words->items, words->count, word);
}

static const char *const *end_words(struct wf_arena *arena, struct words *words) {
    add_word(arena, words, NULL);
    return words->items;
}

static bool fits_a_command(const struct plan *plan, struct wf_str text, const char *what) {
    if (text.len > LARGEST_ARGUMENT_BYTES)
        wf_error_set(plan->err, WF_ERR_GUARD,
                     "%s of %s has %zu bytes; the limit is %d, or nearly 128 KiB", what,
                     plan->tool->name, text.len, LARGEST_ARGUMENT_BYTES);
    else if (strlen(text.ptr) != text.len)
        wf_error_set(plan->err, WF_ERR_GUARD, "%s of %s holds a NUL", what, plan->tool->name);
    else
        return true;
    wf_error_hint(plan->err, "pass it through `stdin`, where the tool gets its arguments as JSON");
    return false;
}

/* The value of one word of argv; null when any expression in it is. Sets `*own_start` when the
 * author wrote its first character. */
static const struct wf_value *eval_word(const struct plan *plan, const struct wf_template *template,
                                        bool *own_start) {
    *own_start = template->kind == WF_TEMPLATE_CONSTANT;
    bool started = false;
    for (size_t i = 0; template->kind == WF_TEMPLATE_TEXT && i < template->part_count; i++) {
        const struct wf_value *part = wf_backend_eval(&plan->env, template->parts[i], plan->err);
        if (wf_is_nothing(part))
            return part;
        if (!started && wf_value_text(plan->arena, part).len) {
            started = true;
            *own_start = !wf_untrusted_source(plan->env.bound, template->parts[i]);
        }
    }
    return wf_backend_eval(&plan->env, template, plan->err);
}

static bool build_argv(struct plan *plan, const struct wf_argv *argv) {
    bool options_ended = false;
    for (size_t i = 0; i < argv->count; i++) {
        const struct wf_template *template = argv->items[i];
        bool own_start;
        const struct wf_value *value = eval_word(plan, template, &own_start);
        if (!value)
            return false;
        const char *source = own_start ? NULL : wf_untrusted_source(plan->env.bound, template);
        const struct wf_value *words =
            wf_is(value, WF_LIST) ? value : WF_LIST_OF(plan->arena, value);
        for (size_t w = 0; w < words->count; w++) {
            if (wf_is_nothing(words->items[w]))
                continue;
            const struct wf_str word = wf_value_text(plan->arena, words->items[w]);
            if (!fits_a_command(plan, word, "an argument"))
                return false;
            if (source && !options_ended && word.ptr[0] == '-') {
                wf_error_set(plan->err, WF_ERR_GUARD,
                             "%s: the untrusted value %s starts with '-', so %s could read it as "
                             "an option",
                             source, wf_json_brief(plan->arena, words->items[w], 80),
                             plan->tool->name);
                wf_error_hint(plan->err, "give a value without it; or, in the toolspec, put \"--\" "
                                         "before that argument");
                return false;
            }
            add_word(plan->arena, &plan->argv, word.ptr);
        }
        options_ended |= template->ref_count == 0 && wf_text_equal(wf_text(value), "--");
    }
    return true;
}

static bool set_variable(struct plan *plan, const char *name, const struct wf_value *value) {
    if (wf_is_nothing(value))
        return value != NULL;
    const struct wf_str text = wf_value_text(plan->arena, value);
    wf_object_put(&plan->variables, name, wf_string_n(plan->arena, text));
    return fits_a_command(plan, text, wf_format(plan->arena, "the variable %s", name));
}

/* Whether the script can get this parameter only from stdin. That it does not name the variable
 * proves nothing, since a program that it starts may: then its author has to name it under `stdin`.
 */
static bool comes_by_stdin(const struct wf_process_spec *spec, const char *param,
                           const char *variable) {
    if (strstr(spec->script, variable))
        return false;
    if (!spec->stdin_value)
        return !spec->facts.may_pass_on;
    for (size_t i = 0; i < spec->stdin_value->ref_count; i++) {
        const struct wf_ref *ref = spec->stdin_value->refs[i];
        if (ref->kind == WF_REF_LOCAL && (!ref->member || wf_text_equal(ref->member, param)))
            return true;
    }
    return false;
}

static bool pass_the_system_limit(const struct plan *plan, const struct wf_value *args) {
    size_t bytes = 0;
    for (size_t i = 0; i < args->count; i++)
        bytes += args->members[i].key.len + wf_value_text(plan->arena, args->members[i].value).len;
    return bytes > LARGEST_ARGUMENT_BYTES &&
           bytes + LARGEST_ARGUMENT_BYTES > (size_t)sysconf(_SC_ARG_MAX);
}

static bool set_parameters(struct plan *plan) {
    const struct wf_process_spec *spec = wf_process_of(plan->tool);
    const struct wf_value *args = plan->env.bound->args;
    const bool crowded = pass_the_system_limit(plan, args);
    for (size_t i = 0; i < args->count; i++) {
        const char *param = args->members[i].key.ptr;
        const char *name = wf_format(plan->arena, "PARAM_%s", param);
        /* The rest is judged only as the call starts, so that a stored result stays good. */
        if (!plan->env.reveal_secrets && !strstr(spec->script, name))
            continue;
        const struct wf_str text = wf_value_text(plan->arena, args->members[i].value);
        const bool fits = text.len <= LARGEST_ARGUMENT_BYTES && strlen(text.ptr) == text.len;
        if ((!fits || (crowded && text.len > SMALL_ARGUMENT_BYTES)) &&
            comes_by_stdin(spec, param, name))
            continue;
        if (!set_variable(plan, name, args->members[i].value)) {
            wf_error_hint(
                plan->err,
                "add `stdin: ${{ params.%s }}` to the toolspec, or `stdin: ${{ params }}` "
                "for all as JSON, and read it there in place of $%s",
                param, name);
            return false;
        }
    }
    return true;
}

static bool build_variables(struct plan *plan) {
    const struct wf_process_spec *spec = wf_process_of(plan->tool);
    if (spec->script && !set_parameters(plan))
        return false;
    for (size_t i = 0; i < spec->env.count; i++)
        if (!set_variable(plan, spec->env.items[i].name,
                          wf_backend_eval(&plan->env, spec->env.items[i].value, plan->err)))
            return false;
    return true;
}

/* `argv` is NULL for the tool's own command or script. */
static bool build_plan(struct plan *plan, struct wf_backend_env env, const struct wf_argv *argv,
                       struct wf_error *err) {
    const struct wf_bound_call *bound = env.bound;
    const struct wf_process_spec *spec = wf_process_of(bound->tool);
    struct wf_arena *arena = bound->caller->arena;
    *plan = (struct plan){
        .env = env, .arena = arena, .tool = bound->tool, .variables.arena = arena, .err = err};
    if (!argv && spec->script) {
        const char *const words[] = {"/bin/sh", "-c", spec->script, bound->tool->name};
        for (size_t i = 0; i < WF_COUNT(words); i++)
            add_word(arena, &plan->argv, words[i]);
    } else if (!build_argv(plan, argv ? argv : &spec->argv)) {
        return false;
    }
    const struct wf_value *input =
        spec->stdin_value ? wf_backend_eval(&env, spec->stdin_value, err) : bound->args;
    if (!input || !build_variables(plan))
        return false;
    plan->cwd = bound->caller->run->folders.work;
    if (bound->cwd)
        plan->cwd = wf_path_join(arena, plan->cwd, bound->cwd);
    if (input == bound->args && env.reveal_secrets)
        plan->input = wf_str_of(
            wf_format(arena, "%s\n",
                      wf_json(arena, bound->tool->folder ? input
                                                         : wf_with(arena, input, WF_CHECKED_PATHS,
                                                                   wf_places_checked(bound)))));
    else if (input != bound->args && !wf_is_nothing(input))
        plan->input = wf_value_text(arena, input);
    return true;
}

static const struct wf_value *describe(struct wf_bound_call *bound, struct wf_error *err) {
    struct plan plan;
    const struct wf_backend_env env = {.bound = bound, .env_used = &bound->env_used};
    if (!build_plan(&plan, env, NULL, err))
        return NULL;
    if (wf_process_of(bound->tool)->script)
        return wf_string(plan.arena, wf_process_of(bound->tool)->script);
    struct wf_buf line = {0};
    for (size_t i = 0; i < plan.argv.count; i++)
        wf_buf_printf(&line, "%s%s", i ? " " : "", wf_shell_quote(plan.arena, plan.argv.items[i]));
    return wf_string(plan.arena, wf_buf_finish(&line, plan.arena));
}

static bool is_among(const char *entry, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (entry[0] == names[i][0] && wf_starts_with(entry, names[i]) &&
            entry[strlen(names[i])] == '=')
            return true;
    return false;
}

bool wf_is_inherited(const struct wf_process_spec *spec, const char *entry) {
    static const char *const always[] = {"PATH",   "HOME",     "USER", "LOGNAME", "LANG",
                                         "LC_ALL", "LC_CTYPE", "TZ",   "TMPDIR"};
    return (spec->inherit_all && !wf_starts_with(entry, "WFRUN_SECRET_KEY=")) ||
           is_among(entry, always, WF_COUNT(always)) ||
           is_among(entry, spec->inherit.items, spec->inherit.count);
}

static const char *const *environment(struct plan *plan, const struct wf_dispatch *dispatch) {
    struct wf_arena *arena = plan->arena;
    wf_object_put(&plan->variables, "WFRUN_IDEMPOTENCY_KEY",
                  wf_string(arena, dispatch->idempotency_key));
    wf_object_put(&plan->variables, "WFRUN_ARTIFACTS", wf_string(arena, dispatch->artifacts));
    /* The one place where a sandboxed tool can always write. */
    if (wf_process_of(plan->tool)->sandbox && !wf_get(wf_object_done(&plan->variables), "TMPDIR"))
        wf_object_put(&plan->variables, "TMPDIR", wf_string(arena, dispatch->artifacts));
    const struct wf_value *own = wf_object_done(&plan->variables);
    struct words entries = {0};
    for (const char *const *entry =
             wf_environment_with(arena, dispatch->bound->caller->run->world->own_variables);
         *entry; entry++)
        if (wf_is_inherited(wf_process_of(plan->tool), *entry) &&
            !wf_get(own, wf_strndup(arena, *entry, strcspn(*entry, "="))))
            add_word(arena, &entries, *entry);
    for (size_t i = 0; i < own->count; i++)
        add_word(
            arena, &entries,
            wf_format(arena, "%s=%s", own->members[i].key.ptr, wf_text(own->members[i].value)));
    return end_words(arena, &entries);
}

static const char *const *sandbox_paths(const struct plan *plan, const struct wf_template *template,
                                        const char *also) {
    const struct wf_value *list =
        template ? wf_backend_eval(&plan->env, template, plan->err) : wf_empty_list();
    struct words paths = {0};
    for (size_t i = 0; i < wf_count(list); i++)
        if (wf_text(wf_at(list, i)))
            add_word(plan->arena, &paths,
                     wf_path_join(plan->arena, plan->env.bound->caller->run->folders.work,
                                  wf_text(wf_at(list, i))));
    if (also && also[0] == '/')
        add_word(plan->arena, &paths, also);
    return list ? end_words(plan->arena, &paths) : NULL;
}

static void add_words(struct wf_arena *arena, struct words *words, const char *const *more) {
    for (; more && *more; more++)
        add_word(arena, words, *more);
}

/* The run's own, or NULL, with what is private in this call's folders closed too. */
static const struct wf_seclusion *seclusion_of(const struct wf_bound_call *bound,
                                               const struct wf_seclusion *of_run) {
    struct wf_arena *arena = bound->caller->arena;
    const struct wf_value *private_paths = wf_closed_paths(bound);
    if (!private_paths->count)
        return of_run;
    struct wf_seclusion *seclusion = WF_NEW(arena, struct wf_seclusion);
    *seclusion = of_run ? *of_run : (struct wf_seclusion){.is_lenient = true};
    struct words closed = {0}, open = {0};
    add_words(arena, &closed, seclusion->closed);
    add_words(arena, &open, seclusion->open);
    for (size_t i = 0; i < private_paths->count; i++)
        add_word(arena, &closed, wf_text(private_paths->items[i]));
    if (!of_run)
        add_word(arena, &open, bound->caller->run->folders.artifacts);
    seclusion->closed = end_words(arena, &closed);
    seclusion->open = end_words(arena, &open);
    return seclusion;
}

static void start(const struct wf_dispatch *dispatch, const struct wf_argv *argv,
                  struct wf_arena *printed, struct wf_process_result *process,
                  struct wf_error *err) {
    const struct wf_bound_call *bound = dispatch->bound;
    const struct wf_host *host = wf_host_of(bound->caller);
    const struct wf_sandbox *sandbox = wf_process_of(bound->tool)->sandbox;
    struct plan plan;
    *process = (struct wf_process_result){.end = WF_PROCESS_NOT_STARTED};
    const struct wf_seclusion *seclusion;
    if (!build_plan(&plan, (struct wf_backend_env){.bound = bound, .reveal_secrets = true}, argv,
                    err) ||
        !wf_secluder_find(host->secluder, &seclusion, err))
        return;
    end_words(plan.arena, &plan.argv);
    const char **program = &plan.argv.items[0];
    *program = wf_text_equal(*program, "wfkernel")
                   ? wf_path_join(plan.arena, host->helpers, *program)
                   : wf_program_path(plan.arena, plan.tool->folder, *program);
    struct wf_confinement confinement = {0};
    if (sandbox) {
        confinement = (struct wf_confinement){
            sandbox_paths(&plan, sandbox->read, *program),
            sandbox_paths(&plan, sandbox->write, dispatch->artifacts), sandbox->network};
        if (!confinement.read || !confinement.write)
            return;
    }
    const struct wf_command command = {
        plan.argv.items,  environment(&plan, dispatch),  plan.cwd,
        host->calls_lock, sandbox ? &confinement : NULL, seclusion_of(bound, seclusion)};
    wf_process_run(host->keepers, printed, &command, plan.input, plan.tool->max_output,
                   dispatch->wait, process, err);
}

const char *wf_log_tail(struct wf_arena *arena, struct wf_str text, size_t max_bytes) {
    text = wf_str_trim(wf_utf8_repair(arena, text));
    if (text.len <= max_bytes)
        return wf_strndup(arena, text.ptr, text.len);
    const size_t skipped = wf_utf8_cut(text, text.len - max_bytes);
    return wf_format(arena, "...%.*s", (int)(text.len - skipped), text.ptr + skipped);
}

/* Its stderr is the reason, else its stdout; a last line that starts with "hint: " is the hint. */
static void explain_exit(const struct wf_bound_call *bound, const struct wf_process_result *process,
                         struct wf_reply *reply) {
    struct wf_arena *arena = bound->caller->arena;
    struct wf_str said =
        reply->log ? wf_str_of(reply->log) : wf_mask_text(bound->caller, process->output);
    const char *last_line = reply->log ? strrchr(reply->log, '\n') : NULL;
    last_line = last_line ? last_line + 1 : reply->log;
    const bool hinted = last_line && wf_starts_with(last_line, "hint: ");
    if (hinted)
        said.len = (size_t)(last_line - said.ptr);
    const char *reason = wf_log_tail(arena, said, MESSAGE_BYTES);
    if (!bound->tool->folder && reason[0])
        wf_error_set(&reply->err, WF_ERR_TOOL, "%s: %s", bound->tool->name, reason);
    else
        wf_error_set(&reply->err, WF_ERR_TOOL, "%s exited with code %d%s%s", bound->tool->name,
                     process->code, reason[0] ? ": " : "", reason);
    if (hinted)
        wf_error_hint(&reply->err, "%s", last_line + strlen("hint: "));
}

static void explain_silence(const struct wf_dispatch *dispatch,
                            const struct wf_process_result *process, struct wf_reply *reply) {
    const struct wf_toolspec *tool = dispatch->bound->tool;
    struct wf_arena *arena = dispatch->bound->caller->arena;
    reply->answer = process->end == WF_PROCESS_NOT_STARTED ? WF_ANSWER_FAILURE : WF_ANSWER_NONE;
    switch (process->end) {
    case WF_PROCESS_SIGNALLED:
        wf_error_set(&reply->err, WF_ERR_TOOL, "%s was killed by signal %d (%s)%s%s", tool->name,
                     process->code, strsignal(process->code), reply->log ? ": " : "",
                     reply->log ? wf_log_tail(arena, wf_str_of(reply->log), MESSAGE_BYTES) : "");
        break;
    case WF_PROCESS_TIMED_OUT:
        wf_reply_timed_out(dispatch, reply);
        break;
    case WF_PROCESS_CANCELLED:
        wf_error_set(&reply->err, WF_ERR_CANCELLED, "%s was interrupted", tool->name);
        break;
    case WF_PROCESS_OVERFLOWED:
        wf_error_set(&reply->err, WF_ERR_OUTPUT, "%s printed more than its max_output of %s",
                     tool->name, wf_format_size(arena, (int64_t)tool->max_output));
        wf_error_hint(&reply->err, tool->folder
                                       ? "write bulk data to a file in $WFRUN_ARTIFACTS and "
                                         "print its path, or raise `max_output`"
                                       : "ask it for a part at a time, with `limit` or `top`");
        break;
    default:
        wf_error_prefix(&reply->err, "%s: ", tool->name);
    }
}

/* `argv` is the probe's, or NULL. What it printed is dropped as soon as it has been read. */
static void run_command(const struct wf_dispatch *dispatch, const struct wf_argv *argv,
                        struct wf_reply *reply) {
    const struct wf_bound_call *bound = dispatch->bound;
    const struct wf_caller *caller = bound->caller;
    const struct wf_process_spec *spec = wf_process_of(bound->tool);
    struct wf_arena printed = {0};
    struct wf_process_result process;
    start(dispatch, argv, &printed, &process, &reply->err);
    if (wf_str_trim(process.errors).len)
        reply->log = wf_log_tail(caller->arena, wf_mask_text(caller, process.errors), LOG_BYTES);
    const struct wf_value *code = wf_int(caller->arena, process.code);
    if (process.end != WF_PROCESS_EXITED) {
        explain_silence(dispatch, &process, reply);
        reply->answer = argv ? WF_ANSWER_NONE : reply->answer;
    } else if (argv ? process.code == 0 : wf_list_has(spec->ok_exit, code)) {
        wf_reply_read(bound, process.output, bound->tool->returns != NULL, reply);
    } else {
        const bool in_doubt =
            argv ? process.code != EXIT_DID_NOT_HAPPEN : wf_list_has(spec->doubt_exit, code);
        reply->answer = in_doubt ? WF_ANSWER_NONE : WF_ANSWER_FAILURE;
        explain_exit(bound, &process, reply);
    }
    wf_arena_release(&printed);
}

static void run(const struct wf_dispatch *dispatch, struct wf_reply *reply) {
    run_command(dispatch, NULL, reply);
}

void wf_run_probe(const struct wf_dispatch *dispatch, struct wf_reply *reply) {
    run_command(dispatch, &dispatch->bound->tool->probe, reply);
}

const struct wf_backend wf_process_backend = {
    .describe = describe, .run = run, .makes_artifacts = true};
