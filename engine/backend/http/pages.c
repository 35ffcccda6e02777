/* One page of `paginate`: where it is asked for, and what it says of the next. The gate goes from
 * page to page (gate/pages.h). */
#include "backend/http/http.h"

#include "base/json.h"
#include "gate/secrets.h"
#include "lang/compiler/absent.h"

#include <strings.h>

/* The pairs of a query, as they are spelt. */
struct query {
    const char *base;
    const char **pairs;
    size_t count;
};

static struct query split_query(struct wf_arena *arena, const char *url) {
    char *rest = wf_strndup(arena, url, strcspn(url, "#"));
    struct query query = {.base = strsep(&rest, "?")};
    for (const char *pair; (pair = strsep(&rest, "&"));)
        if (pair[0])
            WF_APPEND(arena, query.pairs, query.count, pair);
    return query;
}

static const char *name_in(struct wf_arena *arena, const char *pair) {
    return wf_url_decode(arena, (struct wf_str){pair, strcspn(pair, "=")});
}

/* `url` with `pair` in place of any that have its name. */
static const char *with_pair(struct wf_arena *arena, const char *url, const char *pair) {
    const struct query query = split_query(arena, url);
    struct wf_buf out = {0};
    wf_buf_printf(&out, "%s?", query.base);
    for (size_t i = 0; i < query.count; i++)
        if (strcmp(name_in(arena, query.pairs[i]), name_in(arena, pair)) != 0)
            wf_buf_printf(&out, "%s&", query.pairs[i]);
    wf_buf_puts(&out, pair);
    return wf_buf_finish(&out, arena);
}

/* A key in the query is either left out of the server's link, or masked in the stored one. */
static const char *with_keys_of(const struct wf_caller *caller, const char *url,
                                const char *first) {
    const struct query query = split_query(caller->arena, first);
    for (size_t i = 0; i < query.count; i++) {
        const char *value = strchrnul(query.pairs[i], '=');
        value = wf_url_decode(caller->arena, wf_str_of(value + (*value != '\0')));
        if (wf_text_equal(wf_mask_text(caller, wf_str_of(value)).ptr, WF_MASK))
            url = with_pair(caller->arena, url, query.pairs[i]);
    }
    return url;
}

static const char *follow_link(const struct wf_bound_call *bound, const char *link,
                               const char *first, struct wf_error *err) {
    const struct wf_caller *caller = bound->caller;
    const char *home = wf_http_origin(caller, first, err);
    const char *origin = home ? wf_http_origin(caller, link, err) : NULL;
    if (!origin) {
        wf_error_prefix(err, "the next page of %s: ", bound->tool->name);
        return NULL;
    }
    const char *url = with_keys_of(caller, link, first);
    if (strcmp(home, origin) != 0)
        wf_error_set(err, WF_ERR_DENIED, "the next page of %s is at another origin: %s, not %s",
                     bound->tool->name, origin, home);
    else if (strstr(url, WF_MASK))
        wf_error_set(err, WF_ERR_DENIED, "the link to the next page of %s holds a secret",
                     bound->tool->name);
    else
        return url;
    wf_error_hint(err, "take the cursor or the page's number from the response, and send it under "
                       "`param`");
    return NULL;
}

const char *wf_http_page_url(const struct wf_bound_call *bound, const char *first,
                             struct wf_error *err) {
    const struct wf_http_pages *pages = bound->tool->http->pages;
    const struct wf_value *cursor = bound->call->cursor;
    struct wf_arena *arena = bound->caller->arena;
    if (!cursor || pages->in_body)
        return first;
    const struct wf_str text = wf_value_text(arena, cursor);
    if (!pages->param)
        return follow_link(bound, text.ptr, first, err);
    return with_pair(
        arena, first,
        wf_form_encode(arena, WF_OBJECT_OF(arena, {pages->param, wf_string_n(arena, text)})).ptr);
}

static const struct wf_value *with_field(struct wf_arena *arena, const struct wf_value *object,
                                         const char *path, const struct wf_value *value) {
    const size_t length = strcspn(path, ".");
    const char *name = wf_strndup(arena, path, length);
    object = wf_is(object, WF_OBJECT) ? object : wf_empty_object();
    return wf_with(arena, object, name,
                   path[length] ? with_field(arena, wf_get(object, name), path + length + 1, value)
                                : value);
}

const struct wf_value *wf_http_page_body(const struct wf_bound_call *bound,
                                         const struct wf_value *body) {
    const struct wf_http_pages *pages = bound->tool->http->pages;
    return bound->call->cursor && pages->in_body
               ? with_field(bound->caller->arena, body, pages->param, bound->call->cursor)
               : body;
}

/* Moves past one `; name=value` of a link. A quoted value may hold commas and semicolons. */
static bool take_rel_next(struct wf_arena *arena, const char **at) {
    const char *name = *at + strspn(*at, "; \t");
    const size_t name_length = strcspn(name, "=;, \t");
    const char *value = name + name_length + strspn(name + name_length, "= \t");
    const bool is_quoted = *value == '"';
    const char *end = value + is_quoted;
    while (*end && !strchr(is_quoted ? "\"" : ";,", *end))
        end += is_quoted && end[0] == '\\' && end[1] ? 2 : 1;
    *at = end + strcspn(end, ";,");
    value += is_quoted;
    const char *words = wf_format(arena, " %.*s ", (int)(end - value), value);
    return name_length == 3 && strncasecmp(name, "rel", 3) == 0 && strcasestr(words, " next ");
}

