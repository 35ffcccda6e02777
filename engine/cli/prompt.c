#include "cli/prompt.h"

#include "base/json.h"
#include "cli/decide.h"
#include "cli/render/requests.h"
#include "cli/signals.h"
#include "gate/notice.h"
#include "lang/schema/schema.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <strings.h>
#include <termios.h>
#include <unistd.h>

enum { SIGNAL_POLL_MS = 100, POLLS_PER_LOOK = 5, MAX_MENU_CHOICES = 20 };
enum { FULL_LINE_BYTES = 4095 }; /* a terminal drops whatever is typed past them */

static bool can_ask(const struct wf_cli *cli) {
    if (cli->json || !cli->err.is_terminal || !isatty(STDIN_FILENO))
        return false;
    /* A job in the background would be stopped by its first read. */
    const pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return foreground < 0 || foreground == getpgrp();
}

/* On a server's page, say. The run is ours, so nobody else would go on with it. */
static bool was_decided_elsewhere(const struct wf_prompt *prompt) {
    const struct wf_request_filter filter = {.tenant = prompt->cli->tenant, .run = prompt->run};
    struct wf_arena scratch = {0};
    struct wf_error ignored;
    const struct wf_value *pending = wf_app_requests(prompt->cli->app, &scratch, &filter, &ignored);
    bool is_gone = pending != NULL;
    for (size_t i = 0; i < wf_count(pending); i++)
        is_gone &= !wf_text_equal(wf_get_text(wf_at(pending, i), "id"), prompt->current);
    wf_arena_release(&scratch);
    return is_gone;
}

/* Without its newline. NULL when the request was decided elsewhere; and at the end of input or on
 * a signal, which ends all asking. */
static const char *read_line(struct wf_prompt *prompt, const char *question) {
    struct wf_cli *cli = prompt->cli;
    struct wf_page page = {.stream = &cli->err};
    /* What was typed before the question was shown is no answer to it. */
    tcflush(STDIN_FILENO, TCIFLUSH);
    wf_page_label(&page, WF_ACCENT, "?");
    wf_page_put(&page, WF_BOLD, "%s ", question);
    wf_page_flush(&page);

    struct wf_buf line = {0};
    for (size_t idle_polls = 0; prompt->current && !wf_signals_interrupted();) {
        /* Another thread may be the one that takes the signal. */
        struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
        if (poll(&input, 1, SIGNAL_POLL_MS) <= 0) {
            if (++idle_polls % POLLS_PER_LOOK == 0 && was_decided_elsewhere(prompt))
                prompt->current = NULL;
            continue;
        }
        char byte;
        const ssize_t count = read(STDIN_FILENO, &byte, 1);
        if (count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN))
            break;
        if (count == 1 && byte == '\n' && line.length >= FULL_LINE_BYTES) {
            wf_buf_free(&line);
            wf_cli_warn(cli, "the terminal may have cut so long a line, so it was not taken; "
                             "leave this for later, and give it as an argument");
            return read_line(prompt, question);
        }
        if (count == 1 && byte == '\n') {
            const char *answer = wf_trimmed(cli->arena, wf_buf_str(&line));
            wf_buf_free(&line);
            return answer;
        }
        if (count == 1)
            wf_buf_putc(&line, byte);
    }
    wf_buf_free(&line);
    wf_stream_write(&cli->err, wf_str_of(prompt->current ? "\n" : "(decided elsewhere)\n"));
    prompt->left |= prompt->current != NULL;
    return NULL;
}

static bool means(const char *line, const char *word) {
    return strcasecmp(line, word) == 0 || (!line[1] && strncasecmp(line, word, 1) == 0);
}

/* Whether the line puts the request off, and so is no answer. */
static bool puts_off(struct wf_prompt *prompt, const char *line) {
    prompt->left |= line[0] && means(line, "quit");
    return line[0] && (means(line, "later") || means(line, "quit"));
}

