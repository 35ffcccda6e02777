#include "lang/backends/script.h"

#include "base/buf.h"
#include "base/file.h"

enum { MAX_NESTING = 32 };

static const char preludes[] = " if then else elif while until do ! { time exec command env nohup"
                               " nice sudo setsid timeout ";
static const char interpreters[] =
    " . source sh bash dash zsh ksh fish python* pypy* node nodejs bun deno perl ruby php lua"
    " luajit Rscript julia pwsh tclsh ";
/* These run the file that follows -f. */
static const char takes_program_file[] = " awk gawk mawk sed jq make psql ";
static const char takes_files[] =
    " cat tac head tail wc ls du cp mv rm rmdir mkdir touch tee ln stat file find tar zip unzip"
    " gzip gunzip zcat sort uniq cut nl od xxd strings base64 diff cmp md5sum sha1sum sha256sum"
    " chmod truncate cd pdftotext ";
static const char takes_pattern_and_files[] = " grep egrep fgrep rg sed awk gawk mawk jq ";
static const char takes_no_code[] =
    " echo printf read test [ true false exit set sleep tr fi done } ";
/* Options of those programs whose value is no file. */
static const char takes_value[] = " -name -iname -path -regex -type -mtime -size -maxdepth --arg ";

struct word {
    const char *text;  /* without quotes and expansions */
    const char *param; /* the first in it, or NULL */
    bool is_computed;
};

struct command {
    const char *program, *option; /* the option is the word before this one, or NULL */
    size_t operands;
    char redirection; /* that this word is the file of, or 0 */
};

struct reader {
    struct wf_arena *arena;
    const char *script, *at;
    const char *here_mark; /* ends the here-document that starts on the next line; or NULL */
    struct wf_list_builder path_params, programs, words;
    struct wf_script_facts facts;
};

static bool is_file_operand(const struct command *command) {
    const char *name = wf_path_name(command->program), *option = command->option;
    if (option && (wf_name_matches(takes_value, option) ||
                   (WF_IS_ONE_OF(name, "head", "tail", "cut", "sort") && strlen(option) == 2 &&
                    strchr("ncdfkt", option[1]))))
        return false;
    return wf_name_matches(takes_files, name) ||
           (command->operands > 0 && !option && wf_name_matches(takes_pattern_and_files, name));
}

static bool is_program_operand(const struct command *command) {
    const char *name = wf_path_name(command->program);
    if (wf_name_matches(takes_program_file, name))
        return wf_text_equal(command->option, "-f");
    return command->operands == 0 && wf_name_matches(interpreters, name) &&
           !WF_IS_ONE_OF(command->option, "-c", "-m");
}

/* Whether all the code that it runs is in the script: a filter, or a program that says it reads
 * stdin. */
static bool runs_only_its_text(const struct reader *reader, const char *program) {
    return wf_name_matches(takes_no_code, program) ||
           wf_name_matches(takes_pattern_and_files, program) ||
           (wf_name_matches(takes_files, program) && strcmp(program, "find") != 0) ||
           (wf_name_matches(interpreters, program) && strstr(reader->script, "stdin"));
}

static void take_word(struct reader *reader, struct command *command, struct word word) {
    struct wf_arena *arena = reader->arena;
    bool is_file = false, is_run = false;
    if (word.text[0])
        wf_list_add(&reader->words, wf_string(arena, word.text));
    if (command->redirection) {
        is_file = true;
        is_run = command->redirection == '<' && command->program && is_program_operand(command);
        command->redirection = 0;
    } else if (!command->program) {
        if (strchr(word.text, '=') || wf_name_matches(preludes, word.text) ||
            (word.text[0] && strchr("-0123456789", word.text[0])))
            return;
        command->program = word.text;
        is_run = strchr(word.text, '/') != NULL;
        reader->facts.may_pass_on |=
            word.is_computed || (reader->script && !runs_only_its_text(reader, word.text));
    } else if (word.text[0] == '-' && !word.param) {
        command->option = strcmp(word.text, "--") == 0 ? NULL : word.text;
    } else {
        is_run = is_program_operand(command);
        is_file = is_run || is_file_operand(command);
        /* What follows an option may be its value, and so not yet the pattern. */
        command->operands +=
            word.is_computed || !command->option || word.text[strspn(word.text, "0123456789")];
        command->option = NULL;
    }
    reader->facts.may_pass_on |= is_run || wf_text_equal(command->option, "-m");
    if (is_file && word.param)
        wf_list_add(&reader->path_params, wf_string(arena, word.param));
    if (is_run && !word.is_computed && word.text[0])
        wf_list_add(&reader->programs, wf_string(arena, word.text));
}

static void read_commands(struct reader *reader, char closer, int depth);

