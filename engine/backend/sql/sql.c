/* `sql`: works out the URL, and hands the call to the database that it names. */
#include "lang/backends/sql.h"
#include "backend/backend.h"
#include "backend/sql/call.h"
#include "base/json.h"
#include "base/memory.h"
#include "gate/secret_names.h"
#include "gate/secrets.h"

static bool ends_where_password_goes(const char *start) {
    const char *user = strstr(start, "://");
    return wf_ends_with(start, "password=") ||
           (user && wf_ends_with(user + 3, ":") && !strpbrk(user + 3, "@/"));
}

/* A password that is an expression of its own may hold any character. */
static const char *build_url(const struct wf_backend_env *env, struct wf_error *err) {
    struct wf_arena *arena = env->bound->caller->arena;
    const struct wf_template *url = env->bound->tool->sql->url;
    const bool in_parts = url->kind == WF_TEMPLATE_TEXT;
    struct wf_buf text = {0};
    const struct wf_value *value = wf_null();
    for (size_t i = 0; value && i < (in_parts ? url->part_count : 1); i++) {
        const struct wf_template *part = in_parts ? url->parts[i] : url;
        value = wf_backend_eval(env, part, err);
        const struct wf_str words =
            wf_is_nothing(value) ? wf_str_of("") : wf_value_text(arena, value);
        if (env->reveal_secrets && part->ref_count && ends_where_password_goes(wf_buf_text(&text)))
            wf_url_encode(&text, words, "");
        else
            wf_buf_add(&text, words.ptr, words.len);
    }
    const char *whole = wf_trimmed(arena, wf_buf_finish_str(&text, arena));
    return value ? whole : NULL;
}

static const struct wf_value *describe(struct wf_bound_call *bound, struct wf_error *err) {
    struct wf_arena *arena = bound->caller->arena;
    const char *url =
        build_url(&(struct wf_backend_env){.bound = bound, .env_used = &bound->env_used}, err);
    if (!url)
        return NULL;
    /* One that came from `env` may be too common a word to be masked later. */
    const struct wf_str password = wf_url_password(wf_str_of(url));
    if (password.len && !strstr(url, "${{"))
        url = wf_format(arena, "%.*s" WF_MASK "%s", (int)(password.ptr - url), url,
                        password.ptr + password.len);
    return wf_stringf(arena, "SQL on %s\n%s", url,
                      wf_trimmed(arena, wf_str_of(bound->tool->sql->query)));
}

static const struct wf_database *begin(const struct wf_dispatch *dispatch, struct wf_sql_call *call,
                                       struct wf_error *err) {
    const struct wf_bound_call *bound = dispatch->bound;
    const struct wf_sql_spec *spec = bound->tool->sql;
    *call = (struct wf_sql_call){
        dispatch, bound->tool, bound->caller->arena,
        build_url(&(struct wf_backend_env){.bound = bound, .reveal_secrets = true}, err),
        .err = err};
    if (!call->url || !wf_keys_may_go_to(&spec->url, 1, call->url, err))
        return NULL;
    const enum wf_dialect dialect = wf_dialect_of(call->url);
    if (!dialect) {
        wf_error_set(err, WF_ERR_INPUT,
                     "its `url`, %s, does not start with postgresql:// or sqlite:",
                     wf_text(spec->url->source));
        wf_error_hint(err, "for example postgresql://app@localhost/shop, or sqlite:shop.db");
        return NULL;
    }
    /* Once more, since the compiler may not have known which database it is for. */
    if (!wf_query_read(call->arena, spec->query, dialect, &bound->tool->params, &call->statements,
                       &(struct wf_query_part){0}, err))
        return NULL;
    return dialect == WF_DIALECT_SQLITE ? &wf_sqlite : &wf_postgres;
}

static void run(const struct wf_dispatch *dispatch, struct wf_reply *reply) {
    struct wf_sql_call call;
    const struct wf_database *database = begin(dispatch, &call, &reply->err);
    reply->answer = database ? database->run(&call, &reply->output) : WF_ANSWER_FAILURE;
    if (reply->answer == WF_ANSWER_SUCCESS || wf_memory_refused(&reply->err))
        return;
    if (reply->err.kind != WF_ERR_TIMEOUT) {
        wf_error_prefix(&reply->err, "%s: ", call.tool->name);
        return;
    }
    const struct wf_error cause = reply->err;
    wf_reply_timed_out(dispatch, reply);
    if (cause.hint[0])
        wf_error_hint(&reply->err, "%s", cause.hint);
}

static enum wf_answer inquire(const struct wf_dispatch *dispatch,
                              const struct wf_value *transaction, struct wf_error *err) {
    struct wf_sql_call call;
    const struct wf_database *database = begin(dispatch, &call, err);
    return database ? database->inquire(&call, transaction) : WF_ANSWER_NONE;
}

const struct wf_backend wf_sql_backend = {.describe = describe, .run = run, .inquire = inquire};
