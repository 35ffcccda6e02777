/* One turn's view of the tools: the values that each parameter could take now, and how well each
 * tool fits the goal. For the guide's own files. It is made only for a turn that is really asked,
 * and lives in that turn's arena. */
#ifndef WF_AGENT_GUIDE_PROSPECT_H
#define WF_AGENT_GUIDE_PROSPECT_H

#include "agent/loop/state.h"
#include "run/terms.h"

/* A parameter that the model sets. Each list may be NULL, which counts as empty. */
struct wf_opening {
    const struct wf_param *param;
    const struct wf_value *source; /* its schema, narrowed by the guard */
    bool is_required;
    const struct wf_value *choices; /* its real values or its `enum`; NULL where they are unknown */
    const struct wf_value *named;   /* those that the goal speaks of most */
    const struct wf_value *unlisted;   /* the goal's files that no lookup found */
    double mention;                    /* how clearly it does */
    const struct wf_value *given;      /* the codes or numbers of the goal that fit it */
    const struct wf_value *found;      /* those of the results */
    const struct wf_value *references; /* to the lists and objects of the results that fit it */
    bool may_refer;                    /* to a value of the results that the model is not shown */
    bool is_blocked;                   /* it needs a value that nothing has given yet */
};

struct wf_prospect {
    const struct wf_tool_call *offer;
    const struct wf_tool_record *record;
    struct wf_opening *openings;
    size_t count;
    bool is_ready;     /* no required parameter is blocked */
    bool takes_result; /* one can take what only a result has given */
    double fit;        /* to the goal */
    double news;       /* the same, by the words that no call has answered yet */
};

/* How a call that failed is to be made again. */
struct wf_advice {
    const char *hint;              /* or NULL */
    const char *param;             /* the one that it is about; or NULL */
    const struct wf_value *schema; /* which that is shown with */
};

/* A result, or a value at any depth of one. */
struct wf_part {
    const char *name;             /* of its field; or "" */
    const struct wf_value *words; /* of that name */
    const char *reference;
    const struct wf_value *value;
    bool is_private; /* a secret, or left out by its tool's `summary`: for a reference alone */
};

struct wf_outlook {
    const struct wf_agent *agent;
    const struct wf_scope *scope; /* the turn's */
    struct wf_arena *arena;
    struct wf_terms goal; /* without its secrets */
    const struct wf_model_request *request;
    struct wf_part *parts; /* the newest result's first, and only so many */
    size_t part_count;
    struct wf_prospect *prospects; /* of each offer; once ranked, the best first */
    size_t count;
    bool is_conditional;
    /* Of a question's "more than 500": the name of a parameter for that, and the number. */
    const char *comparison;
    const struct wf_value *limit;
    bool has_read, has_acted;                         /* with success */
    bool only_answers, erases_failure, offers_effect; /* in this turn */
    const char *bound;       /* the tool that the reply is held to; or NULL */
    struct wf_advice advice; /* for that tool */
};

static inline bool wf_only_reads(const struct wf_prospect *prospect) {
    return prospect->offer->tool->risk == WF_RISK_READ;
}
struct wf_prospect *wf_prospect_of(const struct wf_outlook *outlook, const char *tool);

/* Whether its message or its hint has this name. */
static inline bool wf_error_names(const struct wf_value *error, const char *name) {
    const char *message = wf_get_text(error, "message"), *hint = wf_get_text(error, "hint");
    return (message && wf_spells_out(message, name)) || (hint && wf_spells_out(hint, name));
}

/* parts.c */

void wf_gather_parts(struct wf_outlook *outlook);

/* openings.c */

/* Fills in all but what takes a lookup. Like parameters of a turn share their work in `alike`. */
void wf_prospect_open(const struct wf_outlook *outlook, struct wf_prospect *prospect,
                      struct wf_map *alike);
/* Finds the parameters' `choices`. WF_DONE or WF_STOPPED. */
enum wf_outcome wf_prospect_look_up(const struct wf_outlook *outlook, struct wf_prospect *prospect);
/* Whether the goal or a result has this value. */
bool wf_is_founded(const struct wf_outlook *outlook, const struct wf_value *value);

/* rank.c */

/* Fills in the `words` of the agent's records, once. */
void wf_index_tools(struct wf_agent *agent);
/* How much these words speak of the tool. */
double wf_weight_of_words(const struct wf_prospect *prospect, const struct wf_value *words);
/* Scores the prospects, and puts the best first. */
void wf_outlook_rank(struct wf_outlook *outlook);
/* Adds the names of the tools that best fit a query of the model's own. */
void wf_outlook_search(struct wf_outlook *outlook, const char *query, struct wf_list_builder *names,
                       size_t most);

/* select.c */

struct wf_selection {
    const struct wf_outlook *outlook;
    const struct wf_prospect **items;
    size_t count;
};

/* Of a ranked outlook, in which it also sets how the turn is asked. */
struct wf_selection wf_select_tools(struct wf_outlook *outlook);
/* A small model that has its result, and nothing else to do, tends to ask for it again. */
bool wf_repeated_a_success(const struct wf_agent *agent);

/* show.c */

/* {name, description, parameters}, as a wf_model_request takes it. */
const struct wf_value *wf_prospect_show(const struct wf_outlook *outlook,
                                        const struct wf_prospect *prospect,
                                        struct wf_showing showing);
/* Its parameters for a server to enforce. A large model stays free to give a value that no lookup
 * found. */
const struct wf_value *wf_prospect_enforced(const struct wf_outlook *outlook,
                                            const struct wf_prospect *prospect,
                                            struct wf_showing showing);

/* advice.c */

struct wf_advice wf_advice_after(struct wf_arena *arena, const struct wf_prospect *prospect,
                                 const struct wf_action *failed, bool is_first_failure);

/* review.c */

enum wf_outcome wf_review_reply(const void *outlook, struct wf_model_reply *reply,
                                struct wf_result *result);

/* condition.c */

/* Sets `*why` if the goal's condition rules out this effect now. It may ask the model, and any
 * outcome but WF_DONE is that question's. */
enum wf_outcome wf_weigh_condition(const struct wf_outlook *outlook,
                                   const struct wf_prospect *effect, const char **why,
                                   struct wf_result *result);

#endif
