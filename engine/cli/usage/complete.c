#include "cli/usage/complete.h"

#include "app/load/load.h"
#include "app/store/tokens.h"
#include "base/file.h"
#include "base/json.h"
#include "lang/yaml/yaml.h"

#include <ctype.h>

enum { MAX_OFFERED_RECORDS = 200, MAX_DESCRIPTION_BYTES = 80 };

struct offers {
    struct wf_cli *cli;
    const char *before, *typed; /* of a list with commas: its finished items, and the last */
    struct wf_buf lines;
};

static void offer(struct offers *offers, const char *text, const char *description) {
    struct wf_arena *arena = offers->cli->arena;
    if (!text || text[0] == ':' || !wf_starts_with(text, offers->typed) || strchr(text, '\t') ||
        !wf_text_equal(text, wf_text_printable(arena, text, false)))
        return;
    description = description ? wf_strndup(arena, description, strcspn(description, "\n")) : "";
    wf_buf_printf(
        &offers->lines, "%s%s\t%s\n", offers->before, text,
        wf_text_clip(arena, wf_text_printable(arena, description, false), MAX_DESCRIPTION_BYTES));
}

static void offer_files(struct offers *offers) { wf_buf_puts(&offers->lines, ":files\n"); }
static void offer_yaml(struct offers *offers) { wf_buf_puts(&offers->lines, ":yaml\n"); }
static void offer_folders(struct offers *offers) { wf_buf_puts(&offers->lines, ":folders\n"); }

static void offer_fields(struct offers *offers, const struct wf_value *records, const char *field,
                         const char *first_fact, const char *second_fact) {
    for (size_t i = 0; i < wf_count(records); i++) {
        const struct wf_value *record = wf_at(records, i);
        offer(offers, wf_get_text(record, field),
              wf_format(offers->cli->arena, "%s, %s", wf_field(record, first_fact),
                        wf_field(record, second_fact)));
    }
}

/* The plain YAML of a file or a built-in one, or NULL. */
static const struct wf_value *read_yaml(const struct wf_cli *cli, const char *path) {
    const struct wf_catalog catalog = wf_disk_catalog(cli->arena, cli->workdir);
    struct wf_diags diags = {.arena = cli->arena};
    struct wf_error ignored;
    struct wf_str bytes;
    if (!catalog.read(catalog.context, path, &bytes, &ignored))
        return NULL;
    const struct wf_source *source = wf_source_decode(cli->arena, path, bytes, &diags);
    return source ? wf_yaml_value(wf_yaml_parse(cli->arena, source, &diags)) : NULL;
}

static const struct wf_value *read_builtin(const struct wf_cli *cli, const char *folder,
                                           const char *name) {
    return read_yaml(cli, wf_format(cli->arena, WF_BUILTIN_PREFIX "%s/%s.yaml", folder, name));
}

static void offer_builtins(struct offers *offers, const char *folder) {
    const struct wf_catalog catalog = wf_disk_catalog(offers->cli->arena, "/");
    const struct wf_value *paths = catalog.list(catalog.context, folder);
    for (size_t i = 0; i < wf_count(paths); i++) {
        const char *path = wf_text(wf_at(paths, i));
        if (!wf_starts_with(wf_path_name(path), offers->typed))
            continue;
        const struct wf_value *builtin = read_yaml(offers->cli, path);
        offer(offers, wf_get_text(builtin, "name"), wf_get_text(builtin, "description"));
    }
}

static void offer_skills(struct offers *offers) {
    offer_builtins(offers, WF_BUILTIN_PREFIX "workflows");
}

static void offer_tools(struct offers *offers) {
    offer_builtins(offers, WF_BUILTIN_PREFIX "toolspecs");
}

static void offer_verbs(struct offers *offers) {
    for (size_t i = 0; i < offers->cli->verb_count; i++)
        offer(offers, offers->cli->verbs[i]->name, offers->cli->verbs[i]->summary);
}

static void offer_statuses(struct offers *offers) {
    for (size_t i = 0; i < WF_RUN_STATUS_COUNT; i++)
        offer(offers, wf_run_status_names[i], NULL);
}

static const struct wf_value *newest_runs(const struct wf_cli *cli, int64_t limit) {
    const struct wf_run_filter filter = {.tenant = cli->tenant, .limit = limit};
    return wf_app_runs(cli->app, cli->arena, &filter, &(struct wf_error){0});
}

static void offer_runs(struct offers *offers) {
    offer_fields(offers, newest_runs(offers->cli, MAX_OFFERED_RECORDS), "run", "workflow",
                 "status");
}

static void offer_steps(struct offers *offers) {
    const struct wf_cli *cli = offers->cli;
    const char *run =
        cli->word_count ? cli->words[0] : wf_get_text(wf_at(newest_runs(cli, 1), 0), "run");
    const struct wf_value *report = run ? wf_app_report(cli->app, cli->arena, cli->tenant, run,
                                                        WF_REPORT_STEPS, &(struct wf_error){0})
                                        : NULL;
    offer_fields(offers, wf_get(report, "steps"), "id", "kind", "status");
}