/* The line, or NULL if it puts the request off. Such a word is text if it is among
 * `choices` (a list, or NULL), or follows a backslash. */
static const char *as_answer(struct wf_prompt *prompt, const char *line,
                             const struct wf_value *choices) {
    if (!line || wf_list_has_text(choices, line))
        return line;
    if (line[0] == '\\' && line[1] && (means(line + 1, "later") || means(line + 1, "quit")))
        return line + 1;
    if (!puts_off(prompt, line))
        return line;
    wf_cli_tell(prompt->cli, WF_DIM, "Left", "for later; to answer with this very text, type \\%s",
                line);
    return NULL;
}

static const char *read_text(struct wf_prompt *prompt, const char *question) {
    return as_answer(prompt, read_line(prompt, question), NULL);
}

/* One of the NULL-terminated `words`, or NULL to leave the request for later. */
static const char *choose(struct wf_prompt *prompt, const char *question,
                          const char *const *words) {
    for (;;) {
        const char *line = read_line(prompt, question);
        if (!line || !line[0] || puts_off(prompt, line))
            return NULL;
        for (const char *const *word = words; *word; word++)
            if (means(line, *word))
                return *word;
    }
}

enum verdict { LATER, SETTLED, ASK_AGAIN };

static enum verdict record(struct wf_prompt *prompt, const struct wf_value *request,
                           struct wf_new_decision decision) {
    struct wf_error err;
    decision.request = wf_field(request, "id");
    if (!wf_cli_record(prompt->cli, decision, &err)) {
        wf_cli_print_error(prompt->cli, &err);
        if (err.kind == WF_ERR_INPUT || err.kind == WF_ERR_GUARD)
            return ASK_AGAIN;
        return err.kind == WF_ERR_CONFLICT ? SETTLED : LATER;
    }
    struct wf_page page = {.stream = &prompt->cli->err};
    wf_page_decision(&page, decision.decision, request);
    wf_page_flush(&page);
    return SETTLED;
}

static const char *read_hidden_line(struct wf_prompt *prompt, const char *question) {
    struct termios usual;
    if (tcgetattr(STDIN_FILENO, &usual) != 0)
        return read_line(prompt, question);
    struct termios quiet = usual;
    quiet.c_lflag = (quiet.c_lflag & ~(tcflag_t)ECHO) | ECHONL;
    tcsetattr(STDIN_FILENO, TCSANOW, &quiet);
    const char *line = read_line(prompt, question);
    tcsetattr(STDIN_FILENO, TCSANOW, &usual);
    return line;
}

static bool is_for_user(const struct wf_prompt *prompt, const struct wf_value *request) {
    const struct wf_value *to = wf_get(request, "to");
    return !to || wf_list_has_text(to, wf_cli_login_name(prompt->cli->arena));
}

static bool is_unasked_like(const struct wf_prompt *prompt, const struct wf_value *request,
                            const struct wf_value *other) {
    return wf_text_equal(wf_get_text(other, "kind"), "approval") &&
           wf_text_equal(wf_get_text(other, "tool"), wf_get_text(request, "tool")) &&
           is_for_user(prompt, other) && !wf_map_get(&prompt->asked, wf_field(other, "id"));
}

