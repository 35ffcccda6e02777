/* From a response to the call's output, or to its error. */
#include "backend/http/http.h"

#include "base/file.h"
#include "base/json.h"
#include "base/media_type.h"
#include "base/memory.h"
#include "gate/secrets.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum { QUOTED_BODY_BYTES = 500, QUOTED_JSON_BYTES = 200, LONGEST_FOUND_NAME = 100 };
static const int64_t largest_download = (int64_t)16 << 30;

static const struct wf_value *read_ref(const void *context, struct wf_arena *arena,
                                       const struct wf_ref *ref) {
    const struct wf_response_env *env = context;
    if (ref->kind == WF_REF_LOCAL && strcmp(ref->name, "response") == 0)
        return env->response;
    if (ref->kind == WF_REF_LOCAL && strcmp(ref->name, "page") == 0)
        return wf_int(arena, env->backend.bound->call->page);
    const struct wf_env outer = wf_backend_references(&env->backend);
    return outer.read(outer.context, arena, ref);
}

struct wf_env wf_response_references(const struct wf_response_env *env) {
    return (struct wf_env){.read = read_ref, .context = env};
}

static const char *saved_name(const struct wf_backend_env *env, struct wf_error *err) {
    struct wf_arena *arena = env->bound->caller->arena;
    const struct wf_value *value = wf_backend_eval(env, env->bound->tool->http->save_as, err);
    if (!value)
        return NULL;
    const struct wf_str name = wf_is_nothing(value) ? wf_str_of("") : wf_value_text(arena, value);
    if (name.len && name.len <= NAME_MAX && name.ptr[0] != '.' &&
        strcspn(name.ptr, "/\r\n") == name.len)
        return name.ptr;
    wf_error_set(err, WF_ERR_GUARD, "%s cannot be the name of a file under `save_as`",
                 wf_json_brief(arena, value, 80));
    wf_error_hint(err, "a name has no slash, and does not start with a dot");
    return NULL;
}

bool wf_http_check_save_as(const struct wf_backend_env *env, struct wf_error *err) {
    return !env->bound->tool->http->save_as || saved_name(env, err);
}

static bool may_be_binary(const char *type) { return wf_media_of(type) >= WF_MEDIA_BINARY; }

const struct wf_http_download *wf_http_plan_download(const struct wf_dispatch *dispatch,
                                                     struct wf_error *err) {
    const struct wf_toolspec *tool = dispatch->bound->tool;
    struct wf_arena *arena = dispatch->bound->caller->arena;
    const char *name = tool->http->save_as
                           ? saved_name(&(struct wf_backend_env){.bound = dispatch->bound}, err)
                           : "download";
    if (!name)
        return NULL;
    struct wf_http_download *download = WF_NEW(arena, struct wf_http_download);
    *download = (struct wf_http_download){
        wf_path_join(arena, dispatch->artifacts, name), tool->http->save_as ? NULL : may_be_binary,
        wf_get(tool->source, "max_output") ? (int64_t)tool->max_output : largest_download};
    return download;
}

bool wf_http_accepts(const struct wf_http_spec *spec, int status) {
    for (size_t i = 0; i < wf_count(spec->ok_status); i++)
        if (spec->ok_status->items[i]->integer == status)
            return true;
    return status / 100 == 2;
}

struct reading {
    const struct wf_dispatch *dispatch;
    const struct wf_http_request *request;
    const struct wf_http_reply *answer;
    const char *type; /* or NULL */
    struct wf_error *err;
};

/* The last segment of the URL, if that is a plain name with an ending. */
static const char *found_name(const struct reading *r, const char *media) {
    const struct wf_caller *caller = r->dispatch->bound->caller;
    const char *url = strstr(r->request->url, "//") + 2;
    const char *last = strrchr(wf_strndup(caller->arena, url, strcspn(url, "?#")), '/');
    const char *name = wf_url_decode(caller->arena, wf_str_of(last ? last + 1 : ""));
    const size_t length = strlen(name);
    const char *ending = strrchr(name, '.'), *usual = wf_media_ending(media);
    const bool is_plain = length <= LONGEST_FOUND_NAME && wf_is_word_byte(name[0]) &&
                          wf_word_length(name, ".- ") == length &&
                          wf_mask_text(caller, wf_str_of(name)).ptr == name;
    return is_plain && ending && (!usual[0] || strcmp(wf_media_type_of_file(name), media) == 0)
               ? name
               : wf_format(caller->arena, "download%s", usual);
}

