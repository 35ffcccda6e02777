/* A compiled tool, or a skill as its callers see it, and the check of a call's arguments.
 *
 * Each parameter has a schema. A skill has `skill` and no backend; a tool has its backend's field.
 * It belongs to its program, and never changes once compiled. */
#ifndef WF_LANG_PROGRAM_TOOLSPEC_H
#define WF_LANG_PROGRAM_TOOLSPEC_H

#include "base/digest.h"
#include "lang/expr/template.h"
#include "lang/schema/regex.h"

struct wf_choices;
struct wf_workflow;

enum wf_risk { WF_RISK_READ, WF_RISK_WRITE, WF_RISK_DESTRUCTIVE, WF_RISK_COUNT };
extern const char *const wf_risk_names[WF_RISK_COUNT];

/* A parameter of a tool or an input of a workflow. */
struct wf_param {
    const char *name;
    struct wf_loc loc;
    const struct wf_schema *schema;
    const struct wf_value *default_value; /* or NULL */
    bool required;
    bool keeps_null;       /* a null that its schema admits is a value, and not the lack of one */
    bool yields_to_markup; /* though `required`, it is "" where `html` or `markdown` is given */
    /* Where `schema` is foreign, the author's own part of it, which is checked in full. */
    const struct wf_schema *authored;
    bool is_advanced; /* a model is shown it only when it is needed; never with `required` */
    /* Or NULL, as it is for a built-in tool's parameter that no model sets. */
    const struct wf_choices *choices;
};
struct wf_params {
    const struct wf_param *items;
    size_t count;
};
const struct wf_param *wf_params_find(const struct wf_params *params, const char *name);
/* What to say of a name that is not among them: the nearest one, or else all. */
const char *wf_params_hint(struct wf_arena *arena, const struct wf_params *params,
                           const char *unknown, const char *noun);

/* Checks `args` (an object) and returns them in declared order, with defaults filled in and null
 * optional ones left out, unless they keep it. NULL, with a WF_ERR_GUARD and a hint, for an
 * unknown, missing or invalid one. Messages call each a `noun`: "parameter" or "input". */
const struct wf_value *wf_params_bind(struct wf_arena *arena, const struct wf_params *params,
                                      const struct wf_value *args, const char *noun,
                                      struct wf_error *err);

struct wf_binding {
    const char *name;
    const struct wf_template *value;
};
struct wf_bindings {
    const struct wf_binding *items;
    size_t count;
};

const struct wf_template *wf_bindings_find(struct wf_bindings bindings, const char *name);

struct wf_names {
    const char *const *items;
    size_t count;
};

/* How to find a parameter's real values; see run/choices.h. The templates see the local `params`.
 */
struct wf_choices {
    const struct wf_toolspec *tool; /* it only reads, and asks no model; or NULL */
    struct wf_bindings with;
    const struct wf_template *values; /* gives a list; with a tool, it sees `output` too */
    struct wf_names depends_on;       /* the other parameters that they read */
};

/* The name of a local that is the argument under its `member`; see lang/compiler/lift.h. */
#define WF_ARGUMENT "$"

/* Backends' templates see the local `params`, `env`, `run.id` and, where legal, `secrets`. */
struct wf_argv {
    const struct wf_template *const *items; /* the first is a constant string */
    size_t count;
};

/* References to secrets, as often as they are written. */
struct wf_refs {
    const struct wf_ref **items;
    size_t count;
};

enum wf_backend_kind {
    WF_BACKEND_NONE, /* of a skill */
#define WF_BACKEND(ID, name) WF_BACKEND_##ID,
#include "lang/program/backends.def"
    WF_BACKEND_COUNT
};

struct wf_hint {
    const struct wf_regex *pattern;
    const char *text;
};

struct wf_toolspec {
    const char *name;
    struct wf_loc loc;
    const char *folder;  /* absolute, of its file; NULL for a built-in tool */
    const char *problem; /* why an API's operation cannot be used: no program has such a tool */
    const struct wf_value *source;      /* as written */
    const struct wf_value *definitions; /* those that its backend uses, as written; or NULL */
    const char *description, *use_when, *avoid_when; /* or NULL */
    const struct wf_value *examples;                 /* a list of argument objects, or NULL */
    enum wf_risk risk;                               /* of a skill: the highest that it can reach */
    bool idempotent;
    bool is_inline; /* it is written in its one step, and named after that */
    int64_t timeout_ms;
    int64_t rate_calls, rate_period_ms; /* 0 without `rate_limit` */
    size_t max_output;
    enum wf_schema_origin origin; /* of the schemas of `params` */
    struct wf_params params;
    const struct wf_schema *returns; /* or NULL */
    const struct wf_schema
        *described; /* an API's word on its reply, which is not enforced; or NULL */
    const struct wf_template *summary; /* sees the locals `output` and `params`; or NULL */
    const struct wf_hint *hints;
    size_t hint_count;
    struct wf_argv probe; /* empty without one */

    enum wf_backend_kind backend;
    /* Of what decides a call's result: the backend's own keys as written, and whether `returns` is
     * declared. Descriptions, guards, timeouts and hints do not count. */
    struct wf_digest backend_digest;
    struct wf_refs secrets; /* all that its backend's templates read */
    const char *url_param;  /* the parameter that is a whole URL, held to its `hosts`; or NULL */
    /* What only its backend has, as lang/backends/NAME.h declares it. The others are NULL. */
#define WF_BACKEND(ID, name) const struct wf_##name##_spec *name;
#include "lang/program/backends.def"
    const struct wf_workflow *skill;
};

/* Whether it is the built-in result.read. */
static inline bool wf_is_result_reader(const struct wf_toolspec *tool) {
    return !tool->folder && wf_text_equal(tool->name, "result.read");
}

/* `deny` is a list of tool names and risks. A risk covers those above it. */
bool wf_policy_denies(const struct wf_value *deny, const struct wf_toolspec *tool);

/* Whether a built-in tool's parameter, which may be NULL, has that `contentMediaType`. */
bool wf_param_is_markup(const struct wf_toolspec *tool, const struct wf_param *param,
                        const char *media_type);

/* Of all that its author wrote, by which a worker knows that it has the same tool. */
struct wf_digest wf_toolspec_digest(const struct wf_toolspec *tool);

#endif