/* They are read by their schemas, and checked, when the decision is recorded. */
static enum verdict ask_for_edits(struct wf_prompt *prompt, const struct wf_value *request) {
    struct wf_arena *arena = prompt->cli->arena;
    const struct wf_value *editable = wf_get(request, "edit");
    struct wf_object_builder texts = {.arena = arena};
    for (size_t i = 0; i < editable->count; i++) {
        const char *name = editable->members[i].key.ptr;
        const struct wf_value *old = wf_get(wf_get(request, "args"), name);
        const char *question = wf_format(arena, "%s (Enter keeps %s):", name,
                                         old ? wf_json_brief(arena, old, 60) : "it unset");
        const char *line =
            (wf_asks_for_secret(editable->members[i].value, name) ? read_hidden_line
                                                                  : read_line)(prompt, question);
        if (!line)
            return LATER;
        wf_object_put(&texts, name, line[0] ? wf_string(arena, line) : NULL);
    }
    if (!texts.count)
        return ASK_AGAIN;
    const char *choice = choose(prompt, "Approve it so? [y]es, [b]ack, [l]ater:",
                                (const char *const[]){"yes", "back", NULL});
    if (!wf_text_equal(choice, "yes"))
        return choice ? ASK_AGAIN : LATER;
    return record(
        prompt, request,
        (struct wf_new_decision){.decision = "approve", .arg_texts = wf_object_done(&texts)});
}

static enum verdict ask_approval(struct wf_prompt *prompt, const struct wf_value *request) {
    const struct wf_value *pending = prompt->pending;
    size_t alike = 0;
    for (size_t i = 0; i < wf_count(pending); i++)
        alike += is_unasked_like(prompt, request, wf_at(pending, i));
    const char *edit = wf_get(request, "edit") ? "[e]dit, " : "";
    const char *question = wf_format(prompt->cli->arena, "Approve? [y]es, [n]o, %s[l]ater:", edit);
    if (alike)
        question = wf_format(prompt->cli->arena,
                             "Approve? [y]es, [n]o, %s[a]ll %zu of %s, [l]ater, [q]uit:", edit,
                             alike + 1, wf_field(request, "tool"));
    const char *words[5] = {"yes", "no", alike ? "all" : NULL};
    words[alike ? 3 : 2] = edit[0] ? "edit" : NULL;
    const char *choice = choose(prompt, question, words);
    if (!choice)
        return LATER;
    if (wf_text_equal(choice, "edit"))
        return ask_for_edits(prompt, request);
    if (wf_text_equal(choice, "no")) {
        const char *reason = read_text(prompt, "Why not? (optional):");
        const struct wf_new_decision reject = {.decision = "reject",
                                               .reason = reason && reason[0] ? reason : NULL};
        return reason ? record(prompt, request, reject) : LATER;
    }
    const struct wf_new_decision approve = {.decision = "approve"};
    const enum verdict verdict = record(prompt, request, approve);
    for (size_t i = 0; wf_text_equal(choice, "all") && i < wf_count(pending); i++) {
        const struct wf_value *other = wf_at(pending, i);
        if (!is_unasked_like(prompt, request, other))
            continue;
        wf_map_put(&prompt->asked, wf_field(other, "id"), other);
        record(prompt, other, approve);
    }
    return verdict;
}

/* The choices to number, or NULL where a number could be taken for a choice itself. */
static const struct wf_value *menu_of(const struct wf_value *source) {
    const struct wf_value *choices = wf_get(source, "enum");
    for (size_t i = 0; i < wf_count(choices); i++) {
        const char *text = wf_text(wf_at(choices, i));
        if (!text || !text[strspn(text, "0123456789")])
            return NULL;
    }
    return wf_count(choices) <= MAX_MENU_CHOICES ? choices : NULL;
}

static const struct wf_value *understand(struct wf_arena *arena, const struct wf_schema *schema,
                                         const char *line, struct wf_error *err) {
    const struct wf_value *menu = menu_of(wf_schema_source(schema));
    char *end;
    const unsigned long number = strtoul(line, &end, 10);
    if (!*end && number >= 1 && number <= wf_count(menu))
        return wf_at(menu, number - 1);
    if (wf_schema_types(schema) == 1U << WF_BOOL && (means(line, "yes") || means(line, "no")))
        return wf_bool(means(line, "yes"));
    const struct wf_value *value = wf_schema_read_text(arena, schema, line, err);
    value = value ? wf_schema_respell(arena, schema, value) : NULL;
    return value && wf_schema_check(schema, value, "the answer", err) ? value : NULL;
}

