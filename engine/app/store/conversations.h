/* Looking after conversations. Each function returns NULL on failure, and values come back in the
 * caller's arena, without their secrets. */
#ifndef WF_APP_STORE_CONVERSATIONS_H
#define WF_APP_STORE_CONVERSATIONS_H

#include "app/app.h"

struct wf_conversation_query {
    const char *tenant;
    const char *workflow; /* its name; NULL will do where only one has the key */
    const char *key;
    int64_t limit; /* of a list */
};

/* Newest first: [{workflow, key, messages, created, updated}]. It reads no `key`. */
const struct wf_value *wf_app_conversations(struct wf_app *app, struct wf_arena *arena,
                                            const struct wf_conversation_query *query,
                                            struct wf_error *err);
/* {workflow, key, messages: [{run, status, time, message?, calls: [{tool, args, result}],
 * reply?}]}, oldest first. The status of a run that is gone is "removed". */
const struct wf_value *wf_app_conversation(struct wf_app *app, struct wf_arena *arena,
                                           const struct wf_conversation_query *query,
                                           struct wf_error *err);
/* Removes it with its runs and their traces (journal/traces.h), and rewrites the state so that no
 * byte of them stays: {workflow, key, runs: [ID...], uploads, events, memories}, the last three as
 * counts. WF_ERR_CONFLICT while one of its runs is running. */
const struct wf_value *wf_app_forget_conversation(struct wf_app *app, struct wf_arena *arena,
                                                  const struct wf_conversation_query *query,
                                                  struct wf_error *err);

#endif