static const struct wf_value *keep_as_artifact(const struct reading *r) {
    const struct wf_bound_call *bound = r->dispatch->bound;
    struct wf_arena *arena = bound->caller->arena;
    const char *media = wf_media_name(arena, r->type), *saved = r->request->download->path;
    const char *path = bound->tool->http->save_as
                           ? saved
                           : wf_path_join(arena, r->dispatch->artifacts, found_name(r, media));
    if (!r->answer->saved_bytes && !wf_file_replace(saved, r->answer->body, r->err))
        return NULL;
    if (rename(saved, path) != 0) {
        wf_file_error(r->err, "save the reply as", path);
        return NULL;
    }
    const int64_t bytes = r->answer->saved_bytes + (int64_t)r->answer->body.len;
    return WF_OBJECT_OF(arena, {"path", wf_string(arena, path)}, {"bytes", wf_int(arena, bytes)},
                        {"type", wf_string(arena, media)});
}

/* A body whose type says nothing went to disk. If it is text after all, it comes back. */
static struct wf_str saved_text(const struct reading *r) {
    const struct wf_bound_call *bound = r->dispatch->bound;
    const char *path = r->request->download->path;
    struct wf_arena scratch = {0};
    struct wf_str text = {0};
    struct wf_error ignored;
    if (wf_media_of(r->type) == WF_MEDIA_UNKNOWN &&
        r->answer->saved_bytes <= (int64_t)bound->tool->max_output &&
        wf_file_read(&scratch, path, bound->tool->max_output, &text, &ignored))
        text = wf_media_decode(&scratch, text, r->type, &ignored);
    if (text.ptr && !memchr(text.ptr, '\0', text.len)) {
        wf_arena_adopt(bound->caller->arena, &scratch);
        unlink(path);
        return text;
    }
    wf_arena_release(&scratch);
    return (struct wf_str){0};
}

static const struct wf_value *read_json(const struct reading *r, struct wf_str text) {
    const struct wf_bound_call *bound = r->dispatch->bound;
    struct wf_arena *arena = bound->caller->arena;
    /* What an effect gave must be journaled, whatever memory is left. A read can be made again. */
    const bool can_repeat = bound->tool->risk == WF_RISK_READ && bound->tool->idempotent;
    const struct wf_value *value =
        (can_repeat ? wf_json_parse_limited : wf_json_parse)(arena, text, r->err);
    if (value || wf_memory_refused(r->err))
        return value;
    wf_error_set(r->err, WF_ERR_OUTPUT, "the reply to %s is not JSON: %s", bound->tool->name,
                 r->err->message);
    wf_error_hint(r->err, "the server sent HTTP %d, of the type %s: %s", r->answer->status,
                  wf_media_name(arena, r->type),
                  wf_text_clip(arena, wf_mask_text(bound->caller, text).ptr, QUOTED_JSON_BYTES));
    return NULL;
}

static const struct wf_value *read_text(const struct reading *r, struct wf_str text) {
    const struct wf_bound_call *bound = r->dispatch->bound;
    const struct wf_toolspec *tool = bound->tool;
    const bool is_whole_output = !tool->http->output && !tool->http->pages;
    const bool must_be_json = is_whole_output ? tool->returns != NULL : tool->http->pages != NULL;
    if (!wf_str_trim(text).len && (tool->returns || !is_whole_output))
        return wf_null();
    if (must_be_json || (text.len && wf_media_of(r->type) == WF_MEDIA_JSON)) {
        const struct wf_value *value = read_json(r, text);
        /* Nobody needs the body of an effect that worked, or the error page of an `ok_status`. */
        const bool is_idle = (bound->call->drops_output && !tool->returns && bound->effect) ||
                             r->answer->status / 100 != 2;
        if (value || !is_idle || wf_memory_refused(r->err))
            return value;
    }
    text.len -= text.len && text.ptr[text.len - 1] == '\n';
    return wf_string_n(bound->caller->arena, text);
}

