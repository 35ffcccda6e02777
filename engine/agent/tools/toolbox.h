/* The tools that a step lends to a model: what it is shown of them, and how its calls are made. The
 * model never sees or sets a pinned argument, and all that it does set is untrusted. */
#ifndef WF_AGENT_TOOLS_TOOLBOX_H
#define WF_AGENT_TOOLS_TOOLBOX_H

#include "base/map.h"
#include "run/scope.h"

/* Each offer is the author's part of a call. Immutable, and safe to share between threads. */
struct wf_toolbox {
    const struct wf_tool_call *offers;
    size_t count;
};

/* Evaluates the step's `tools`, and leaves out those that `when` withholds or whose guards leave
 * no value for a required parameter. It may end up empty. What reads the history is left for each
 * turn to compute. */
enum wf_outcome wf_toolbox_open(const struct wf_scope *scope, const struct wf_step *step,
                                struct wf_toolbox *box, struct wf_result *result);

/* Clears `*usable` when a required parameter has no value left. */
bool wf_offer_vet_guards(struct wf_arena *arena, const struct wf_tool_call *offer, bool *usable,
                         struct wf_error *err);

/* NULL, with a WF_ERR_GUARD in words for the model, for a name that is not on offer. */
const struct wf_tool_call *wf_toolbox_find(struct wf_arena *arena, const struct wf_toolbox *box,
                                           const char *name, struct wf_error *err);

/* What the author supplied of it, for wf_question: its tools' names, parameters and guards. */
const struct wf_value *wf_toolbox_supplied(struct wf_arena *arena, const struct wf_toolbox *box);
/* Those of `args` that the model sets. */
const struct wf_value *wf_offer_open_part(struct wf_arena *arena, const struct wf_tool_call *offer,
                                          const struct wf_value *args);

/* Its description, with when to use it and when not. */
const char *wf_tool_purpose(struct wf_arena *arena, const struct wf_toolspec *tool);

struct wf_showing {
    enum wf_detail {
        WF_DETAIL_FULL,
        WF_DETAIL_BRIEF, /* no advice, examples or descriptions of parameters */
        WF_DETAIL_SHORT, /* nor optional parameters past the first few, which matter most */
        WF_DETAIL_BARE,  /* nor any optional one */
    } detail;
    unsigned reference_types; /* a parameter of one of these leaves room for {"$from": ...} */
    const struct wf_value *reference_schema; /* narrower than any reference; or NULL */
    bool hides_examples, hides_advanced;
    const struct wf_value *revealed; /* a list of advanced parameters that it shows even so */
    const struct wf_value *choices;  /* a parameter's name -> its real values; or NULL */
};
/* A default must pass the guard too, so the model has to choose where it does not. */
bool wf_must_be_given(struct wf_arena *arena, const struct wf_param *param,
                      const struct wf_value *guard);
/* The source of the schema of the arguments that the model sets: narrowed, and without the pinned.
 */
const struct wf_value *wf_offer_schema(struct wf_arena *arena, const struct wf_tool_call *offer,
                                       struct wf_showing showing);
/* {name, description, parameters}, as a wf_model_request takes it; and the list of all. */
const struct wf_value *wf_offer_describe(struct wf_arena *arena, const struct wf_tool_call *offer,
                                         struct wf_showing showing);
const struct wf_value *wf_toolbox_describe(struct wf_arena *arena, const struct wf_toolbox *box,
                                           struct wf_showing showing);

/* A model's call as the gate takes it, with `args` untrusted. False, with a WF_ERR_GUARD, for an
 * unknown tool, or an argument that is unknown or pinned. References are resolved already. */
bool wf_toolbox_bind(struct wf_arena *arena, const struct wf_toolbox *box, const char *name,
                     const struct wf_value *args, struct wf_tool_call *call, struct wf_error *err);

/* Makes a bound call under the scope's key. With `caller.keep_failures`, a failure that
 * wf_is_observation admits is journaled whatever its cause, and replays through every retry and
 * resume; its error then has `unsafe_to_repeat: true` if the call may have had some effect. */
enum wf_outcome wf_toolbox_call(const struct wf_scope *scope, const struct wf_tool_call *call,
                                struct wf_result *result);
/* Whether a call's failure is the model's to deal with, and not the end of its step. */
bool wf_is_observation(const struct wf_scope *scope, const struct wf_value *error);

/* The artifacts of a step's calls, each once. It starts as {.paths.arena = a, .seen.arena = a}. */
struct wf_file_list {
    struct wf_list_builder paths;
    struct wf_map seen;
};
/* Adds those that the finished call `made` left in its folder; of a skill, those in its outputs. */
enum wf_outcome wf_collect_files(const struct wf_caller *caller, const struct wf_result *made,
                                 struct wf_file_list *files, struct wf_result *result);

#endif
