/* The places in a backend where a value would become code, or choose who is spoken to. */
#include "base/file.h"
#include "lang/compiler/compiler.h"

#include <strings.h>

enum script_place {
    IN_OPTION,         /* the value of an option */
    IN_MARKED_OPERAND, /* the first operand, once an option has said so */
    IN_FIRST_OPERAND,  /* the first operand, unless an option gives it */
    IN_ANY_OPTION,     /* the value of an option, which may follow operands */
};

/* Lists of words have a space on each side of each. */
static const struct interpreter {
    const char *names; /* without a version */
    enum script_place place;
    const char *script, *long_script; /* the options that give the script: letters, and words */
    const char *file;                 /* the letters of those that name a file or module instead */
    const char *valued;               /* the letters of other options that take a value */
} interpreters[] = {
    {" sh bash dash zsh ksh mksh ash csh tcsh yash posh rbash ", IN_MARKED_OPERAND, "c", "", "",
     "oO"},
    {" fish su runuser flock ", IN_ANY_OPTION, "c", " --command ", "", ""},
    {" python pypy ", IN_OPTION, "c", "", "m", "WX"},
    {" node nodejs bun ", IN_OPTION, "ep", " --eval --print ", "", "r"},
    {" perl ", IN_OPTION, "eE", "", "", "IMmFx"},
    {" ruby ", IN_OPTION, "e", "", "", "rICE"},
    {" php ", IN_OPTION, "rBRE", "", "f", "dc"},
    {" lua luajit Rscript osascript julia ", IN_OPTION, "e", " --eval ", "", "l"},
    {" pwsh powershell ", IN_ANY_OPTION, "c", " -Command -command ", "", ""},
    {" env ", IN_OPTION, "S", " --split-string ", "", "uC"},
    {" awk gawk mawk nawk ", IN_FIRST_OPERAND, "e", " --source ", "f", "vF"},
};

/* Programs whose first operand is the program to run. */
static const char launchers[] = " env nohup setsid sudo doas exec nice time xargs busybox ";

static bool is_computed(const struct wf_template *word) {
    return word->kind != WF_TEMPLATE_CONSTANT && !(word->kind == WF_TEMPLATE_EXPR && !word->expr);
}

/* The text that a word is sure to start with. */
static const char *fixed_start(const struct wf_template *word) {
    if (word->kind == WF_TEMPLATE_TEXT)
        word = word->parts[0];
    return word->kind == WF_TEMPLATE_CONSTANT ? wf_text(word->source) : "";
}

static bool names_one_of(const struct wf_template *word, const char *names) {
    if (word->kind != WF_TEMPLATE_CONSTANT)
        return false;
    const char *name = wf_path_name(wf_text(word->source));
    size_t length = strlen(name);
    while (length && strchr("0123456789.", name[length - 1]))
        length--;
    return length && wf_is_listed(names, (struct wf_str){name, length});
}

static struct wf_span first_expression(const struct wf_template *template) {
    for (size_t i = 0; i < template->part_count; i++)
        if (is_computed(template->parts[i]))
            return first_expression(template->parts[i]);
    const struct wf_parsed *parsed = wf_parsed_of(template);
    struct wf_yaml_cursor cursor = parsed->cursor;
    return template->expr ? wf_yaml_locate(&cursor, cursor.text_at, parsed->text.len + 5)
                          : parsed->node->span;
}

static void refuse_script(struct wf_compiler *c, const struct wf_template *script,
                          const struct wf_template *program) {
    if (!script || !is_computed(script))
        return;
    const char *name = wf_path_name(wf_text(program->source));
    wf_diags_error(c->diags, first_expression(script),
                   "an expression in the script of '%s' would be run as code", name);
    wf_diags_hint(c->diags, names_one_of(program, interpreters[0].names)
                                ? "use 'shell' in place of 'command': there a parameter arrives "
                                  "as \"$PARAM_name\""
                                : "pass the value as a later argument, under 'env' or on stdin");
}

struct option {
    bool gives_script, gives_file;
    bool takes_next; /* its value is the next word */
};

