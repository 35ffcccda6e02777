/* The words of a command, and the places among them where a value would become code. */
#include "base/file.h"
#include "lang/compiler/compiler.h"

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

static bool names_one_of(const struct wf_template *word, const char *names) {
    if (word->kind != WF_TEMPLATE_CONSTANT)
        return false;
    const char *name = wf_path_name(wf_text(word->source));
    size_t length = strlen(name);
    while (length && strchr("0123456789.", name[length - 1]))
        length--;
    return length && wf_is_listed(names, (struct wf_str){name, length});
}

static void refuse_script(struct wf_compiler *c, const struct wf_template *script,
                          const struct wf_template *program) {
    if (!script || !wf_is_computed(script))
        return;
    const char *name = wf_path_name(wf_text(program->source));
    wf_diags_error(c->diags, wf_first_expression(script),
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
    const char *text = wf_fixed_start(word);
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
            option.takes_next = !letter[1] && !wf_is_computed(word);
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
        const char *text = wf_fixed_start(word), *before = wf_fixed_start(argv.items[i - 1]);
        const bool options_ended = strcmp(before, "--") == 0;
        if (options_ended || (text[0] != '-' && !(text[0] == '+' && marks_operand))) {
            if (operand_is_script)
                refuse_script(c, word, argv.items[0]);
            /* It may be the value of a long option that we do not know. */
            const bool may_be_value = !options_ended && !operand_is_script &&
                                      !wf_is_computed(word) && wf_starts_with(before, "--");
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
                               (at > 0 && strchr(wf_fixed_start(argv.items[at]), '='))))
        at++;
    if (at < argv.count && wf_is_computed(argv.items[at])) {
        wf_diags_error(c->diags, wf_first_expression(argv.items[at]),
                       "an expression cannot choose the program to run");
        wf_diags_hint(c->diags, "name the program, and declare a tool for each one that is needed");
    }
}

static void check_safety(struct wf_compiler *c, struct wf_argv argv,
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

struct wf_argv wf_build_argv(const struct wf_tool_builder *b, const char *key,
                             const struct wf_template *stdin_value) {
    const struct wf_yaml *list = wf_record_get(b->record, key);
    if (!list)
        return (struct wf_argv){0};
    if (!list->count || !list->items[0]->text.len) {
        wf_diags_error(b->c->diags, list->span, "'%s' must start with a program", key);
        return (struct wf_argv){0};
    }
    const struct wf_template **items =
        WF_NEW_ARRAY(b->c->arena, const struct wf_template *, list->count);
    for (size_t i = 0; i < list->count; i++) {
        items[i] = wf_build_word(b->c, &b->scope, list->items[i]);
        wf_check_template(b->c, items[i]);
        if (wf_yaml_is(list->items[i], WF_NULL) && !list->items[i]->text.len) {
            wf_diags_error(b->c->diags, list->items[i]->span, "an item of '%s' is empty", key);
            wf_diags_hint(b->c->diags, "write '' for an empty argument, and '-' for a dash");
        }
    }
    const struct wf_argv argv = {items, list->count};
    check_safety(b->c, argv, stdin_value);
    return argv;
}
