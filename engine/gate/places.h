/* Which files and hosts an argument may name: the "Trust" of SPEC.md. A path is judged by what it
 * resolves to just before the call. */
#ifndef WF_GATE_PLACES_H
#define WF_GATE_PLACES_H

#include "gate/bound_call.h"

/* Works out the tool's `cwd` from its bound arguments, before any place is added. */
bool wf_places_set_cwd(struct wf_bound_call *bound, struct wf_error *err);
/* Adds the places that `schema` finds in an argument. Trusted paths, and folders named by a trusted
 * `within`, become places where untrusted paths may lie. */
void wf_places_add(struct wf_bound_call *bound, const char *param, const struct wf_schema *schema,
                   bool guard_trusted, const struct wf_value *value);
/* Follows their links anew. */
void wf_places_resolve(struct wf_bound_call *bound);

/* WF_ERR_GUARD for a path that lies where it may not. */
bool wf_places_confine(const struct wf_bound_call *bound, bool writes, struct wf_error *err);
/* The guard `within` alone, which needs no run. */
bool wf_place_within(struct wf_arena *arena, const char *workdir, const struct wf_place *place,
                     const char *name, struct wf_error *err);

/* The first URL that is on none of its `hosts`, or NULL. */
const struct wf_named_place *wf_places_off_hosts(const struct wf_bound_call *bound);
/* The first untrusted URL that no trusted `hosts` guards, or NULL. */
const char *wf_places_unguarded_url(const struct wf_bound_call *bound);

enum wf_reach {
    WF_REACH_ALLOWED,
    WF_REACH_UNGUARDED, /* untrusted, and no guard names any host */
    WF_REACH_OUTSIDE,   /* a guard names other hosts */
};
/* For `url` as the whole value of `param`, or as a redirect from it. */
enum wf_reach wf_places_reach(const struct wf_bound_call *bound, const char *param,
                              const char *url);

#endif