static const struct wf_value *read_body(const struct reading *r) {
    const struct wf_bound_call *bound = r->dispatch->bound;
    const bool is_2xx = r->answer->status / 100 == 2;
    if (bound->tool->http->save_as && is_2xx)
        return keep_as_artifact(r);
    if (r->answer->saved_bytes) {
        const struct wf_str text = saved_text(r);
        return text.ptr ? read_text(r, text) : keep_as_artifact(r);
    }
    const struct wf_str text =
        wf_media_decode(bound->caller->arena, r->answer->body, r->type, r->err);
    if (text.ptr || bound->call->drops_output || !is_2xx)
        return read_text(r, text.ptr ? text : r->answer->body);
    wf_error_prefix(r->err, "the reply to %s ", bound->tool->name);
    wf_error_hint(r->err, "to keep its bytes as a file, give the request a `save_as`");
    return NULL;
}

static const struct wf_value *read_output(const struct reading *r) {
    const struct wf_bound_call *bound = r->dispatch->bound;
    const struct wf_http_spec *spec = bound->tool->http;
    struct wf_arena *arena = bound->caller->arena;
    const struct wf_value *body = read_body(r);
    if (!body || (!spec->output && !spec->pages))
        return body;
    const struct wf_response_env env = {
        {.bound = bound},
        WF_OBJECT_OF(arena, {"status", wf_int(arena, r->answer->status)},
                     {"headers", r->answer->headers}, {"body", body})};
    const struct wf_env references = wf_response_references(&env);
    const struct wf_value *output =
        spec->pages ? wf_http_read_page(&env, r->request->url, r->err)
                    : wf_template_eval(arena, spec->output, &references, r->err);
    const struct wf_noticer noticer = wf_caller_noticer(bound->caller);
    wf_notice_response(&noticer, bound->tool, env.response,
                       spec->pages ? wf_get(output, "items") : output);
    if (output || wf_memory_refused(r->err))
        return output;
    r->err->kind = WF_ERR_OUTPUT;
    wf_error_prefix(r->err, "the reply to %s does not fit its `%s`: ", bound->tool->name,
                    spec->pages ? "paginate" : "output");
    if (!r->err->hint[0])
        wf_error_hint(r->err, "the server sent HTTP %d: %s", r->answer->status,
                      wf_json_brief(arena, wf_mask_value(bound->caller, WF_HIDE_IN_ACCOUNTS, body),
                                    QUOTED_JSON_BYTES));
    return NULL;
}

static void read_failure(const struct reading *r, struct wf_reply *reply) {
    const struct wf_bound_call *bound = r->dispatch->bound;
    struct wf_arena *arena = bound->caller->arena;
    const int status = r->answer->status;
    /* Old servers answer 302 to a form that they have taken. */
    reply->answer = status >= 500 || status == 302 ? WF_ANSWER_NONE : WF_ANSWER_FAILURE;
    reply->is_busy = status == 429 || (status == 503 && bound->tool->idempotent);
    reply->retry_after_ms = r->answer->retry_after_ms;
    const struct wf_str text = wf_media_decode(arena, r->answer->body, r->type, r->err);
    const char *body =
        wf_trimmed(arena, wf_mask_text(bound->caller, text.ptr ? text : r->answer->body));
    wf_error_set(r->err, WF_ERR_HTTP, "%s got HTTP %d%s%s", bound->tool->name, status,
                 body[0] ? ": " : "", wf_text_clip(arena, body, QUOTED_BODY_BYTES));
    r->err->status = status;
    if (status == 401 || status == 403)
        wf_error_hint(r->err, "check the credentials that the tool sends");
    else if (r->answer->redirect)
        wf_error_hint(r->err, "only GET follows redirects, at most %d; give the final URL",
                      WF_MOST_REDIRECTS);
}

/* Where the server itself pointed to a page, no status can mean that the pages have run out. */
static bool is_success(const struct wf_bound_call *bound, int status) {
    const struct wf_http_spec *spec = bound->tool->http;
    if (spec->pages && bound->call->cursor && !spec->pages->counts_pages)
        return status / 100 == 2;
    return status == 303 || wf_http_accepts(spec, status);
}

void wf_http_read(const struct wf_dispatch *dispatch, const struct wf_http_request *request,
                  const struct wf_http_reply *answer, struct wf_reply *reply) {
    const struct reading reading = {dispatch, request, answer,
                                    wf_get_text(answer->headers, "content-type"), &reply->err};
    if (!is_success(dispatch->bound, answer->status)) {
        read_failure(&reading, reply);
        return;
    }
    reply->output = read_output(&reading);
    reply->answer = reply->output ? WF_ANSWER_SUCCESS
                    : wf_memory_refused(&reply->err) && dispatch->bound->tool->idempotent
                        ? WF_ANSWER_FAILURE
                        : WF_ANSWER_UNREADABLE;
}