/* NULL for an empty line, and with `*is_put_off` when there is no line. */
static const struct wf_value *ask_value(struct wf_prompt *prompt, const struct wf_schema *schema,
                                        const char *name, bool is_secret, const char *if_empty,
                                        bool *is_put_off) {
    struct wf_cli *cli = prompt->cli;
    const struct wf_value *menu = menu_of(wf_schema_source(schema));
    struct wf_page page = {.stream = &cli->err};
    for (size_t i = 0; i < wf_count(menu); i++) {
        wf_page_label(&page, WF_COMMAND, wf_format(cli->arena, "%zu)", i + 1));
        WF_PAGE_LINE(&page, WF_PLAIN, "%s", wf_text(wf_at(menu, i)));
    }
    wf_page_flush(&page);
    const char *question =
        wf_format(cli->arena, "%s (%sEnter %s):", name,
                  wf_schema_types(schema) == 1U << WF_BOOL ? "y/n; " : "", if_empty);
    for (;;) {
        const char *line =
            as_answer(prompt, (is_secret ? read_hidden_line : read_line)(prompt, question),
                      wf_schema_choices(cli->arena, schema));
        *is_put_off = !line;
        if (!line || !line[0])
            return NULL;
        struct wf_error err;
        const struct wf_value *value = understand(cli->arena, schema, line, &err);
        if (value)
            return value;
        if (is_secret)
            wf_hide_refused_text(line, &err);
        wf_cli_print_error(cli, &err);
    }
}

static const struct wf_value *ask_fields(struct wf_prompt *prompt, const struct wf_schema *schema,
                                         const struct wf_value *names) {
    const struct wf_value *required = wf_get(wf_schema_source(schema), "required");
    struct wf_object_builder fields = {.arena = prompt->cli->arena};
    for (size_t i = 0; i < wf_count(names); i++) {
        const char *name = wf_text(wf_at(names, i));
        const struct wf_schema *field = wf_schema_property(schema, name);
        const bool is_required = wf_list_has_text(required, name);
        bool is_put_off = false;
        const struct wf_value *value =
            field
                ? ask_value(prompt, field, name, wf_asks_for_secret(wf_schema_source(field), name),
                            is_required ? "for later" : "to skip", &is_put_off)
                : NULL;
        if (!value && (is_required || is_put_off))
            return NULL;
        wf_object_put(&fields, name, value);
    }
    return fields.count ? wf_object_done(&fields) : NULL;
}

static enum verdict ask_question(struct wf_prompt *prompt, const struct wf_value *request) {
    struct wf_arena *arena = prompt->cli->arena;
    const struct wf_value *source = wf_get(request, "schema");
    if (wf_is_nothing(source))
        source = WF_OBJECT_OF(arena, {"type", wf_string(arena, "string")});
    struct wf_error err;
    const struct wf_schema *schema = wf_schema_load(arena, source, WF_SCHEMA_FOREIGN, &err);
    if (!schema) {
        wf_cli_print_error(prompt->cli, &err);
        return LATER;
    }
    if (wf_get(request, "default")) {
        const char *line = read_line(prompt, "Take the default? [Y]es, [n]o, [l]ater:");
        if (!line || (line[0] && means(line, "later")))
            return LATER;
        if (!line[0] || means(line, "yes"))
            return record(prompt, request, (struct wf_new_decision){.decision = "answer"});
    }
    const struct wf_value *names = wf_schema_property_names(arena, schema);
    const struct wf_value *value =
        wf_count(names) ? ask_fields(prompt, schema, names)
                        : ask_value(prompt, schema, "Answer",
                                    wf_asks_for_secret(source, wf_field(request, "step")),
                                    "for later", &(bool){false});
    if (!value)
        return LATER;
    return record(prompt, request, (struct wf_new_decision){.decision = "answer", .value = value});
}