static void offer_requests(struct offers *offers) {
    const struct wf_cli *cli = offers->cli;
    const struct wf_request_filter filter = {.tenant = cli->tenant, .limit = MAX_OFFERED_RECORDS};
    if (cli->verb->group == WF_VERBS_DECIDE)
        offer_fields(offers, wf_app_requests(cli->app, cli->arena, &filter, &(struct wf_error){0}),
                     "id", "kind", "step");
}

static void offer_tokens(struct offers *offers) {
    const struct wf_cli *cli = offers->cli;
    offer_fields(
        offers,
        wf_app_tokens(cli->app, cli->arena, wf_cli_text(cli, "tenant"), &(struct wf_error){0}),
        "id", "tenant", "status");
}

static void offer_agent_tools(struct offers *offers) {
    offer(offers, "read", "The tools and skills that only read");
    offer_tools(offers);
    offer_skills(offers);
    offer_yaml(offers);
}

/* The YAML of the workflow, skill or built-in tool that the first word names, or NULL. */
static const struct wf_value *read_target(const struct wf_cli *cli) {
    const char *name = wf_cli_word(cli, 0);
    if (!name)
        return NULL;
    const struct wf_value *target = read_yaml(cli, name);
    target = target ? target : read_builtin(cli, "workflows", name);
    return target ? target : read_builtin(cli, "toolspecs", name);
}

static void offer_policy_names(struct offers *offers) {
    const struct wf_value *own = wf_get(read_target(offers->cli), "tools");
    for (size_t i = 0; i < wf_count(own); i++)
        offer(offers, wf_get_text(wf_at(own, i), "name"),
              wf_get_text(wf_at(own, i), "description"));
    offer(offers, "write", "Every tool of that risk");
    offer_tools(offers);
}

static void offer_deniable(struct offers *offers) {
    offer(offers, "read", "Every tool of that risk");
    offer(offers, "destructive", "Every tool of that risk");
    offer_policy_names(offers);
}

static void offer_input_values(struct offers *offers, const struct wf_value *schema) {
    const struct wf_value *choices = wf_get(schema, "enum");
    for (size_t i = 0; i < wf_count(choices); i++)
        offer(offers, wf_value_text(offers->cli->arena, wf_at(choices, i)).ptr, NULL);
    if (wf_text_equal(wf_text(schema) ? wf_text(schema) : wf_get_text(schema, "type"), "boolean")) {
        offer(offers, "true", NULL);
        offer(offers, "false", NULL);
    }
    if (wf_text_equal(wf_get_text(schema, "format"), "path"))
        offer_files(offers);
}

static bool is_given(const struct wf_cli *cli, const char *assignment) {
    for (size_t i = 1; i < cli->word_count; i++)
        if (wf_starts_with(cli->words[i], assignment))
            return true;
    return false;
}

static void offer_inputs(struct offers *offers) {
    struct wf_arena *arena = offers->cli->arena;
    const struct wf_value *target = read_target(offers->cli);
    const struct wf_value *inputs = wf_get(target, wf_get(target, "steps") ? "inputs" : "params");
    const char *equals = strchr(offers->typed, '=');
    if (equals) {
        const struct wf_str name = {offers->typed, (size_t)(equals - offers->typed)};
        wf_buf_puts(&offers->lines, ":value\n");
        offers->typed = equals + 1;
        offer_input_values(offers, wf_get_n(inputs, name));
        return;
    }
    for (size_t i = 0; wf_is(inputs, WF_OBJECT) && i < inputs->count; i++) {
        const char *assignment = wf_format(arena, "%s=", inputs->members[i].key.ptr);
        if (!is_given(offers->cli, assignment))
            offer(offers, assignment, wf_get_text(inputs->members[i].value, "description"));
    }
}

/* What each placeholder in a verb's usage or a flag's value stands for. The first match counts. */
static const struct {
    const char *placeholder;
    const char *owner; /* the verb, or "--" and the flag, that the row is for; NULL for any */
    void (*offer)(struct offers *offers);
} placeholders[] = {
    {"COMMAND", NULL, offer_verbs},      {"DIR", NULL, offer_folders},
    {"FILE", "backup", offer_files},     {"FILE", "restore", offer_files},
    {"FILE", "--", offer_files},         {"FILE", NULL, offer_yaml},
    {"FOLDER", NULL, offer_folders},     {"ID", "token", offer_tokens},
    {"ID", NULL, offer_requests},        {"NAME", "--tool", offer_tools},
    {"NAME", "tools", offer_tools},      {"NAMES", "--allow", offer_policy_names},
    {"NAMES", "--deny", offer_deniable}, {"NAMES", "--tools", offer_agent_tools},
    {"PATH", NULL, offer_files},         {"RUN", NULL, offer_runs},
    {"SKILL", NULL, offer_skills},       {"STATUS", NULL, offer_statuses},
    {"STEP", NULL, offer_steps},         {"TOOL", NULL, offer_tools},
    {"name=value", NULL, offer_inputs},  {"TRANSCRIPTS", NULL, offer_files},
};

