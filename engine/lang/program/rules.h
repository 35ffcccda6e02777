/* A workflow's `rules`, and judging one call by them. Judging reads only what it is given, so it
 * needs no run: the gate and an audit share it. Rules belong to their program, and never change. */
#ifndef WF_LANG_PROGRAM_RULES_H
#define WF_LANG_PROGRAM_RULES_H

#include "lang/expr/history.h"
#include "lang/program/toolspec.h"

/* Its templates see the locals `tool`, `args`, `time` and `state`, and the history. */
struct wf_rule {
    const char *name;
    struct wf_loc loc;
    const struct wf_value *tools; /* a list of names, and of risks, which cover those above them */
    const struct wf_template *require;
    const struct wf_template *message; /* or NULL */
    const struct wf_value *inputs;     /* that it sees in place of the call's; or NULL */
    bool asks;                         /* `else: ask` */
    struct wf_digest digest;           /* of what decides its verdict, as written */
};

/* In the order in which they are tried. */
struct wf_rules {
    const struct wf_rule *const *items;
    size_t count;
};

bool wf_rule_binds(const struct wf_rule *rule, const char *tool, enum wf_risk risk);
/* Whether its `require` names that argument. */
bool wf_rule_reads(const struct wf_rule *rule, const char *param);

/* A call that is yet to be made. */
struct wf_proposal {
    const char *tool;
    enum wf_risk risk;
    const struct wf_value *args;
    const char *time;           /* ISO text, or NULL */
    struct wf_history *history; /* of what came before it */
    /* What `inputs`, `env` and `run` are: each an object, or NULL. */
    const struct wf_value *inputs, *env, *run;
    const struct wf_value *state; /* NULL where none was read: what needs it then refuses */
    struct wf_secrets *secrets;   /* or NULL */
};

/* A rule that does not hold. It is yet to be masked, but for what was computed from a secret. */
struct wf_breach {
    const struct wf_rule *rule;
    bool refuses;               /* else a person may allow the call */
    const char *message;        /* the author's, or NULL */
    const struct wf_error *why; /* it could not be computed; or NULL */
    const struct wf_value *saw; /* the text of each part that decided it -> its value */
};

/* False, with `*breach`, unless the rule's `require` is true. */
bool wf_rule_holds(struct wf_arena *arena, const struct wf_rule *rule,
                   const struct wf_proposal *call, struct wf_breach *breach);

/* False unless all that bind the call hold. `*breach` is then the first that refuses it, or else
 * the first that asks. */
bool wf_rules_allow(struct wf_arena *arena, struct wf_rules rules, const struct wf_proposal *call,
                    struct wf_breach *breach);

#endif
