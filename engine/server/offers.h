/* The workflows that a server offers: those in its folder, as the files are at each call, and
 * perhaps the shipped skills. One goes by its `name`, or else by its file's name without the
 * ending, and no two by the same. Safe to call from any thread. Results are in the caller's arena,
 * and borrow nothing. */
#ifndef WF_SERVER_OFFERS_H
#define WF_SERVER_OFFERS_H

#include "server/server.h"

/* Its target, as in app/load/load.h. WF_ERR_NOT_FOUND when there is none. */
const struct wf_value *wf_offer_target(struct wf_arena *arena,
                                       const struct wf_server_config *config, const char *name,
                                       struct wf_error *err);

/* [{name, description, inputs: a schema, tools: [{name, risk}]}], or {name, error} for one that
 * does not compile. `diags` takes their errors. */
const struct wf_value *wf_offers(struct wf_arena *arena, const struct wf_server_config *config,
                                 struct wf_diags *diags);

/* Refuses a name in --allow or --deny that looks like a slip. */
bool wf_offers_check_policy(struct wf_arena *arena, const struct wf_value *offers,
                            const struct wf_run_options *options, struct wf_error *err);

#endif