static enum verdict ask_in_doubt(struct wf_prompt *prompt, const struct wf_value *request) {
    struct wf_new_decision decision = {
        .decision = choose(prompt, "Did it happen? [d]one, [r]etry it, [f]ail the step, [l]ater:",
                           (const char *const[]){"done", "retry", "fail", NULL})};
    if (!decision.decision)
        return LATER;
    if (wf_text_equal(decision.decision, "done")) {
        const char *output =
            read_text(prompt, wf_get(request, "needs_output") ? "Its output, as JSON:"
                                                              : "Its output, as JSON (optional):");
        if (!output)
            return LATER;
        struct wf_error err;
        decision.value =
            output[0] ? wf_json_parse(prompt->cli->arena, wf_str_of(output), &err) : NULL;
        if (output[0] && !decision.value) {
            wf_cli_print_error(prompt->cli, &err);
            return ASK_AGAIN;
        }
    }
    return record(prompt, request, decision);
}

static enum verdict ask_budget(struct wf_prompt *prompt, const struct wf_value *request) {
    const char *choice = choose(prompt, "Allow as much again? [y]es, [n]o, [s]et limits, [l]ater:",
                                (const char *const[]){"yes", "no", "set", NULL});
    if (!choice)
        return LATER;
    struct wf_new_decision decision = {.decision =
                                           wf_text_equal(choice, "yes") ? "approve" : "reject"};
    if (wf_text_equal(choice, "set")) {
        decision.decision = "answer";
        decision.text = read_text(prompt, "New limits, such as {\"model_calls\": 50}:");
        if (!decision.text || !decision.text[0])
            return LATER;
    }
    return record(prompt, request, decision);
}

static bool ask(struct wf_prompt *prompt, const struct wf_value *request) {
    static const struct {
        const char *kind;
        enum verdict (*ask)(struct wf_prompt *prompt, const struct wf_value *request);
    } askers[] = {{"approval", ask_approval},
                  {"question", ask_question},
                  {"in_doubt", ask_in_doubt},
                  {"budget", ask_budget}};
    struct wf_page page = {.stream = &prompt->cli->err};
    wf_page_newline(&page);
    wf_page_request(&page, request);
    wf_page_flush(&page);
    if (!is_for_user(prompt, request)) {
        wf_cli_tell(prompt->cli, WF_DIM, "Left", "for them: you are %s",
                    wf_cli_login_name(prompt->cli->arena));
        return false;
    }
    enum verdict verdict = LATER;
    prompt->current = wf_field(request, "id");
    for (size_t i = 0; i < WF_COUNT(askers); i++) {
        if (!wf_text_equal(wf_get_text(request, "kind"), askers[i].kind))
            continue;
        do
            verdict = askers[i].ask(prompt, request);
        while (verdict == ASK_AGAIN && !prompt->left && prompt->current);
    }
    return verdict == SETTLED || !prompt->current;
}

bool wf_prompt_requests(struct wf_prompt *prompt) {
    struct wf_cli *cli = prompt->cli;
    if (prompt->left || wf_signals_interrupted() || !can_ask(cli))
        return false;
    const struct wf_request_filter filter = {.tenant = cli->tenant, .run = prompt->run};
    struct wf_error err;
    const struct wf_value *pending = wf_app_requests(cli->app, cli->arena, &filter, &err);
    prompt->pending = pending;
    if (!pending)
        wf_cli_print_error(cli, &err);
    const size_t asked_before = prompt->asked.count;
    bool decided = false;
    for (size_t i = 0; i < wf_count(pending) && !prompt->left; i++) {
        const struct wf_value *request = wf_at(pending, i);
        if (wf_map_get(&prompt->asked, wf_field(request, "id")))
            continue;
        wf_map_put(&prompt->asked, wf_field(request, "id"), request);
        decided |= ask(prompt, request);
    }
    if (prompt->asked.count > asked_before)
        wf_stream_write(&cli->err, wf_str_of("\n"));
    return decided && !wf_signals_interrupted();
}
