/* A compiled tool, or a skill standing in for one. Immutable once compiled. */
#ifndef WF_LANG_PROGRAM_TOOLSPEC_H
#define WF_LANG_PROGRAM_TOOLSPEC_H

#include "base/digest.h"
#include "lang/expr/template.h"
#include "lang/schema/regex.h"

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
    /* Where `schema` is foreign, the author's own part of it, which is checked in full. */
    const struct wf_schema *authored;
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
 * optional ones left out. NULL, with a WF_ERR_GUARD and a hint, for an unknown, missing or invalid
 * one. Messages call each a `noun`: "parameter" or "input". */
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

/* Backends' templates see the local `params`, `env`, `run.id` and, where legal, `secrets`. */
struct wf_argv {
    const struct wf_template *const *items; /* the first is a constant string */
    size_t count;
};

struct wf_sandbox {
    const struct wf_template *read, *write; /* each gives a list of paths; or NULL */
    bool network;
};

/* `command` and `shell`. */
struct wf_process_spec {
    struct wf_argv argv; /* of `command` */
    const char *script;  /* of `shell` */
    struct wf_bindings env;
    bool inherit_all;
    struct wf_names inherit;
    const struct wf_template *cwd, *stdin_value; /* or NULL */
    const struct wf_value *ok_exit;              /* a list of integers; [0] unless declared */
    const struct wf_value *doubt_exit; /* exit codes that mean "it may have happened"; or NULL */
    const struct wf_sandbox *sandbox;  /* or NULL */
};

struct wf_http_spec {
    const char *method; /* upper case; GET unless declared, or POST with `json` */
    /* Only `env` and `secrets` may stand before the end of the host, unless the whole URL is one
     * parameter. That one is held to its `hosts` guard. */
    const struct wf_template *url;
    const char *url_param;                            /* the name of that parameter, or NULL */
    const struct wf_template *query, *headers, *json; /* or NULL; the first two give objects */
};

enum wf_mcp_era { WF_MCP_ERA_AUTO, WF_MCP_ERA_MODERN, WF_MCP_ERA_LEGACY };

/* An entry of `mcp`. Its templates see only `env` and, where legal, `secrets`. */
struct wf_mcp_server {
    const char *name;
    struct wf_loc loc;
    const char *folder;                      /* absolute, of its file */
    struct wf_process_spec process;          /* of one with a `command` */
    const struct wf_template *url, *headers; /* of one without; the second may be NULL */
    enum wf_mcp_era era;
    int64_t start_timeout_ms;
    struct wf_list_builder named; /* the listing of each tool that the program names */
};

struct wf_mcp_spec {
    const struct wf_mcp_server *server;
    const struct wf_value *listing; /* the tool, as that server lists it */
};

enum wf_backend_kind {
    WF_BACKEND_COMMAND,
    WF_BACKEND_SHELL,
    WF_BACKEND_HTTP,
    WF_BACKEND_SKILL,
    WF_BACKEND_MCP,
    WF_BACKEND_COUNT
};

struct wf_hint {
    const struct wf_regex *pattern;
    const char *text;
};

struct wf_toolspec {
    const char *name;
    struct wf_loc loc;
    const char *folder;            /* absolute, of its file; NULL for a built-in tool */
    const struct wf_value *source; /* as written */
    const char *description, *use_when, *avoid_when; /* or NULL */
    const struct wf_value *examples;                 /* a list of argument objects, or NULL */
    enum wf_risk risk;                               /* of a skill: the highest that it can reach */
    bool idempotent;
    int64_t timeout_ms;
    int64_t rate_calls, rate_period_ms; /* 0 without `rate_limit` */
    size_t max_output;
    enum wf_schema_origin origin; /* of the schemas of `params` */
    struct wf_params params;
    const struct wf_schema *returns;   /* or NULL */
    const struct wf_template *summary; /* sees the locals `output` and `params`; or NULL */
    const struct wf_hint *hints;
    size_t hint_count;
    struct wf_argv probe; /* empty without one */

    enum wf_backend_kind backend;
    /* Of what decides a call's result: the backend's own keys as written, and whether `returns` is
     * declared. Descriptions, guards, timeouts and hints do not count. */
    struct wf_digest backend_digest;
    struct wf_process_spec process;
    struct wf_http_spec http;
    struct wf_mcp_spec mcp;
    const struct wf_workflow *skill;
};

/* Whether it is the built-in result.read. */
static inline bool wf_is_result_reader(const struct wf_toolspec *tool) {
    return !tool->folder && wf_text_equal(tool->name, "result.read");
}

/* `deny` is a list of tool names and risks. A risk covers those above it. */
bool wf_policy_denies(const struct wf_value *deny, const struct wf_toolspec *tool);

#endif
