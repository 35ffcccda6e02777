/* What a model may have put into a value, part by part.
 *
 * NULL is a value with nothing of a model's in it, and of which nothing else is known. Flows never
 * change, share their parts, and live in `arena`. */
#ifndef WF_EXPLAIN_FLOW_H
#define WF_EXPLAIN_FLOW_H

#include "explain/bound.h"
#include "explain/freedom.h"
#include "lang/expr/template.h"

struct wf_taint {
    const char *source; /* the hole: a step's path, then a field or parameter */
    enum wf_freedom freedom;
    const struct wf_hop { /* the steps on the way, newest first */
        const char *step;
        const struct wf_hop *before;
    } * via;
};
/* Each source once, with the most freedom that it has. */
struct wf_taints {
    const struct wf_taint *items;
    size_t count;
};

struct wf_flow {
    struct wf_taints own; /* of the whole, and so of each part */
    const struct wf_flow_field {
        const char *name;
        const struct wf_flow *flow;
    } * fields;
    size_t field_count;
    const struct wf_flow *rest; /* each item of a list; any other field of an object */
    bool has_length;
    struct wf_bound length; /* the most items of a list */

    struct wf_taints all; /* of it and all its parts */
    size_t size, weight;  /* its parts, and a measure of what they hold */
};

/* Works out the last three. One of very many parts loses them, and keeps what they held. */
const struct wf_flow *wf_flow_new(struct wf_arena *arena, struct wf_flow contents);
static inline struct wf_taints wf_flow_taints(const struct wf_flow *flow) {
    return flow ? flow->all : (struct wf_taints){0};
}
enum wf_freedom wf_flow_freedom(const struct wf_flow *flow);

/* A value that is one or the other. */
const struct wf_flow *wf_flow_merge(struct wf_arena *arena, const struct wf_flow *a,
                                    const struct wf_flow *b);
/* A value that is made from both in some way, with at most this freedom. */
const struct wf_flow *wf_flow_mix(struct wf_arena *arena, const struct wf_flow *a,
                                  const struct wf_flow *b, enum wf_freedom most);
/* `flow`, where `cause` decides which value it is but adds nothing of its own. */
const struct wf_flow *wf_flow_steered(struct wf_arena *arena, const struct wf_flow *flow,
                                      const struct wf_flow *cause);
/* With a NULL `name`, an item or any field. */
const struct wf_flow *wf_flow_part(struct wf_arena *arena, const struct wf_flow *flow,
                                   const char *name);
const struct wf_flow *wf_flow_list(struct wf_arena *arena, const struct wf_flow *item,
                                   const struct wf_bound *length);
const struct wf_flow *wf_flow_through(struct wf_arena *arena, const struct wf_flow *flow,
                                      const char *step);

/* What a model writes under a schema. */
const struct wf_flow *wf_flow_hole(struct wf_arena *arena, const char *source,
                                   const struct wf_value *schema);
/* `flow`, once it has passed a schema. */
const struct wf_flow *wf_flow_held(struct wf_arena *arena, const struct wf_flow *flow,
                                   const struct wf_value *schema);

/* flow_expr.c */

struct wf_flow_env {
    const struct wf_flow *(*read)(const void *context, const struct wf_ref *ref);
    const void *context;
};
const struct wf_flow *wf_template_flow(struct wf_arena *arena, const struct wf_template *template,
                                       const struct wf_flow_env *env); /* accepts NULL */

#endif