static void offer_placeholder(struct offers *offers, const char *owner, const char *word) {
    for (size_t i = 0; i < WF_COUNT(placeholders); i++) {
        if (wf_text_equal(word, placeholders[i].placeholder) &&
            (!placeholders[i].owner || wf_starts_with(owner, placeholders[i].owner))) {
            placeholders[i].offer(offers);
            return;
        }
    }
    if (islower((unsigned char)word[0]))
        offer(offers, word, NULL);
}

/* As in "FILE|SKILL" and "done|retry|fail". */
static void offer_either(struct offers *offers, const char *owner, const char *choices) {
    char *rest = wf_strdup(offers->cli->arena, choices);
    for (const char *word = strsep(&rest, "|"); word; word = strsep(&rest, "|"))
        offer_placeholder(offers, owner, word);
}

/* One form of a usage, as in "RUN [STEP]" or "forget ID...". */
static void offer_form(struct offers *offers, char *form) {
    const struct wf_cli *cli = offers->cli;
    const bool repeats = strstr(form, "...");
    const char *word = NULL;
    for (size_t at = 0; at <= cli->word_count; at++) {
        const char *next = strtok_r(form, " [].", &form);
        if (!next && !repeats)
            return;
        word = next ? next : word;
        const bool is_literal = word && islower((unsigned char)word[0]) && !strpbrk(word, "|=");
        if (is_literal && at < cli->word_count && !wf_text_equal(word, cli->words[at]))
            return;
    }
    if (word)
        offer_either(offers, cli->verb->name, word);
}

/* Forms stand between " | ". */
static void offer_words(struct offers *offers) {
    for (char *form = wf_strdup(offers->cli->arena, offers->cli->verb->usage); form;) {
        char *bar = strstr(form, " | ");
        if (bar)
            *bar = '\0';
        offer_form(offers, form);
        form = bar ? bar + strlen(" | ") : NULL;
    }
}

static void offer_flags(struct offers *offers, const struct wf_flag *flag) {
    for (; flag && flag->name; flag++)
        if (flag->repeats || !wf_cli_has(offers->cli, flag->name))
            offer(offers, wf_format(offers->cli->arena, "--%s", flag->name), flag->help);
}

/* Whether the words parse with `last` after them. */
static bool parse_with(struct wf_cli *cli, int argc, char **argv, const char *last) {
    struct wf_cli attempt = *cli;
    char **words = WF_NEW_ARRAY(cli->arena, char *, (size_t)argc + 1);
    memcpy(words, argv, (size_t)argc * sizeof *words);
    words[argc] = wf_strdup(cli->arena, last);
    if (!wf_cli_parse(&attempt, argc + (last != NULL), words, &(struct wf_error){0}))
        return false;
    *cli = attempt;
    return true;
}

bool wf_complete_parse(struct wf_cli *cli, int argc, char **argv,
                       struct wf_completion *completion) {
    if (argc < 2)
        return false;
    const char *current = argv[--argc];
    const char *equals = wf_starts_with(current, "--") ? strchr(current, '=') : NULL;
    *completion = (struct wf_completion){equals ? equals + 1 : current, NULL, equals != NULL};
    if (!equals && parse_with(cli, argc, argv, NULL))
        return true;
    /* The last flag lacks its value, and any will do to find that flag. */
    const int name_length = equals ? (int)(equals + 1 - current) : 0;
    if (!parse_with(cli, argc, argv, wf_format(cli->arena, "%.*sx", name_length, current)) ||
        !cli->given_count)
        return false;
    completion->flag = cli->given[--cli->given_count].flag;
    return completion->flag->value;
}

void wf_complete(struct wf_cli *cli, const struct wf_completion *completion) {
    struct offers offers = {.cli = cli, .before = "", .typed = completion->typed};
    const char *comma = strrchr(offers.typed, ',');
    if (comma && completion->flag && completion->flag->repeats) {
        offers.before = wf_strndup(cli->arena, offers.typed, (size_t)(comma + 1 - offers.typed));
        offers.typed = comma + 1;
    }
    if (completion->after_equals)
        wf_buf_puts(&offers.lines, ":value\n");
    if (completion->flag) {
        offer_either(&offers, wf_format(cli->arena, "--%s", completion->flag->name),
                     completion->flag->value);
    } else if (offers.typed[0] == '-') {
        for (size_t i = 0; cli->verb && i < WF_MAX_FLAG_TABLES; i++)
            offer_flags(&offers, cli->verb->flags[i]);
        offer_flags(&offers, wf_global_flags);
    } else if (cli->verb) {
        offer_words(&offers);
    } else {
        offer_either(&offers, "", "COMMAND|SKILL|FILE");
    }
    wf_stream_write(&cli->out, wf_str_of(wf_buf_text(&offers.lines)));
    wf_buf_free(&offers.lines);
}