/* At a `$` or a backquote. Returns the parameter that it expands, or NULL. */
static const char *read_expansion(struct reader *reader, bool is_split, int depth) {
    static const char prefix[] = "PARAM_";
    const char *start = reader->at++;
    if (wf_starts_with(start, "$((")) {
        const char *end = strstr(start, "))");
        reader->at = end ? end + 2 : strchr(start, '\0');
        return NULL;
    }
    if (*start == '`' || *reader->at == '(') {
        reader->at += *start == '$';
        read_commands(reader, *start == '`' ? '`' : ')', depth + 1);
        return NULL;
    }
    const bool braced = *reader->at == '{';
    const char *name = reader->at + braced;
    const size_t length = wf_word_length(name, "");
    reader->at = braced ? strchrnul(name, '}') : name + length;
    reader->at += braced && *reader->at;
    /* ${name:+word} gives the word, and not the value. */
    if (!wf_starts_with(name, prefix) || (braced && name[length + (name[length] == ':')] == '+'))
        return NULL;
    const char *param = wf_strndup(reader->arena, name + strlen(prefix), length - strlen(prefix));
    if (is_split)
        WF_APPEND(reader->arena, reader->facts.unquoted, reader->facts.unquoted_count,
                  ((struct wf_unquoted){param, (size_t)(start - reader->script),
                                        (size_t)(reader->at - start)}));
    return param;
}

static struct word read_word(struct reader *reader, bool is_split, char closer, int depth) {
    struct word word = {0};
    struct wf_buf text = {0};
    for (char quote = 0, byte; (byte = *reader->at);) {
        if (!quote && (strchr(" \t\r\n;&|<>()", byte) || byte == closer))
            break;
        if (quote != '\'' && (byte == '$' || byte == '`')) {
            const char *param = read_expansion(reader, is_split && !quote, depth);
            word.param = word.param ? word.param : param;
            word.is_computed = true;
            continue;
        }
        reader->at++;
        if (quote ? byte == quote : byte == '"' || byte == '\'')
            quote = (char)(quote ? 0 : byte);
        else if (byte != '\\' || quote == '\'' || !*reader->at)
            wf_buf_putc(&text, byte);
        else if (*reader->at++ != '\n')
            wf_buf_putc(&text, reader->at[-1]);
    }
    word.text = wf_buf_finish(&text, reader->arena);
    return word;
}

static void skip_here_document(struct reader *reader) {
    while (reader->here_mark && *reader->at) {
        const struct wf_str line = {reader->at, strcspn(reader->at, "\n")};
        reader->at += line.len + (line.ptr[line.len] != '\0');
        if (wf_str_equal(wf_str_trim(line), wf_str_of(reader->here_mark)))
            reader->here_mark = NULL;
    }
}

/* The shell splits neither what is assigned, nor the word of `case`, nor the file of `>`. */
static bool splits_next_word(const struct reader *reader, const struct command *command) {
    const size_t name = wf_word_length(reader->at, "");
    const bool assigns =
        name && reader->at[name] == '=' &&
        (!command->program || WF_IS_ONE_OF(command->program, "export", "local", "readonly"));
    return !assigns && !command->redirection && !wf_text_equal(command->program, "case");
}

static void read_commands(struct reader *reader, char closer, int depth) {
    struct command command = {0};
    while (depth < MAX_NESTING && *reader->at) {
        const char byte = *reader->at;
        if (byte == '#') {
            reader->at = strchrnul(reader->at, '\n');
        } else if (wf_starts_with(reader->at, "<<")) {
            reader->at += strspn(reader->at, "<- ");
            reader->here_mark = read_word(reader, false, closer, depth).text;
        } else if (byte == '<' || byte == '>') {
            command.redirection = byte;
            reader->at += strspn(reader->at, "<>&|");
        } else if (byte == closer || strchr("\n;&|()", byte)) {
            reader->at++;
            if (byte == closer)
                return;
            command = (struct command){0};
            if (byte == '\n')
                skip_here_document(reader);
        } else if (strchr(" \t\r", byte) || wf_starts_with(reader->at, "\\\n")) {
            reader->at += 1 + (byte == '\\');
        } else {
            take_word(reader, &command,
                      read_word(reader, splits_next_word(reader, &command), closer, depth));
        }
    }
}

static struct word word_of(const struct wf_template *template) {
    const char *text = wf_text(template->source);
    if (template->kind == WF_TEMPLATE_CONSTANT)
        return (struct word){.text = text ? text : ""};
    const struct wf_ref *ref = template->ref_count ? template->refs[0] : NULL;
    const bool is_option = text && text[0] == '-';
    return (struct word){is_option ? "-" : "",
                         ref && ref->kind == WF_REF_LOCAL && !is_option ? ref->member : NULL, true};
}

struct wf_script_facts wf_script_read(struct wf_arena *arena, const char *script,
                                      struct wf_argv argv) {
    struct reader reader = {.arena = arena,
                            .script = script,
                            .at = script,
                            .path_params.arena = arena,
                            .programs.arena = arena,
                            .words.arena = arena};
    struct command command = {0};
    if (script)
        read_commands(&reader, '\0', 0);
    for (size_t i = 0; i < argv.count; i++) {
        if (!argv.items[i])
            continue;
        const struct word word = word_of(argv.items[i]);
        if (wf_text_equal(command.option, "-c") &&
            wf_name_matches(" sh bash dash ", wf_path_name(command.program))) {
            reader.script = reader.at = word.text;
            read_commands(&reader, '\0', 0);
            reader.facts.unquoted_count = 0; /* a `command` has no $PARAM_name */
        }
        take_word(&reader, &command, word);
    }
    reader.facts.may_pass_on |= script && (strcasestr(script, "env") || strstr(script, "<<"));
    reader.facts.path_params = wf_list_done(&reader.path_params);
    reader.facts.programs = wf_list_done(&reader.programs);
    reader.facts.words = wf_list_done(&reader.words);
    return reader.facts;
}
