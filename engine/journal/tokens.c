#include "journal/tokens.h"

#include "base/clock.h"
#include "journal/db.h"

bool wf_journal_add_token(struct wf_journal *journal, const struct wf_token_grant *grant,
                          const char *hash, struct wf_error *err) {
    struct wf_arena scratch = {0};
    const bool ok =
        wf_db_write(journal,
                    SQL("INSERT INTO tokens(tenant, name, hash, scopes, created, expires)"
                        " VALUES (?1, ?2, ?3, ?4, ?5, ?5 + nullif(?6, 0))",
                        SQL_TEXT(grant->tenant), SQL_TEXT(grant->name), SQL_TEXT(hash),
                        SQL_TEXT(wf_db_json(&scratch, grant->scopes)), SQL_INT(wf_wall_ms()),
                        SQL_INT(grant->lifetime_ms)),
                    WF_SURVIVE_POWER_CUT, err);
    wf_arena_release(&scratch);
    return ok;
}

#define SELECT_TOKENS(condition)                                                                   \
    SQL("SELECT 't' || id AS id, tenant, name, scopes AS 'scopes:json', created AS"                \
        " 'created:time', expires AS 'expires:time', CASE WHEN revoked THEN 'revoked' WHEN"        \
        " expires <= ?1 THEN 'expired' ELSE 'active' END AS status FROM tokens WHERE " condition   \
        " AND (?3 IS NULL OR tenant = ?3) AND (?4 IS NULL OR 't' || id = ?4) ORDER BY tokens.id",  \
        SQL_INT(wf_wall_ms()), SQL_TEXT(query.hash), SQL_TEXT(query.tenant), SQL_TEXT(query.id))

const struct wf_value *wf_journal_tokens(struct wf_journal *journal, struct wf_arena *arena,
                                         struct wf_token_query query, struct wf_error *err) {
    return wf_db_rows(journal, arena,
                      query.hash ? SELECT_TOKENS("hash = ?2") : SELECT_TOKENS("?2 IS NULL"), err);
}

bool wf_journal_revoke_token(struct wf_journal *journal, const char *id, struct wf_error *err) {
    return wf_db_write(journal,
                       SQL("UPDATE tokens SET revoked = ? WHERE 't' || id = ? AND revoked IS NULL",
                           SQL_INT(wf_wall_ms()), SQL_TEXT(id)),
                       WF_SURVIVE_POWER_CUT, err);
}
