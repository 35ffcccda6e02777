/* One command line: its verb, its words and flags, and where its text goes. A verb turns them into
 * calls of app/ and shows what comes back. Stdout gets the result alone, as JSON under --json;
 * progress, questions and errors go to stderr. main.c owns the `wf_cli`, and what these functions
 * return lives in its arena. */
#ifndef WF_CLI_CLI_H
#define WF_CLI_CLI_H

#include "app/app.h"
#include "app/load/tool_lists.h"
#include "cli/render/page.h"

enum wf_exit {
    WF_EXIT_OK = 0,
    WF_EXIT_FAILED = 1,
    WF_EXIT_REFUSED = 2, /* before anything ran */
    WF_EXIT_WAITING = 3,
    WF_EXIT_INTERRUPTED = 130,
};

/* Tables of these end with a NULL name. */
struct wf_flag {
    const char *name;  /* without its dashes */
    const char *value; /* what help calls its value; NULL for a switch */
    const char *help;
    const char *needs, *excludes; /* another flag, without or with which it would do nothing */
    char letter;                  /* its short form, or 0 */
    bool repeats;
};

enum wf_verb_group {
    WF_VERBS_RUN,
    WF_VERBS_WRITE,
    WF_VERBS_INSPECT,
    WF_VERBS_DECIDE,
    WF_VERBS_MANAGE,
    WF_VERB_GROUP_COUNT
};

enum { WF_ANY_WORDS = -1, WF_MAX_FLAG_TABLES = 4 };

struct wf_cli;

/* All that the parser and the help know of a verb. Each has a file under verbs/. */
struct wf_verb {
    const char *name;
    enum wf_verb_group group;
    const char *usage;    /* its words, as in "RUN [STEP]" */
    const char *summary;  /* one short line */
    const char *details;  /* lines of at most 80 columns; or NULL */
    const char *examples; /* whole commands, one to a line */
    int min_words, max_words;
    const struct wf_flag *flags[WF_MAX_FLAG_TABLES]; /* beyond the global ones */
    const char *refuses; /* a global flag that it would pass over; or NULL */
    enum wf_exit (*run)(struct wf_cli *cli);
    enum wf_exit (*describe)(struct wf_cli *cli); /* takes `VERB WORD --help`; or NULL */
};

struct wf_given_flag {
    const struct wf_flag *flag;
    const char *value;
};

struct wf_cli {
    struct wf_arena *arena; /* lasts for the command; the main thread's alone */
    const char *program;    /* as it was typed */
    const struct wf_verb *const *verbs;
    size_t verb_count;

    const struct wf_verb *verb; /* NULL when there were only flags */
    const char **words;         /* after the verb */
    size_t word_count;
    struct wf_given_flag *given;
    size_t given_count;

    bool json;
    const char *state;        /* as it was given, or NULL for the default */
    const char *state_folder; /* absolute */
    const char *tenant;       /* never NULL */
    const char *workdir;      /* absolute */
    struct wf_app *app;

    struct wf_stream out, err;
};

extern const struct wf_flag wf_global_flags[];

/* usage/flags.c */

/* Finds the verb and sorts the rest into words and flags. A first word that names a workflow
 * implies `run`. `cli->json` is set even on failure. */
bool wf_cli_parse(struct wf_cli *cli, int argc, char **argv, struct wf_error *err);
bool wf_cli_check_flags(const struct wf_cli *cli, struct wf_error *err);
bool wf_cli_count_words(const struct wf_cli *cli, struct wf_error *err);
/* For a verb with actions: refuses each of its own flags that the text `taken` does not name. */
bool wf_cli_check_action_flags(const struct wf_cli *cli, const char *action, const char *taken,
                               struct wf_error *err);
/* NULL, with a did-you-mean, when there is none. */
const struct wf_verb *wf_cli_find_verb(const struct wf_cli *cli, const char *name,
                                       struct wf_error *err);

