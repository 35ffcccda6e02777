/* The verbs. Each is a `wf_verb` in a file here and a name in the list below. Parsing, help, the
 * man page and completion are all drawn from those. */
#ifndef WF_CLI_VERBS_VERBS_H
#define WF_CLI_VERBS_VERBS_H

#include "cli/cli.h"

/* A line for each group. Help lists a group's verbs in this order. */
// clang-format off
#define WF_VERBS(X)                                                                                \
    X(run) X(chat) X(resume) X(call) X(do) X(trigger)                                                      \
    X(init) X(check) X(explain) X(graph) X(learn) X(record) X(test) X(audit) X(tools) X(schema)    \
    X(runs) X(show) X(logs) X(triggers)                                                            \
    X(pending) X(approve) X(reject) X(answer) X(resolve) X(signal)                                 \
    X(cancel) X(rollback) X(gc) X(backup) X(restore) X(doctor) X(serve) X(mcp) X(token) X(secret) X(worker) \
    X(memory) X(state) X(once) X(conversations) X(help)
// clang-format on

#define WF_DECLARE_VERB(name) extern const struct wf_verb wf_verb_##name;
WF_VERBS(WF_DECLARE_VERB)

#endif
