/* Which calls of a program are made by the run itself, and not by workers, so that it is asked only
 * for the secrets and models that it uses itself. A placement lives in the caller's arena, and
 * knows steps by their addresses in that one program. */
#ifndef WF_APP_RUNS_PLACEMENT_H
#define WF_APP_RUNS_PLACEMENT_H

#include "base/map.h"
#include "lang/program/workflow.h"

struct wf_placement {
    bool all_local;        /* and then the maps are empty */
    struct wf_map local;   /* the steps and tools that are reached under no `queue`, by address */
    struct wf_map secrets; /* the names of those that such tools cannot do without */
};

struct wf_placement wf_place_calls(struct wf_arena *arena, const struct wf_program *program);
bool wf_is_placed_here(const struct wf_placement *placement, const struct wf_step *step);
bool wf_needs_secret_here(const struct wf_placement *placement, const char *name);

#endif
