/* Reads a command line by the tables of its verb. */
#include "base/file.h"
#include "cli/cli.h"

#include "app/load/load.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

const struct wf_flag wf_global_flags[] = {
    {.name = "json", .help = "Print the result, or the error, as JSON"},
    {.name = "state", .value = "DIR", .help = "Where runs are kept [WFRUN_STATE, or .wfrun]"},
    {.name = "tenant", .value = "NAME", .help = "Whose runs these are [default]"},
    {.name = "help", .letter = 'h', .help = "Show help"},
    {.name = "version", .letter = 'V', .help = "Show the version"},
    {0},
};

/* A lone dash and a negative number are words. */
static bool is_flag(const char *arg) {
    return arg[0] == '-' && arg[1] && arg[1] != '.' && !isdigit((unsigned char)arg[1]);
}

struct spelling {
    const char *name;  /* of a long flag, or "" */
    char letter;       /* of a short one, or 0 */
    const char *value; /* attached to it, or NULL */
};

static struct spelling spell(struct wf_arena *arena, const char *arg) {
    if (arg[1] != '-')
        return (struct spelling){"", arg[1], arg[2] ? arg + 2 + (arg[2] == '=') : NULL};
    const char *equals = strchrnul(arg, '=');
    return (struct spelling){wf_strndup(arena, arg + 2, (size_t)(equals - arg - 2)), 0,
                             *equals ? equals + 1 : NULL};
}

/* Among the global flags and those of `verb`, which may be NULL, as may `nearest`. */
static const struct wf_flag *find_flag(const struct wf_verb *verb, struct spelling spelling,
                                       struct wf_nearest *nearest) {
    for (size_t table = 0; table <= (verb ? WF_MAX_FLAG_TABLES : 0); table++) {
        const struct wf_flag *flag = table ? verb->flags[table - 1] : wf_global_flags;
        for (; flag && flag->name; flag++) {
            if (spelling.letter ? spelling.letter == flag->letter
                                : wf_text_equal(spelling.name, flag->name))
                return flag;
            if (nearest)
                wf_nearest_offer(nearest, flag->name);
        }
    }
    return NULL;
}

static bool takes_next_word(const struct wf_cli *cli, const char *arg) {
    const struct spelling spelling = spell(cli->arena, arg);
    for (size_t i = 0; i < cli->verb_count && !spelling.value; i++) {
        const struct wf_flag *flag = find_flag(cli->verbs[i], spelling, NULL);
        if (flag)
            return flag->value != NULL;
    }
    return false;
}

/* Its position, or `argc` when there are only flags. */
static int find_first_word(const struct wf_cli *cli, int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (wf_text_equal(argv[i], "--"))
            return i + 1;
        if (!is_flag(argv[i]))
            return i;
        i += takes_next_word(cli, argv[i]);
    }
    return argc;
}

static const struct wf_verb *verb_named(const struct wf_cli *cli, const char *name) {
    for (size_t i = 0; i < cli->verb_count; i++)
        if (wf_text_equal(name, cli->verbs[i]->name))
            return cli->verbs[i];
    return NULL;
}

const struct wf_verb *wf_cli_find_verb(const struct wf_cli *cli, const char *name,
                                       struct wf_error *err) {
    const struct wf_verb *verb = verb_named(cli, name);
    if (verb)
        return verb;
    struct wf_nearest nearest = {.word = name};
    for (size_t i = 0; i < cli->verb_count; i++)
        wf_nearest_offer(&nearest, cli->verbs[i]->name);
    const struct wf_value *skills = wf_shipped_skills(cli->arena);
    for (size_t i = 0; i < wf_count(skills); i++)
        wf_nearest_offer(&nearest, wf_text(wf_at(skills, i)));
    struct stat status;
    const char *file = wf_format(cli->arena, "%s.yaml", name);
    if (stat(file, &status) == 0)
        nearest.best = file;
    wf_error_set(err, WF_ERR_INPUT, "'%s' is not a command, a workflow file or a skill", name);
    if (nearest.best)
        wf_error_hint(err, "did you mean '%s'?", nearest.best);
    else
        wf_error_hint(err, "'wfrun --help' lists the commands and the skills");
    return NULL;
}

static bool names_workflow(const struct wf_cli *cli, const char *word) {
    struct stat status;
    return strchr(word, '/') || strchr(word, '.') ||
           (stat(word, &status) == 0 && !S_ISDIR(status.st_mode)) ||
           wf_list_has_text(wf_shipped_skills(cli->arena), word);
}

static const char *help_command(const struct wf_cli *cli) {
    return cli->verb ? wf_format(cli->arena, "wfrun %s --help", cli->verb->name) : "wfrun --help";
}

