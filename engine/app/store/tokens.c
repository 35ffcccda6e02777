#include "app/store/tokens.h"

#include "app/state.h"
#include "base/digest.h"

#include <ctype.h>

#define PREFIX "wfrun_"
enum { SECRET_DIGITS = 48, LONGEST_TENANT = 64, LONGEST_NAME = 100 };

const char *const wf_access_names[WF_ACCESS_COUNT] = {"read", "run", "approve"};

/* The secret is random and long, so a fast hash is as good as a slow one. */
static const char *hash_of(struct wf_arena *arena, const char *secret) {
    return wf_strdup(arena, wf_digest_bytes(wf_str_of(secret)).hex);
}

bool wf_check_tenant(const char *tenant, struct wf_error *err) {
    if (isalnum((unsigned char)tenant[0]) && !tenant[wf_word_length(tenant, "-.")] &&
        strlen(tenant) <= LONGEST_TENANT)
        return true;
    wf_error_set(err, WF_ERR_INPUT, "'%s' cannot be the name of a tenant", tenant);
    wf_error_hint(err, "use up to %d letters, digits and _ - . with a letter or digit first",
                  LONGEST_TENANT);
    return false;
}

static bool check_grant(const struct wf_token_grant *grant, struct wf_error *err) {
    for (size_t i = 0; i < wf_count(grant->scopes); i++) {
        const char *scope = wf_text(wf_at(grant->scopes, i));
        if (wf_name_index(scope, wf_access_names, WF_ACCESS_COUNT) < 0) {
            wf_error_set(err, WF_ERR_INPUT, "'%s' is not a scope", scope);
            wf_error_hint(err, "use read, run or approve, as in --scope run,approve");
            return false;
        }
    }
    if (grant->name && strlen(grant->name) > LONGEST_NAME)
        return WF_FAIL(err, WF_ERR_INPUT, "a token's name takes at most %d bytes", LONGEST_NAME);
    return wf_check_tenant(grant->tenant, err);
}

static const struct wf_value *find(struct wf_app *app, struct wf_arena *arena,
                                   struct wf_token_query query, struct wf_error *err) {
    struct wf_journal *journal = wf_app_journal(app, false, err);
    if (!journal)
        return err->kind == WF_ERR_NOT_FOUND ? wf_empty_list() : NULL;
    return wf_journal_tokens(journal, arena, query, err);
}

const struct wf_value *wf_app_create_token(struct wf_app *app, struct wf_arena *arena,
                                           const struct wf_token_grant *grant,
                                           struct wf_error *err) {
    struct wf_journal *journal = check_grant(grant, err) ? wf_app_journal(app, true, err) : NULL;
    const char *secret = wf_format(arena, PREFIX "%s", wf_random_hex(arena, SECRET_DIGITS));
    const struct wf_token_query query = {.hash = hash_of(arena, secret)};
    if (!journal || !wf_journal_add_token(journal, grant, query.hash, err))
        return NULL;
    const struct wf_value *token = wf_at(find(app, arena, query, err), 0);
    return token ? wf_with(arena, token, "token", wf_string(arena, secret)) : NULL;
}

const struct wf_value *wf_app_tokens(struct wf_app *app, struct wf_arena *arena, const char *tenant,
                                     struct wf_error *err) {
    return find(app, arena, (struct wf_token_query){.tenant = tenant}, err);
}

const struct wf_value *wf_app_revoke_token(struct wf_app *app, struct wf_arena *arena,
                                           const char *tenant, const char *which,
                                           struct wf_error *err) {
    const bool is_secret = wf_starts_with(which, PREFIX);
    const struct wf_token_query query = {tenant, is_secret ? NULL : which,
                                         is_secret ? hash_of(arena, which) : NULL};
    const struct wf_value *found = find(app, arena, query, err);
    if (found && !found->count) {
        wf_error_set(err, WF_ERR_NOT_FOUND, "there is no token '%s'",
                     is_secret ? PREFIX "..." : which);
        wf_error_hint(err, "`wfrun token list` shows their ids");
    }
    if (!wf_count(found) ||
        !wf_journal_revoke_token(app->journal, wf_get_text(wf_at(found, 0), "id"), err))
        return NULL;
    return wf_at(find(app, arena, query, err), 0);
}

const struct wf_value *wf_app_active_token(struct wf_app *app, struct wf_arena *arena,
                                           const char *secret, const char *id,
                                           struct wf_error *err) {
    const struct wf_token_query query = {.id = secret ? NULL : id,
                                         .hash = secret ? hash_of(arena, secret) : NULL};
    const struct wf_value *found = secret || id ? find(app, arena, query, err) : wf_empty_list();
    const char *status = wf_get_text(wf_at(found, 0), "status");
    if (wf_text_equal(status, "active"))
        return wf_at(found, 0);
    if (found)
        wf_error_set(err, WF_ERR_NOT_FOUND, "the token is %s", status ? status : "not known");
    return NULL;
}