static const struct wf_value *next_link(struct wf_arena *arena, const char *header) {
    for (const char *at = header; at && (at = strchr(at, '<'));) {
        const struct wf_str target = {at + 1, strcspn(at + 1, ">")};
        at = target.ptr + target.len;
        at += strcspn(at, ";,");
        while (*at == ';')
            if (take_rel_next(arena, &at))
                return wf_string_n(arena, target);
    }
    return wf_null();
}

/* The last page often leaves its cursor out. On the first, that may as well be a misspelling. */
static const struct wf_value *eval_next(const struct wf_response_env *env, struct wf_error *err) {
    const struct wf_bound_call *bound = env->backend.bound;
    struct wf_arena *arena = bound->caller->arena;
    const struct wf_template *next = bound->tool->http->pages->next;
    const struct wf_env references = wf_response_references(env);
    struct wf_absence absence;
    if (!next)
        return next_link(arena, wf_get_text(wf_get(env->response, "headers"), "link"));
    if (!wf_template_is_absent(arena, next, &references, &absence))
        return wf_template_eval(arena, next, &references, err);
    struct wf_nearest nearest = {.word = absence.field};
    for (size_t i = 0; bound->call->page == 1 && i < wf_count(absence.object); i++)
        wf_nearest_offer(&nearest, absence.object->members[i].key.ptr);
    if (!nearest.best)
        return wf_null();
    wf_error_set(err, WF_ERR_OUTPUT, "`next` reads '%s', and the page has no such field",
                 absence.field);
    wf_error_hint(err, "did you mean '%s'? If not, add `?\? null`", nearest.best);
    return NULL;
}

/* An empty list is often null or left out. But so is the list of a page that failed with a 200, as
 * those of GraphQL and Slack do, and that must not pass for the last one. */
static const struct wf_value *no_items(const struct wf_response_env *env, struct wf_error *err) {
    const struct wf_bound_call *bound = env->backend.bound;
    const struct wf_value *body = wf_get(env->response, "body");
    static const char *const names[] = {"error", "errors", "Error", "Errors"};
    for (size_t i = 0; i < WF_COUNT(names); i++) {
        const struct wf_value *said = wf_get(body, names[i]);
        if (wf_count(said) || (wf_text(said) && said->string.len)) {
            wf_error_set(err, WF_ERR_OUTPUT, "the page has no items, and reports an error");
            return NULL;
        }
    }
    if (wf_is_nothing(body) && wf_get_int(env->response, "status", 0) != 204 &&
        bound->call->cursor && !bound->tool->http->pages->counts_pages) {
        wf_error_set(err, WF_ERR_OUTPUT, "the server pointed to this page, and sent no body");
        return NULL;
    }
    return wf_empty_list();
}

static const struct wf_value *eval_items(const struct wf_response_env *env, struct wf_error *err) {
    struct wf_arena *arena = env->backend.bound->caller->arena;
    const struct wf_template *template = env->backend.bound->tool->http->pages->items;
    const struct wf_env references = wf_response_references(env);
    const struct wf_value *items = wf_get(env->response, "body");
    if (template && !wf_is_nothing(items))
        items = wf_template_eval(arena, template, &references, err);
    if (!items || wf_is(items, WF_LIST))
        return items;
    if (wf_is_nothing(items))
        return no_items(env, err);
    wf_error_set(err, WF_ERR_OUTPUT, "%s must be a list, not %s",
                 template ? "`items`" : "without `items`, a page",
                 wf_types_phrase(arena, 1U << items->type));
    for (size_t i = 0; !template && wf_is(items, WF_OBJECT) && i < items->count; i++)
        if (wf_is(items->members[i].value, WF_LIST) && !err->hint[0])
            wf_error_hint(err, "under `paginate`, add items: ${{ response.body.%s }}",
                          items->members[i].key.ptr);
    return NULL;
}

static bool is_end(const struct wf_value *next) {
    return wf_is_nothing(next) || wf_text_equal(wf_text(next), "") ||
           (wf_is(next, WF_BOOL) && !next->boolean);
}

/* Without `param`, it is a URL. A bare cursor would pass for a relative one. */
static const struct wf_value *as_link(const struct wf_bound_call *bound,
                                      const struct wf_value *next, const char *url,
                                      struct wf_error *err) {
    const struct wf_caller *caller = bound->caller;
    const char *text = wf_text(next);
    const char *link = text && (!bound->tool->http->pages->next || strpbrk(text, "/?"))
                           ? wf_url_resolve(caller->run->http, caller->arena, url, text)
                           : NULL;
    if (link)
        return wf_string(caller->arena, link);
    wf_error_set(err, WF_ERR_OUTPUT, "`next` gave %s, which is not a URL",
                 wf_json_brief(caller->arena, next, 80));
    wf_error_hint(err, "to send it as a cursor, name its parameter: `param: cursor`");
    return NULL;
}

const struct wf_value *wf_http_read_page(const struct wf_response_env *env, const char *url,
                                         struct wf_error *err) {
    const struct wf_bound_call *bound = env->backend.bound;
    struct wf_arena *arena = bound->caller->arena;
    /* Some servers say with a status under `ok_status` that the pages have run out. */
    if (wf_get_int(env->response, "status", 0) / 100 != 2)
        return WF_OBJECT_OF(arena, {"items", wf_empty_list()});
    const struct wf_value *items = eval_items(env, err);
    const struct wf_value *next = items ? eval_next(env, err) : NULL;
    if (!next || is_end(next))
        return next ? WF_OBJECT_OF(arena, {"items", items}) : NULL;
    if (!bound->tool->http->pages->param)
        next = as_link(bound, next, url, err);
    return next ? WF_OBJECT_OF(arena, {"items", items}, {"next", next}) : NULL;
}