static bool refuse_flag(const struct wf_cli *cli, const char *arg, struct wf_error *err) {
    /* "-json" is a long flag that lacks a dash. */
    const struct spelling as_long =
        spell(cli->arena, arg[1] == '-' ? arg : wf_format(cli->arena, "-%s", arg));
    struct wf_nearest nearest = {.word = as_long.name};
    const struct wf_flag *exact = find_flag(cli->verb, as_long, &nearest);
    wf_error_set(err, WF_ERR_INPUT, "unknown flag '%.*s'", (int)strcspn(arg, "="), arg);
    if (exact || nearest.best)
        wf_error_hint(err, "did you mean '--%s'?", exact ? exact->name : nearest.best);
    else if (cli->verb && cli->verb->describe)
        wf_error_hint(err, "give an input as name=value; '%s' lists the flags", help_command(cli));
    else
        wf_error_hint(err, "'%s' lists the flags", help_command(cli));
    return false;
}

/* Reads the flag at `*at`, and moves past its value. */
static bool read_flag(struct wf_cli *cli, int argc, char **argv, int *at, struct wf_error *err) {
    const struct spelling spelling = spell(cli->arena, argv[*at]);
    struct wf_given_flag given = {find_flag(cli->verb, spelling, NULL), spelling.value};
    const struct wf_flag *flag = given.flag;
    if (!flag || (spelling.letter && given.value && !flag->value))
        return refuse_flag(cli, argv[*at], err);
    if (!flag->value && given.value)
        return WF_FAIL(err, WF_ERR_INPUT, "--%s takes no value", flag->name);
    if (flag->value && !given.value && *at + 1 < argc && !wf_starts_with(argv[*at + 1], "--"))
        given.value = argv[++*at];
    if (flag->value && (!given.value || !given.value[0])) {
        wf_error_set(err, WF_ERR_INPUT, "--%s needs a value", flag->name);
        wf_error_hint(err, "write --%s %s", flag->name, flag->value);
        return false;
    }
    if (flag->value && !flag->repeats && wf_cli_has(cli, flag->name))
        return WF_FAIL(err, WF_ERR_INPUT, "--%s is given twice", flag->name);
    WF_APPEND(cli->arena, cli->given, cli->given_count, given);
    return true;
}

/* Values are Unicode, and a replacement character would make this another name or text. */
static bool check_encoding(const struct wf_cli *cli, const char *arg, struct wf_error *err) {
    if (!arg[wf_utf8_valid_length(wf_str_of(arg))])
        return true;
    return WF_FAIL(err, WF_ERR_INPUT, "the argument '%s' is not UTF-8 text",
                   wf_text_printable(cli->arena, arg, false));
}

bool wf_cli_parse(struct wf_cli *cli, int argc, char **argv, struct wf_error *err) {
    for (int i = 1; i < argc && !wf_text_equal(argv[i], "--"); i++)
        cli->json |= wf_text_equal(argv[i], "--json");
    for (int i = 1; i < argc; i++)
        if (!check_encoding(cli, argv[i], err))
            return false;

    int verb_at = find_first_word(cli, argc, argv);
    if (verb_at < argc) {
        const char *name = argv[verb_at];
        if (!verb_named(cli, name) && names_workflow(cli, name)) {
            name = "run";
            verb_at = argc;
        }
        cli->verb = wf_cli_find_verb(cli, name, err);
        if (!cli->verb)
            return false;
    }

    bool only_words = false;
    for (int i = 1; i < argc; i++) {
        if (i == verb_at)
            continue;
        if (only_words || !is_flag(argv[i]))
            WF_APPEND(cli->arena, cli->words, cli->word_count, argv[i]);
        else if (wf_text_equal(argv[i], "--"))
            only_words = true;
        else if (!read_flag(cli, argc, argv, &i, err))
            return false;
    }
    return true;
}

bool wf_cli_check_flags(const struct wf_cli *cli, struct wf_error *err) {
    for (size_t i = 0; i < cli->given_count; i++) {
        const struct wf_flag *flag = cli->given[i].flag;
        if (flag->needs && !wf_cli_has(cli, flag->needs))
            wf_error_set(err, WF_ERR_INPUT, "--%s goes only with --%s", flag->name, flag->needs);
        else if (flag->excludes && wf_cli_has(cli, flag->excludes))
            wf_error_set(err, WF_ERR_INPUT, "--%s does not go with --%s", flag->name,
                         flag->excludes);
        else if (wf_text_equal(flag->name, cli->verb->refuses))
            wf_error_set(err, WF_ERR_INPUT, "'%s' takes no --%s", cli->verb->name, flag->name);
        else
            continue;
        wf_error_hint(err, "leave it out: it would do nothing");
        return false;
    }
    return true;
}

