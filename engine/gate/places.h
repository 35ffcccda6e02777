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
/* Adds a path that no schema declares; see plain.h. */
void wf_places_add_plain(struct wf_bound_call *bound, const char *param, struct wf_str text);
/* The places that the run trusts by now, as a value, and how another process comes to trust them.
 * Of very many it leaves some out, which can only make that process refuse more. */
const struct wf_value *wf_places_trusted(const struct wf_caller *caller);
void wf_places_trust_again(const struct wf_run *run, const struct wf_value *trusted);
/* Follows their links anew. */
void wf_places_resolve(struct wf_bound_call *bound);

/* WF_ERR_GUARD for a path that lies where it may not. */
bool wf_places_confine(const struct wf_bound_call *bound, bool writes, struct wf_error *err);
/* The guard `within` alone, which needs no run. */
bool wf_place_within(struct wf_arena *arena, const char *workdir, const struct wf_place *place,
                     const char *name, struct wf_error *err);

/* Whether it may write to what this path names, rather than only read it. */
bool wf_places_may_change(const struct wf_toolspec *tool, const struct wf_named_place *named);
/* Whether what is private under this path must be kept from the tool: the author did not choose the
 * folder, or did not choose what a built-in tool is to look for in it. */
bool wf_places_guards_folder(const struct wf_bound_call *bound, const struct wf_named_place *named);
/* What a built-in tool is told under WF_CHECKED_PATHS. NULL when all its paths are the author's. */
const struct wf_value *wf_places_checked(const struct wf_bound_call *bound);

/* The folder from which a relative path starts. */
const char *wf_places_base(const struct wf_bound_call *bound, const struct wf_named_place *named);
/* Where a resolved path leads, but spelt through any link that the author named. */
const char *wf_places_real(const struct wf_bound_call *bound, const struct wf_named_place *named);
/* For people: a resolved path from the working folder, and a list of the call's first (or NULL). */
const char *wf_places_shown(const struct wf_run *run, const char *path);
const struct wf_value *wf_places_listed(const struct wf_bound_call *bound);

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
