/* Which files and hosts an argument may name. */
#ifndef WF_HARNESS_PLACES_H
#define WF_HARNESS_PLACES_H

#include "harness/passage.h"

/* Adds the places that `schema` finds in an argument. Trusted paths, and folders named by `within`,
 * become places where untrusted paths may lie. */
void wf_places_add(struct wf_passage *passage, const char *param, const struct wf_schema *schema,
                   const struct wf_value *value);

/* WF_ERR_GUARD for a path that lies where it may not. */
bool wf_places_confine(const struct wf_passage *passage, bool writes, struct wf_error *err);
/* The guard `within` alone, which needs no run. */
bool wf_place_within(struct wf_arena *arena, const char *workdir, const struct wf_place *place,
                     const char *name, struct wf_error *err);

enum wf_reach {
    WF_REACH_ALLOWED,
    WF_REACH_UNGUARDED, /* untrusted, and no guard names any host */
    WF_REACH_OUTSIDE,   /* a guard names other hosts */
};
/* For `url` as the value of `param`, or as a redirect from it. */
enum wf_reach wf_places_reach(const struct wf_passage *passage, const char *param, const char *url);

#endif