const char *wf_cli_word(const struct wf_cli *cli, size_t index); /* NULL past the last */
const struct wf_value *wf_cli_words(const struct wf_cli *cli, size_t first); /* as a list */
bool wf_cli_has(const struct wf_cli *cli, const char *flag);
const char *wf_cli_text(const struct wf_cli *cli, const char *flag); /* NULL when not given */
/* Each value of a repeated flag, as a list; split at commas if `split`. NULL when not given. */
const struct wf_value *wf_cli_list(const struct wf_cli *cli, const char *flag, bool split);
/* A whole number from 1 to `max`. Leaves `*number` alone when the flag was not given. */
bool wf_cli_number(const struct wf_cli *cli, const char *flag, int64_t max, int64_t *number,
                   struct wf_error *err);
/* The same for a time above zero. It needs its unit: a bare 30 could be seconds or days. */
bool wf_cli_size(const struct wf_cli *cli, const char *flag, int64_t *bytes, struct wf_error *err);
bool wf_cli_duration(const struct wf_cli *cli, const char *flag, int64_t *milliseconds,
                     struct wf_error *err);
/* Resolves a folder that must exist. `purpose` is what cannot be done without it: "serve". */
const char *wf_cli_folder(const struct wf_cli *cli, const char *given, const char *purpose,
                          struct wf_error *err);

/* usage/help.c */

extern const char *const wf_verb_group_titles[WF_VERB_GROUP_COUNT];
void wf_help_overview(struct wf_cli *cli);
void wf_help_verb(struct wf_cli *cli, const struct wf_verb *verb);
/* The description and the inputs of a target (see app/load/load.h), which `command` runs. */
enum wf_exit wf_help_target(struct wf_cli *cli, const struct wf_value *target, const char *command);

/* usage/manual.c */

void wf_help_manual(struct wf_cli *cli);

/* output.c */

/* On stdout. A failed write makes the command fail when it ends. */
void wf_cli_print_json(struct wf_cli *cli, const struct wf_value *value);
void wf_cli_print_diags(struct wf_cli *cli, const struct wf_diags *diags);
/* {kind, message, hint, file?, line?, col?} */
const struct wf_value *wf_cli_error_value(struct wf_arena *arena, const struct wf_error *err);
/* The first error among `diags` in that form, or NULL. */
const struct wf_value *wf_cli_diags_error(struct wf_arena *arena, const struct wf_diags *diags);
/* Takes such a value, which may have a `step` too. */
void wf_page_error(struct wf_page *page, const struct wf_value *error);
void wf_cli_print_error(struct wf_cli *cli, const struct wf_error *err);
void wf_cli_warn(struct wf_cli *cli, const char *message);
/* One line on stderr: `label` in `style`, and then the text. */
WF_PRINTF(4, 5)
void wf_cli_tell(struct wf_cli *cli, enum wf_style style, const char *label, const char *format,
                 ...);

/* How most verbs end: refuses with `err` when `result` is NULL, and else prints it on stdout, as
 * JSON under --json and through `put` otherwise. */
typedef void wf_result_writer(struct wf_page *page, struct wf_cli *cli,
                              const struct wf_value *result);
enum wf_exit wf_cli_finish(struct wf_cli *cli, const struct wf_value *result, wf_result_writer *put,
                           const struct wf_error *err);

/* Both say why on stderr, and with --json on stdout too, and return WF_EXIT_REFUSED. The second
 * reads `err` only when `diags` holds no error. */
enum wf_exit wf_cli_refuse(struct wf_cli *cli, const struct wf_error *err);
enum wf_exit wf_cli_refuse_diags(struct wf_cli *cli, const struct wf_diags *diags,
                                 const struct wf_error *err);

/* For a verb that only looks: its --start-servers, and what follows from that. */
extern const struct wf_flag wf_looking_flags[];
struct wf_tool_lists wf_cli_tool_lists(const struct wf_cli *cli);

/* Compiles a workflow file or a shipped skill. NULL once it has refused, as above. */
struct wf_program;
const struct wf_program *wf_cli_load(struct wf_cli *cli, const char *name);

/* A command to paste into a shell: this program, `verb`, the quoted `word` (or NULL), `rest` as
 * it is (or NULL), and the state and tenant that this command was given. */
const char *wf_cli_command(const struct wf_cli *cli, const char *verb, const char *word,
                           const char *rest);

#endif
