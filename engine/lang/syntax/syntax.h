/* The keys of every mapping in a workflow or toolspec file, as tables, and reading a mapping by
 * one.
 *
 * The tables are the one source of messages about keys and of the editor schema, and their order
 * shows in both. A record borrows its YAML node, and lives in the arena of the diagnostics. */
#ifndef WF_LANG_SYNTAX_SYNTAX_H
#define WF_LANG_SYNTAX_SYNTAX_H

#include "lang/yaml/yaml.h"

/* What a key's value looks like. A record is a mapping whose keys are in the key's `table`. */
enum wf_form {
    WF_FORM_TEXT,
    WF_FORM_NAME,  /* one line of text, not empty */
    WF_FORM_NAMES, /* one, or a list */
    WF_FORM_FLAG,
    WF_FORM_FLAG_OR_NAMES,
    WF_FORM_COUNT, /* an integer from 0 */
    WF_FORM_POSITIVE_COUNT,
    WF_FORM_NUMBER, /* from 0 */
    WF_FORM_POSITIVE_NUMBER,
    WF_FORM_DURATION, /* "10s", or a number of seconds */
    WF_FORM_POSITIVE_DURATION,
    WF_FORM_SIZE,   /* "1MiB", or a number of bytes */
    WF_FORM_RATE,   /* "5/s" */
    WF_FORM_CHOICE, /* one of `choices` */
    WF_FORM_EXIT_CODES,
    WF_FORM_STATUSES, /* of HTTP: one, or a list */
    WF_FORM_MAPPING,  /* of anything */
    WF_FORM_MAPPINGS, /* a list of them */
    WF_FORM_SCHEMAS,  /* name -> schema */
    WF_FORM_RECORD,
    WF_FORM_RECORDS,
    WF_FORM_RECORD_OR_RECORDS,
    WF_FORM_NAME_OR_RECORD,    /* a name stands for the table's first key */
    WF_FORM_NAMES_OR_RECORDS,  /* a list, in which a name stands for the table's first key */
    WF_FORM_NAMED_RECORDS,     /* name -> record, or the value of its first key */
    WF_FORM_KEYED_RECORDS,     /* the same, or a list of records that each have a `name` */
    WF_FORM_CHOICE_OR_CHOICES, /* one of `choices`, or name -> one of them */
    /* From here on, a value may hold expressions. */
    WF_FORM_ANY,
    WF_FORM_TEMPLATE, /* text */
    WF_FORM_CONDITION,
    WF_FORM_LIST,     /* or an expression that gives one */
    WF_FORM_OBJECT,   /* likewise */
    WF_FORM_BINDINGS, /* name -> anything */
    WF_FORM_ARGV,
    WF_FORM_SCHEMA,
    WF_FORM_FILL,   /* a list of names, or name -> schema */
    WF_FORM_MEMORY, /* a flag, a list of tags, or a record */
    WF_FORM_WAIT,   /* a duration, a record, or a list of records */
};

struct wf_syntax;

struct wf_key {
    const char *name;
    enum wf_form form;
    const char *doc;
    bool required;     /* in each variant that takes it */
    unsigned variants; /* a bit for each variant that takes it; 0 for all */
    bool selects;      /* a mapping has exactly one such key, which decides its variant */
    const struct wf_syntax *table;
    const char *const *choices; /* ends with NULL */
    const char *mistaken;       /* other engines' words for it, each between spaces */
};

/* The variants of a step are its wf_step_kind, and those of a toolspec its wf_backend_kind. */
struct wf_syntax {
    const char *noun; /* with its article */
    const struct wf_key *keys;
    size_t key_count;
};

extern const struct wf_syntax wf_workflow_syntax, wf_toolspec_file_syntax, wf_model_syntax,
    wf_mcp_server_syntax, wf_api_syntax, wf_sandbox_syntax, wf_trigger_syntax, wf_rules_file_syntax;

extern const struct wf_syntax wf_concurrency_syntax;

extern const struct wf_syntax wf_notify_syntax;

/* The keys that stand in a parameter's schema and are no part of it. */
extern const struct wf_syntax wf_param_aid_syntax;

/* Joined from the keys of each kind or backend before main() starts, and constant from then on. */
extern struct wf_syntax wf_step_syntax, wf_toolspec_syntax;

enum { WF_MAX_JOINED_KEYS = 96 };
/* Adds to `whole`, whose keys are `room`, those of `part` that select, or else the others, as keys
 * of `variants`. Variants that share a key must give it one form; the first one's words are kept.
 */
void wf_syntax_join(struct wf_syntax *whole, struct wf_key *room, struct wf_syntax part,
                    unsigned variants, bool selects);

const struct wf_key *wf_syntax_key(const struct wf_syntax *syntax, const char *name); /* or NULL */

/* A mapping after its check. A misspelt key counts as the one that was meant, and a value of the
 * wrong form as absent, so that one fault gives one error. */
struct wf_record {
    const struct wf_syntax *syntax;
    const struct wf_yaml *node;
    const struct wf_key *selector; /* or NULL */
    int variant;                   /* -1 without a selector */
    bool lost_keys;                /* some key is unknown, and could have been meant as any */
    size_t count;
    struct wf_field {
        const struct wf_key *key;
        const struct wf_yaml *name, *value;
    } * fields;
};

/* Checks one level: records inside it are read with wf_record_inner or wf_record_item. */
struct wf_record wf_record_read(struct wf_diags *diags, const struct wf_syntax *syntax,
                                const struct wf_yaml *node);
/* The record under `key`; an empty one with a NULL `node` when there is none. */
struct wf_record wf_record_inner(struct wf_diags *diags, const struct wf_record *record,
                                 const char *key);
/* One of the several records under `key`, in either of the spellings that its form has. */
struct wf_record wf_record_item(struct wf_diags *diags, const struct wf_record *record,
                                const char *key, const struct wf_yaml *item);

/* The node of the key itself, whatever became of its value. */
const struct wf_yaml *wf_record_key(const struct wf_record *record, const char *key);
const struct wf_yaml *wf_record_get(const struct wf_record *record, const char *key);
/* Whether the key is there and its value was refused. */
bool wf_record_lost(const struct wf_record *record, const char *key);
const char *wf_record_text(const struct wf_record *record, const char *key);
bool wf_record_flag(const struct wf_record *record, const char *key, bool otherwise);
/* A count, a duration in milliseconds, a size in bytes, or the position of a choice. */
int64_t wf_record_int(const struct wf_record *record, const char *key, int64_t otherwise);

/* The items of a list, or a lone value as a list of one. */
struct wf_yaml_items {
    const struct wf_yaml *const *items;
    size_t count;
};
struct wf_yaml_items wf_record_items(const struct wf_record *record, const char *key);

/* Reports a value that is not of its key's form. */
bool wf_form_check(struct wf_diags *diags, const struct wf_key *key, const struct wf_yaml *value);
/* The integer that wf_record_int gives. False when the value does not spell one. */
bool wf_form_integer(const struct wf_key *key, const struct wf_value *value, int64_t *integer);
bool wf_parse_rate(const char *text, int64_t *calls, int64_t *period_ms);
/* Whether `words`, such as " one two ", has `word`. It accepts NULL. */
bool wf_is_listed(const char *words, struct wf_str word);
/* "a, b or c" */
const char *wf_choices_phrase(struct wf_arena *arena, const char *const *choices);
/* "a list", "a number", "empty" ... */
const char *wf_yaml_phrase(const struct wf_yaml *node);

#endif
