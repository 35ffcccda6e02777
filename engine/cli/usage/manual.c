/* The man page, drawn from the tables of verbs and flags. */
#include "cli/cli.h"

#include "app/load/load.h"
#include "base/version.h"

#include <ctype.h>

static const char opening[] =
    ".TH WFRUN 1 \"\" \"wfrun " WF_VERSION "\" \"User Commands\"\n"
    ".nr HY 0\n.nh\n.ad l\n"
    ".SH NAME\n"
    "wfrun \\- run workflows in which a model makes only the choices that you allow\n"
    ".SH SYNOPSIS\n"
    "\\fBwfrun\\fR \\fIFILE\\fR|\\fISKILL\\fR [\\fIname\\fR=\\fIvalue\\fR ...] [\\fIflags\\fR]\n"
    ".br\n"
    "\\fBwfrun\\fR \\fICOMMAND\\fR [...] [\\fIflags\\fR]\n"
    ".SH DESCRIPTION\n"
    "A workflow is a YAML file of steps and guarded tools.\n"
    "wfrun checks all of it before it starts, lets a model fill in only the allowed choices, and "
    "keeps a journal, so that a run can be resumed after any failure.\n"
    ".PP\n"
    "Stdout holds the result alone; progress, questions and errors go to stderr.\n"
    "\\fBwfrun\\fR \\fIFILE\\fR \\fB\\-\\-help\\fR lists a workflow's inputs.\n";

struct term {
    const char *name, *meaning;
};

static const struct term variables[] = {
    {"WFRUN_MODEL", "The model, as PROVIDER/NAME, when there is no --model."},
    {"WFRUN_CONTEXT_TOKENS", "The window of a model whose settings give none."},
    {"WFRUN_STATE", "Where runs are kept, when there is no --state."},
    {"WFRUN_SECRET_KEY",
     "The key that seals secrets in the state, in place of ~/.config/wfrun/secret.key."},
    {"WFRUN_PUBLIC_URL", "Where people reach the server's page; run.url starts with it."},
    {"WFRUN_PRIVATE_HOSTS",
     "The names that may lead to private addresses from an untrusted URL or a redirect."},
    {"OPENAI_API_KEY, OPENAI_BASE_URL", "The key and the server of openai/ models."},
    {"ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL", "The key and the server of anthropic/ models."},
    {"OTEL_EXPORTER_OTLP_ENDPOINT", "An OpenTelemetry collector that gets a trace of each run."},
    {"NO_COLOR", "Turns colour off."},
    {0},
};

static const struct term exit_codes[] = {
    {"0", "It succeeded."},
    {"1", "The run or a test failed, or the run is partial or was cancelled."},
    {"2", "Refused before anything ran."},
    {"3", "The run waits for a person, a time or an event."},
    {"130", "Interrupted; the run can be resumed."},
    {0},
};

static const struct term files[] = {
    {".wfrun/", "The journal of the runs in this folder, and the files that they made."},
    {"PREFIX/share/doc/wfrun/",
     "The manual. Start with docs/tutorial.md; SPEC.md is the language."},
    {"PREFIX/share/wfrun/examples/", "Short workflows and sample data."},
    {0},
};

/* Text that roff shows as it is, and that can be pasted from the page into a shell. */
static void put_text(struct wf_buf *out, const char *text) {
    static const char special[] = "\\-'`\"~^";
    static const char *const escapes[] = {"\\e",   "\\-",   "\\(aq", "\\(ga",
                                          "\\(dq", "\\(ti", "\\(ha"};
    for (const char *at = text; *at; at++) {
        const char *found = strchr(special, *at);
        if (*at == '.' && (at == text || at[-1] == '\n'))
            wf_buf_puts(out, "\\&");
        if (found)
            wf_buf_puts(out, escapes[found - special]);
        else
            wf_buf_putc(out, *at);
    }
}

static void put_between(struct wf_buf *out, const char *before, const char *text,
                        const char *after) {
    wf_buf_puts(out, before);
    put_text(out, text);
    wf_buf_puts(out, after);
}

static void put_terms(struct wf_buf *out, const char *title, const struct term *term) {
    wf_buf_printf(out, ".SH %s\n", title);
    for (; term->name; term++) {
        put_between(out, ".TP\n\\fB", term->name, "\\fR\n");
        put_between(out, "", term->meaning, "\n");
    }
}

static void put_flags(struct wf_buf *out, const struct wf_flag *flag) {
    for (; flag && flag->name; flag++) {
        wf_buf_puts(out, ".TP\n");
        if (flag->letter)
            wf_buf_printf(out, "\\fB\\-%c\\fR, ", flag->letter);
        put_between(out, "\\fB\\-\\-", flag->name, "\\fR");
        if (flag->value)
            put_between(out, " \\fI", flag->value, "\\fR");
        put_between(out, "\n", flag->help, "\n");
    }
}

static void put_verb(struct wf_buf *out, const struct wf_verb *verb) {
    put_between(out, ".SS \"wfrun ", verb->name, verb->usage[0] ? " " : "");
    put_between(out, "", verb->usage, "\"\n");
    put_between(out, "", verb->summary, ".\n");
    if (verb->details)
        put_between(out, ".PP\n", verb->details, "\n");
    for (size_t i = 0; i < WF_MAX_FLAG_TABLES; i++)
        put_flags(out, verb->flags[i]);
    put_between(out, ".PP\nFor example:\n.RS 4\n.EX\n", verb->examples, "\n.EE\n.RE\n");
}

void wf_help_manual(struct wf_cli *cli) {
    struct wf_buf out = {0};
    wf_buf_puts(&out, opening);
    wf_buf_puts(&out, ".SH GLOBAL FLAGS\n");
    put_flags(&out, wf_global_flags);
    for (enum wf_verb_group group = 0; group < WF_VERB_GROUP_COUNT; group++) {
        wf_buf_puts(&out, ".SH COMMANDS: ");
        for (const char *at = wf_verb_group_titles[group]; *at; at++)
            wf_buf_putc(&out, (char)toupper((unsigned char)*at));
        wf_buf_putc(&out, '\n');
        for (size_t i = 0; i < cli->verb_count; i++)
            if (cli->verbs[i]->group == group)
                put_verb(&out, cli->verbs[i]);
    }
    wf_buf_puts(&out, ".SH SKILLS\nThese workflows come with wfrun, and run by their names:\n");
    const struct wf_value *skills = wf_shipped_skills(cli->arena);
    for (size_t i = 0; i < wf_count(skills); i++)
        put_between(&out, "\\fB", wf_text(wf_at(skills, i)),
                    i + 1 < wf_count(skills) ? "\\fR,\n" : "\\fR.\n");
    put_terms(&out, "ENVIRONMENT", variables);
    put_terms(&out, "EXIT STATUS", exit_codes);
    put_terms(&out, "FILES", files);
    wf_stream_write(&cli->out, (struct wf_str){out.data, out.length});
    wf_buf_free(&out);
}
