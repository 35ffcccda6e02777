/* `auth`: the credentials of a request. */
#include "lang/backends/http_parts.h"

static const struct wf_key basic_keys[] = {
    {KEY("user", ANY, "The user's name."), .required = true, .mistaken = " username name "},
    {KEY("password", ANY, "The password; empty unless given."), .mistaken = " pass "},
};
static const struct wf_syntax basic = SYNTAX("'basic'", basic_keys);

static const struct wf_key oauth2_keys[] = {
    {KEY("token_url", TEMPLATE, "The address that gives tokens."), .required = true,
     .mistaken = " url token_endpoint "},
    {KEY("client_id", ANY, "The client's id."), .required = true},
    {KEY("client_secret", ANY, "The client's secret.")},
    {KEY("scope", ANY, "What the token is for: text, or a list."), .mistaken = " scopes "},
    {KEY("refresh_token", TEMPLATE,
         "Is exchanged for tokens, in place of the client's own grant.")},
    {KEY("form", OBJECT, "More fields for the token's request, such as `audience`."),
     .mistaken = " params extra "},
};
static const struct wf_syntax oauth2 = SYNTAX("'oauth2'", oauth2_keys);

static const struct wf_key auth_keys[] = {
    {KEY("bearer", TEMPLATE, "A token."), .selects = true, .variants = 1 << WF_AUTH_BEARER,
     .mistaken = " token "},
    {KEY("basic", RECORD, "A user and a password."), .selects = true,
     .variants = 1 << WF_AUTH_BASIC, .table = &basic},
    {KEY("oauth2", RECORD, "A token that is fetched, and renewed when it expires."),
     .selects = true, .variants = 1 << WF_AUTH_OAUTH2, .table = &oauth2},
};
const struct wf_syntax wf_http_auth_syntax = SYNTAX("'auth'", auth_keys);

enum { WORD = WF_T_STRING | WF_T_NUMBER };

static void build_oauth2(const struct wf_tool_builder *b, const struct wf_record *record,
                         struct wf_http_auth *auth) {
    auth->token_url = wf_build_sent(b, record, "token_url", WF_T_STRING);
    if (auth->token_url && wf_check_url_safety(b->c, auth->token_url)) {
        wf_diags_error(b->c->diags, wf_node_of(auth->token_url)->span,
                       "a call's argument cannot choose where the client's secret is sent");
        wf_diags_hint(b->c->diags, "write the host out, or take it from 'env'");
    }
    auth->user = wf_build_sent(b, record, "client_id", WORD);
    auth->secret = wf_build_sent(b, record, "client_secret", WORD);
    auth->scope = wf_build_sent(b, record, "scope", WF_T_STRING | WF_T_LIST);
    auth->refresh_token = wf_build_sent(b, record, "refresh_token", WF_T_STRING);
    auth->form = wf_build_sent(b, record, "form", WF_T_OBJECT);
}

void wf_build_http_auth(const struct wf_tool_builder *b, const struct wf_record *request,
                        struct wf_http_auth *auth) {
    const struct wf_record record = wf_record_inner(b->c->diags, request, "auth");
    if (!record.selector)
        return;
    auth->scheme = (enum wf_http_scheme)record.variant;
    if (auth->scheme == WF_AUTH_BEARER) {
        auth->secret = wf_build_sent(b, &record, "bearer", WF_T_STRING);
        return;
    }
    const struct wf_record inner = wf_record_inner(b->c->diags, &record, record.selector->name);
    if (auth->scheme == WF_AUTH_OAUTH2) {
        build_oauth2(b, &inner, auth);
        return;
    }
    auth->user = wf_build_sent(b, &inner, "user", WORD);
    auth->secret = wf_build_sent(b, &inner, "password", WORD);
}