static struct option read_option(const struct interpreter *interpreter,
                                 const struct wf_template *word) {
    const char *text = fixed_start(word);
    const size_t length = strcspn(text, "=");
    if (wf_is_listed(interpreter->long_script, (struct wf_str){text, length}))
        return (struct option){.gives_script = true, .takes_next = !text[length]};
    struct option option = {0};
    for (const char *letter = text + 1; text[1] != '-' && *letter; letter++) {
        const bool is_script = strchr(interpreter->script, *letter) != NULL;
        option.gives_script |= is_script;
        option.gives_file = strchr(interpreter->file, *letter) != NULL;
        /* In "sh -ce" and "node -pe" the script still follows. */
        const bool is_deferred = interpreter->place == IN_MARKED_OPERAND ||
                                 (letter[1] && strchr(interpreter->script, letter[1]));
        if (option.gives_file || strchr(interpreter->valued, *letter) ||
            (is_script && !is_deferred)) {
            option.takes_next = !letter[1] && !is_computed(word);
            break;
        }
    }
    return option;
}

/* `argv` starts at the interpreter. Returns false when it will read its script from stdin. */
static bool check_interpreter(struct wf_compiler *c, const struct interpreter *interpreter,
                              struct wf_argv argv) {
    const bool marks_operand = interpreter->place == IN_MARKED_OPERAND;
    bool operand_is_script = interpreter->place == IN_FIRST_OPERAND, has_script = false;
    for (size_t i = 1; i < argv.count; i++) {
        const struct wf_template *word = argv.items[i];
        const char *text = fixed_start(word), *before = fixed_start(argv.items[i - 1]);
        const bool options_ended = strcmp(before, "--") == 0;
        if (options_ended || (text[0] != '-' && !(text[0] == '+' && marks_operand))) {
            if (operand_is_script)
                refuse_script(c, word, argv.items[0]);
            /* It may be the value of a long option that we do not know. */
            const bool may_be_value = !options_ended && !operand_is_script && !is_computed(word) &&
                                      wf_starts_with(before, "--");
            if (!may_be_value && interpreter->place != IN_ANY_OPTION)
                return true;
            has_script = true;
            continue;
        }
        const struct option option = read_option(interpreter, word);
        const struct wf_template *value = !option.takes_next   ? word
                                          : i + 1 < argv.count ? argv.items[++i]
                                                               : NULL;
        if (option.gives_file)
            return true;
        if (option.gives_script && !marks_operand)
            refuse_script(c, value, argv.items[0]);
        if (option.gives_script)
            operand_is_script = marks_operand;
        has_script |= option.gives_script;
    }
    return has_script;
}

static void check_program(struct wf_compiler *c, struct wf_argv argv) {
    size_t at = 0;
    while (at < argv.count && (names_one_of(argv.items[at], launchers) ||
                               (at > 0 && strchr(fixed_start(argv.items[at]), '='))))
        at++;
    if (at < argv.count && is_computed(argv.items[at])) {
        wf_diags_error(c->diags, first_expression(argv.items[at]),
                       "an expression cannot choose the program to run");
        wf_diags_hint(c->diags, "name the program, and declare a tool for each one that is needed");
    }
}

void wf_check_argv_safety(struct wf_compiler *c, struct wf_argv argv,
                          const struct wf_template *stdin_value) {
    if (argv.count > WF_MAX_COMMAND_WORDS) {
        wf_diags_error(c->diags, wf_node_of(argv.items[WF_MAX_COMMAND_WORDS])->span,
                       "a command may have at most %d words", WF_MAX_COMMAND_WORDS);
        return;
    }
    check_program(c, argv);
    /* Any word may start one: after env, sudo, timeout, xargs, docker exec ... */
    for (size_t at = 0; at < argv.count; at++) {
        for (size_t i = 0; i < WF_COUNT(interpreters); i++) {
            if (!names_one_of(argv.items[at], interpreters[i].names))
                continue;
            const struct wf_argv rest = {argv.items + at, argv.count - at};
            const bool runs = at == 0 || names_one_of(argv.items[0], launchers);
            if (!check_interpreter(c, &interpreters[i], rest) && runs &&
                !names_one_of(argv.items[at], launchers))
                refuse_script(c, stdin_value, argv.items[at]);
        }
    }
}