bool wf_cli_count_words(const struct wf_cli *cli, struct wf_error *err) {
    const struct wf_verb *verb = cli->verb;
    if (cli->word_count < (size_t)verb->min_words)
        wf_error_set(err, WF_ERR_INPUT, "'%s' needs more arguments", verb->name);
    else if (verb->max_words != WF_ANY_WORDS && cli->word_count > (size_t)verb->max_words)
        wf_error_set(err, WF_ERR_INPUT, "unexpected argument '%s'", cli->words[verb->max_words]);
    else
        return true;
    wf_error_hint(err, "usage: wfrun %s%s%s", verb->name, verb->usage[0] ? " " : "", verb->usage);
    return false;
}

bool wf_cli_check_action_flags(const struct wf_cli *cli, const char *action, const char *taken,
                               struct wf_error *err) {
    for (const struct wf_flag *flag = cli->verb->flags[0]; flag->name; flag++)
        if (wf_cli_has(cli, flag->name) && !strstr(taken, flag->name))
            return WF_FAIL(err, WF_ERR_INPUT, "'%s %s' takes no --%s", cli->verb->name, action,
                           flag->name);
    return true;
}

const char *wf_cli_word(const struct wf_cli *cli, size_t index) {
    return index < cli->word_count ? cli->words[index] : NULL;
}

const struct wf_value *wf_cli_words(const struct wf_cli *cli, size_t first) {
    struct wf_list_builder words = {.arena = cli->arena};
    for (size_t i = first; i < cli->word_count; i++)
        wf_list_add(&words, wf_string(cli->arena, cli->words[i]));
    return wf_list_done(&words);
}

static const struct wf_given_flag *find_given(const struct wf_cli *cli, const char *flag) {
    for (size_t i = 0; i < cli->given_count; i++)
        if (wf_text_equal(cli->given[i].flag->name, flag))
            return &cli->given[i];
    return NULL;
}

bool wf_cli_has(const struct wf_cli *cli, const char *flag) { return find_given(cli, flag); }

const char *wf_cli_text(const struct wf_cli *cli, const char *flag) {
    const struct wf_given_flag *given = find_given(cli, flag);
    return given ? given->value : NULL;
}

const struct wf_value *wf_cli_list(const struct wf_cli *cli, const char *flag, bool split) {
    struct wf_list_builder list = {.arena = cli->arena};
    for (size_t i = 0; i < cli->given_count; i++) {
        if (!wf_text_equal(cli->given[i].flag->name, flag))
            continue;
        for (const char *rest = cli->given[i].value; *rest;) {
            const struct wf_str part = {rest, strcspn(rest, split ? "," : "")};
            const struct wf_str item = split ? wf_str_trim(part) : part;
            if (item.len)
                wf_list_add(&list, wf_string_n(cli->arena, item));
            rest += part.len + (rest[part.len] == ',');
        }
    }
    return list.count ? wf_list_done(&list) : NULL;
}

bool wf_cli_number(const struct wf_cli *cli, const char *flag, int64_t max, int64_t *number,
                   struct wf_error *err) {
    const char *text = wf_cli_text(cli, flag);
    if (!text)
        return true;
    char *end;
    const long long value = strtoll(text, &end, 10);
    if (*end || value < 1 || value > max)
        return WF_FAIL(err, WF_ERR_INPUT, "--%s takes a whole number from 1 to %lld, not '%s'",
                       flag, (long long)max, text);
    *number = value;
    return true;
}

bool wf_cli_size(const struct wf_cli *cli, const char *flag, int64_t *bytes, struct wf_error *err) {
    const char *text = wf_cli_text(cli, flag);
    return !text || (wf_parse_size(text, bytes) && *bytes > 0) ||
           WF_FAIL(err, WF_ERR_INPUT, "--%s takes a size such as 10MiB, not '%s'", flag, text);
}

bool wf_cli_duration(const struct wf_cli *cli, const char *flag, int64_t *milliseconds,
                     struct wf_error *err) {
    const char *text = wf_cli_text(cli, flag);
    return !text ||
           (text[strspn(text, "0123456789. ")] && wf_parse_duration(text, milliseconds) &&
            *milliseconds > 0) ||
           WF_FAIL(err, WF_ERR_INPUT,
                   "--%s takes a time with its unit, such as 30s or 7d, not '%s'", flag, text);
}

const char *wf_cli_folder(const struct wf_cli *cli, const char *given, const char *purpose,
                          struct wf_error *err) {
    struct stat status;
    const char *folder = stat(given, &status) == 0 ? wf_path_resolve(cli->arena, given) : NULL;
    if (folder && S_ISDIR(status.st_mode))
        return folder;
    errno = folder ? ENOTDIR : errno;
    wf_file_error(err, purpose, given);
    wf_error_hint(err, "name a folder that exists");
    return NULL;
}
