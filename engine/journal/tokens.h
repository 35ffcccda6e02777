/* Who may use a server. Only the hash of a token is stored. Each is given as
 * {id, tenant, name?, scopes, created, expires?, status: active, expired or revoked}. */
#ifndef WF_JOURNAL_TOKENS_H
#define WF_JOURNAL_TOKENS_H

#include "journal/journal.h"

struct wf_token_grant {
    const char *tenant;
    const char *name;              /* or NULL */
    const struct wf_value *scopes; /* a list of names */
    int64_t lifetime_ms;           /* 0: until it is revoked */
};
bool wf_journal_add_token(struct wf_journal *journal, const struct wf_token_grant *grant,
                          const char *hash, struct wf_error *err);

/* Those that match each field that is not NULL, oldest first. */
struct wf_token_query {
    const char *tenant, *id, *hash;
};
const struct wf_value *wf_journal_tokens(struct wf_journal *journal, struct wf_arena *arena,
                                         struct wf_token_query query, struct wf_error *err);

bool wf_journal_revoke_token(struct wf_journal *journal, const char *id, struct wf_error *err);

#endif