void wf_check_script_params(struct wf_compiler *c, const struct wf_tool *tool,
                            const struct wf_yaml *script) {
    static const char prefix[] = "PARAM_";
    const struct wf_params *params = &tool->spec.params;
    for (size_t i = 0; i < params->count; i++) {
        const char *name = params->items[i].name;
        if (!name[wf_word_length(name, "")])
            continue;
        wf_diags_error(c->diags, wf_record_get(&tool->record, "params")->keys[i]->span,
                       "a shell script cannot read '$PARAM_%s'", name);
        wf_diags_hint(c->diags, "name the parameter with letters, digits and '_' alone");
        return;
    }
    struct wf_yaml_cursor cursor = {.scalar = script};
    for (const char *at = script->text.ptr; !tool->lost_params && (at = strchr(at, '$'));) {
        at += 1 + (at[1] == '{');
        if (strncmp(at, prefix, strlen(prefix)) != 0)
            continue;
        const size_t length = wf_word_length(at, "");
        const char *variable = wf_strndup(c->arena, at, length), *name = variable + strlen(prefix);
        if (wf_params_find(params, name) ||
            wf_get(wf_yaml_value(wf_record_get(&tool->record, "env")), variable))
            continue;
        wf_diags_warn(c->diags, wf_yaml_locate(&cursor, (size_t)(at - script->text.ptr), length),
                      "there is no parameter '%s', so this is empty", name);
        if (wf_diags_wants_hint(c->diags))
            wf_diags_hint(c->diags, "%s", wf_params_hint(c->arena, params, name, "parameter"));
    }
}

static const char *lone_parameter(const struct wf_template *url) {
    if (!url->expr || url->ref_count != 1)
        return NULL;
    const struct wf_ref *ref = url->refs[0];
    const struct wf_str words = wf_str_trim(wf_parsed_of(url)->text);
    const size_t root = strlen("params.");
    return ref->kind == WF_REF_LOCAL && ref->member && wf_starts_with(words.ptr, "params.") &&
                   wf_str_equal((struct wf_str){words.ptr + root, words.len - root},
                                wf_str_of(ref->member))
               ? ref->member
               : NULL;
}

static bool is_authors_own(const struct wf_template *part) {
    for (size_t i = 0; i < part->ref_count; i++)
        if (part->refs[i]->kind != WF_REF_ENV && part->refs[i]->kind != WF_REF_SECRET)
            return wf_parsed_of(part)->is_unbound;
    return true;
}

/* Whether nothing that follows the start of a URL can change its scheme, host or port. */
static bool is_past_host(const char *start) {
    const size_t scheme = strcspn(start, ":/?#");
    if (start[scheme] == ':' && start[scheme + 1] == '/') {
        if (start[scheme + 2] != '/')
            return false;
        start += scheme + 3;
    }
    const size_t host = strcspn(start, "/?#");
    return host > 0 && start[host];
}

const char *wf_check_url_safety(struct wf_compiler *c, const struct wf_template *url) {
    const char *parameter = lone_parameter(url), *fixed = fixed_start(url);
    if (parameter || !fixed)
        return parameter;
    if ((fixed[0] || url->kind == WF_TEMPLATE_CONSTANT) && strncasecmp(fixed, "http://", 7) != 0 &&
        strncasecmp(fixed, "https://", 8) != 0) {
        wf_diags_error(c->diags, wf_node_of(url)->span,
                       "'url' must start with http:// or https://");
        return NULL;
    }
    const bool is_text = url->kind == WF_TEMPLATE_TEXT;
    const struct wf_template *const *parts = is_text ? url->parts : &url;
    const size_t count = is_text ? url->part_count : 1;
    struct wf_buf start = {0};
    size_t at = 0;
    for (; at < count && is_authors_own(parts[at]); at++)
        wf_buf_puts(&start,
                    parts[at]->kind == WF_TEMPLATE_CONSTANT ? wf_text(parts[at]->source) : "x");
    if (at < count && !is_past_host(wf_buf_text(&start))) {
        wf_diags_error(c->diags, first_expression(parts[at]),
                       "this expression could change the scheme, host or port of the URL");
        wf_diags_hint(c->diags, "put a '/' between the host and it, take the host from 'env', or "
                                "make the whole URL one parameter with a 'hosts' guard");
    }
    wf_buf_free(&start);
    return NULL;
}
