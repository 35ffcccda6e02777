#include "cli/line_editor.h"

#include "base/dynlib.h"
#include "base/text.h"

#include <histedit.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
#include <wchar.h>

enum { REMEMBERED_LINES = 500 };

/* clang-format off */
#define FUNCTIONS(X) \
    X(el_init) X(el_end) X(el_set) X(el_wset) X(el_gets) X(el_wgetc) X(el_winsertstr) X(el_line) \
    X(el_source) X(history_init) X(history_end) X(history)
/* clang-format on */

struct libedit {
#define FIELD(name) __typeof__(name) *(name);
    FUNCTIONS(FIELD)
};

/* A key's function takes no context. */
static struct libedit libedit;

struct wf_line_editor {
    bool marks_pastes;
    EditLine *line; /* NULL away from a terminal */
    History *history;
};

/* A handler takes no context. */
static volatile sig_atomic_t was_interrupted;

static void note_interrupt(int number) {
    (void)number;
    was_interrupted = 1;
}

static const char *prompt(EditLine *line) {
    (void)line;
    return "> ";
}

/* A pasted letter is one message, and is not sent before Enter. The terminal marks its two ends. */
static unsigned char take_paste(EditLine *line, wint_t key) {
    (void)key;
    static const wchar_t end[] = L"\033[201~";
    wchar_t got, before = 0;
    for (size_t matched = 0; end[matched] && libedit.el_wgetc(line, &got) == 1;) {
        matched = got == end[matched] ? matched + 1 : got == end[0];
        const bool is_break = got == L'\r' || got == L'\n';
        const bool ends_pair = is_break && before + got == L'\r' + L'\n';
        if (!matched && !ends_pair && (is_break || got == L'\t' || got >= L' '))
            libedit.el_winsertstr(line, (wchar_t[]){is_break ? L'\n' : got, 0});
        before = ends_pair ? 0 : got;
    }
    return CC_REFRESH;
}

struct wf_line_editor *wf_line_editor_new(struct wf_error *err) {
#define SYMBOL(name) {#name, offsetof(struct libedit, name)},
    static const struct wf_symbol symbols[] = {FUNCTIONS(SYMBOL)};
    struct wf_line_editor *editor = wf_calloc(1, sizeof *editor);
    if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO))
        return editor;
    if (!wf_dynlib_load("libedit.so.2", symbols, WF_COUNT(symbols), &libedit, err)) {
        wf_error_hint(err, "install the line editor: apt-get install libedit2");
        free(editor);
        return NULL;
    }
    /* All of wfrun's text is UTF-8, and in another locale libedit drops what is not ASCII. */
    setlocale(LC_CTYPE, "C.UTF-8");
    editor->line = libedit.el_init("wfrun", stdin, stderr, stderr);
    editor->history = libedit.history_init();
    libedit.history(editor->history, &(HistEvent){0}, H_SETSIZE, REMEMBERED_LINES);
    libedit.el_set(editor->line, EL_HIST, libedit.history, editor->history);
    libedit.el_set(editor->line, EL_EDITOR, "emacs");
    libedit.el_set(editor->line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    libedit.el_set(editor->line, EL_BIND, "\033[3~", "ed-delete-next-char", NULL);
    libedit.el_set(editor->line, EL_BIND, "^I", "ed-insert", NULL);
    libedit.el_wset(editor->line, EL_ADDFN, L"paste", L"Insert pasted text", take_paste);
    libedit.el_set(editor->line, EL_BIND, "\033[200~", "paste", NULL);
    editor->marks_pastes = !wf_text_equal(getenv("TERM"), "dumb");
    libedit.el_set(editor->line, EL_PROMPT, prompt);
    libedit.el_set(editor->line, EL_SIGNAL, 1);
    libedit.el_source(editor->line, NULL);
    setlocale(LC_CTYPE, "C");
    return editor;
}

void wf_line_editor_free(struct wf_line_editor *editor) {
    if (editor->line) {
        libedit.el_end(editor->line);
        libedit.history_end(editor->history);
    }
    free(editor);
}

bool wf_line_editor_is_interactive(const struct wf_line_editor *editor) { return editor->line; }

static const char *edit_line(struct wf_line_editor *editor, struct wf_arena *arena) {
    struct sigaction before;
    int count;
    was_interrupted = 0;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = note_interrupt}, &before);
    setlocale(LC_CTYPE, "C.UTF-8");
    fputs(editor->marks_pastes ? "\033[?2004h\n" : "\n", stderr);
    const char *line = libedit.el_gets(editor->line, &count);
    fputs(editor->marks_pastes ? "\033[?2004l" : "", stderr);
    if (line && line[0] != '\n')
        libedit.history(editor->history, &(HistEvent){0}, H_ENTER, line);
    line = wf_strdup(arena, line);
    if (!line) {
        const LineInfo *typed = libedit.el_line(editor->line);
        line = was_interrupted && typed->lastchar > typed->buffer ? "" : NULL;
        fputc('\n', stderr);
    }
    setlocale(LC_CTYPE, "C");
    sigaction(SIGINT, &before, NULL);
    return line;
}

const char *wf_line_editor_read(struct wf_line_editor *editor, struct wf_arena *arena) {
    char *read = NULL;
    const char *line = editor->line                               ? edit_line(editor, arena)
                       : getline(&read, &(size_t){0}, stdin) >= 0 ? read
                                                                  : NULL;
    if (line) {
        line += wf_starts_with(line, "\ufeff") ? strlen("\ufeff") : 0;
        const struct wf_str text = wf_str_trim(wf_str_of(line));
        line = wf_strndup(arena, text.ptr, text.len);
    }
    free(read);
    return line;
}
