#include "model/post.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/json.h"
#include "model/intake.h"

#include <stdlib.h>
#include <strings.h>

enum {
    MAX_REPLY_BYTES = 64 << 20,
    MAX_QUOTED_BYTES = 400,
    SHORTEST_MASKED_KEY = 4,
    FIRST_BACKOFF_MS = 500,
    LONGEST_BACKOFF_MS = 8000,
    LONGEST_WAIT_MS = 120000,
    UNREACHABLE_PATIENCE_MS = 1000, /* enough for a blip, and a wrong URL still fails fast */
    MOST_FAILED_STREAMS = 2,        /* one may have been an accident */
    PEEK_TIMEOUT_MS = 10000,
};

int64_t wf_token_count(const struct wf_value *usage, const char *key) {
    const double count = wf_number(wf_get(usage, key), 0);
    return count > 0 && count < INT32_MAX ? (int64_t)count : 0;
}

static const char *host_of(const struct wf_endpoint *to, struct wf_arena *arena) {
    struct wf_url url;
    struct wf_error unused;
    return wf_url_parse(to->http, arena, to->model->base_url, &url, &unused)
               ? wf_url_authority(arena, &url)
               : "its server";
}

static size_t length_at(const char *text, const char *secret) {
    const size_t length = secret ? strlen(secret) : 0;
    return length >= SHORTEST_MASKED_KEY && wf_starts_with(text, secret) ? length : 0;
}

static size_t secret_length_at(const struct wf_model *model, const char *text) {
    size_t length = length_at(text, model->api_key);
    for (size_t i = 0; !length && i < wf_count(model->header_secrets); i++)
        length = length_at(text, wf_text(model->header_secrets->items[i]));
    return length;
}

/* A server's words on one line, without the keys, which some servers echo. */
static const char *quote(const struct wf_endpoint *to, struct wf_arena *arena, const char *text) {
    struct wf_buf shown = {0};
    while (*text && shown.length <= MAX_QUOTED_BYTES) {
        const size_t spaces = strspn(text, " \t\r\n");
        const size_t key_length = secret_length_at(to->model, text);
        if (key_length) {
            wf_buf_puts(&shown, "***");
            text += key_length;
        } else if (spaces) {
            text += spaces;
            wf_buf_puts(&shown, *text && shown.length ? " " : "");
        } else {
            wf_buf_putc(&shown, *text++);
        }
    }
    text = wf_utf8_repair(arena, wf_str_of(wf_buf_finish(&shown, arena))).ptr;
    return wf_text_printable(arena, wf_text_clip(arena, text, MAX_QUOTED_BYTES), false);
}

static void hint_at_url(const struct wf_endpoint *to, const char *advice, struct wf_error *err) {
    wf_error_hint(err, "%s %s (or the model's `base_url`)", advice, to->model->provider->url_env);
}

static void misunderstood(const struct wf_endpoint *to, struct wf_arena *arena, const char *text,
                          struct wf_error *err) {
    wf_error_set(err, WF_ERR_MODEL, "%s: the answer of %s is not in the format of the %s API: %s",
                 to->model->id, host_of(to, arena), to->model->provider->name,
                 *text ? quote(to, arena, text) : "it is empty");
    hint_at_url(to, "check", err);
}

bool wf_endpoint_misunderstood(const struct wf_endpoint *to, struct wf_arena *arena,
                               const struct wf_value *reply, struct wf_error *err) {
    misunderstood(to, arena, wf_json(arena, reply), err);
    return false;
}

/* Some servers report a failure with status 200, or inside a list. */
static const struct wf_value *find_error(const struct wf_value *body) {
    if (wf_is(body, WF_LIST))
        body = wf_at(body, 0);
    const struct wf_value *choice = wf_at(wf_get(body, "choices"), 0);
    const struct wf_value *error = wf_get(body, "error");
    if (!wf_count(error) && !wf_text(error))
        error = wf_get(choice, "error");
    if (wf_count(error) || wf_text(error))
        return error;
    return wf_text_equal(wf_get_text(choice, "finish_reason"), "error") ? choice : NULL;
}

static const char *error_words(struct wf_arena *arena, const struct wf_value *error,
                               const char *raw) {
    const char *words = wf_text(error) ? wf_text(error) : wf_get_text(error, "message");
    const char *upstream = wf_get_text(wf_get(error, "metadata"), "raw");
    if (words && upstream)
        return wf_format(arena, "%s: %s", words, upstream);
    return words ? words : wf_get_text(error, "detail") ? wf_get_text(error, "detail") : raw;
}

static void hint_at_status(const struct wf_endpoint *to, int status, struct wf_error *err) {
    const struct wf_model *model = to->model;
    const struct wf_provider *provider = model->provider;
    if ((status == 401 || status == 403) && !model->api_key_env) {
        wf_error_hint(
            err,
            "no key was sent, since %s goes only to the address in %s: name a variable with this "
            "server's key in `api_key_env` (for embeddings, set WFRUN_EMBEDDING_API_KEY)",
            provider->key_env, provider->url_env);
    } else if (status == 401 || status == 403) {
        wf_error_hint(err, model->api_key ? "check the key in %s" : "it wants a key: set %s",
                      model->api_key_env);
    } else if (status == 404 && provider->hint_at_unknown_model) {
        provider->hint_at_unknown_model(model, err);
    } else if (status == 404 || status == 405) {
        wf_error_hint(err, "check the model's name, and %s (or `base_url`)%s", provider->url_env,
                      provider->url_advice ? provider->url_advice : "");
    } else if (status >= 300 && status < 400) {
        hint_at_url(to, "redirects are not followed; put the final address in", err);
    } else if (status == 429) {
        wf_error_hint(err, "resume later, lower --jobs, or raise the model's `max_retries`");
    } else if (status >= 500 && status != 501) {
        wf_error_hint(err, "the fault is the server's; resume once it is well again");
    } else {
        wf_error_hint(err, "check the settings of this model; docs/models.md lists them");
    }
}

/* Gemini and xAI refuse a key with 400, as OpenAI's Responses API does an unknown model. */
static int status_to_explain(int status, const char *text) {
    if (status == 400 && WF_MENTIONS(text, "incorrect api key", "valid api key", "api_key_invalid"))
        return 401;
    return status == 400 && WF_MENTIONS(text, "model_not_found") ? 404 : status;
}

/* Of an error that came after a 200. */
static int status_meant(const struct wf_value *error) {
    const int64_t number = wf_get_int(error, "code", 0);
    const char *code = wf_get_text(error, "code"), *type = wf_get_text(error, "type");
    if (number >= 400 && number < 600)
        return (int)number;
    if (WF_MENTIONS(code, "rate_limit") || WF_MENTIONS(type, "rate_limit"))
        return 429;
    return WF_MENTIONS(code, "invalid_") || WF_MENTIONS(type, "invalid_request") ? 400 : 502;
}

/* Whether the same request may succeed later. */
static bool explain_refusal(const struct wf_endpoint *to, struct wf_arena *arena,
                            const struct wf_http_reply *reply, const struct wf_value *error,
                            struct wf_objection *objection, struct wf_error *err) {
    const int status = reply->status < 300 ? status_meant(error) : reply->status;
    /* The model's own words must not be taken for the server's. */
    const char *written = wf_get_text(error, "failed_generation");
    error = written ? wf_with(arena, error, "failed_generation", NULL) : error;
    const char *text = error ? wf_json(arena, error) : reply->body.ptr;
    const char *words = quote(to, arena, error_words(arena, error, reply->body.ptr));
    const int explained = status_to_explain(status, text);
    const bool is_auth = explained == 401 || explained == 403;
    wf_error_set(err, WF_ERR_MODEL, "%s: %s %s (HTTP %d)%s%s", to->model->id, host_of(to, arena),
                 is_auth ? "refused access" : "answered with an error", status, *words ? ": " : "",
                 words);
    hint_at_status(to, explained, err);
    if (is_auth)
        return false;
    const struct wf_objection found = wf_objection_in(status, text);
    if (found.unreadable || written) {
        *objection = (struct wf_objection){.to_format = found.to_format,
                                           .unreadable = written ? quote(to, arena, written) : ""};
        return false;
    }
    if (wf_tells_of_overflow(status, text)) {
        err->kind = WF_ERR_CONTEXT;
        wf_error_hint(err, "the prompt is too long: pass less (a summary, not the data), and set "
                           "`context_tokens` to what the server allows");
        return false;
    }
    if (wf_tells_of_no_money(status, text)) {
        wf_error_hint(err, "the account of %s has no credit left",
                      to->model->api_key_env ? to->model->api_key_env : to->model->id);
        return false;
    }
    if (explained == 400 || explained == 422)
        err->status = status;
    *objection = found;
    if (objection->to_format || objection->to_tools || (objection->to_media && to->sends_files))
        return false;
    const char *advice = wf_get_text(reply->headers, "x-should-retry");
    return advice ? wf_text_equal(advice, "true")
                  : status == 408 || status == 409 || status == 429 ||
                        (status >= 500 && status != 501);
}

static bool explain_silence(const struct wf_endpoint *to, struct wf_arena *arena,
                            const struct wf_http_reply *reply, struct wf_error *err) {
    const bool was_stopped = err->kind == WF_ERR_TIMEOUT || err->kind == WF_ERR_CANCELLED;
    wf_error_prefix(err, "%s: ", to->model->id);
    if (err->kind == WF_ERR_TIMEOUT && !wf_wait_expired(to->wait))
        wf_error_hint(err, "raise the model's `timeout`, now %s",
                      wf_format_duration(arena, to->model->timeout_ms));
    if (was_stopped)
        return false;
    err->kind = WF_ERR_MODEL;
    if (!err->hint[0])
        hint_at_url(to, "check that the server is running, and the address in", err);
    return reply->end != WF_HTTP_OVERFLOWED;
}

/* Mappings merge at every level, and a null removes its key. */
static const struct wf_value *overlay(struct wf_arena *arena, const struct wf_value *body,
                                      const struct wf_value *extra) {
    if (!wf_is(body, WF_OBJECT) || !wf_is(extra, WF_OBJECT))
        return wf_is_nothing(extra) ? NULL : extra;
    for (size_t i = 0; i < extra->count; i++) {
        const char *key = extra->members[i].key.ptr;
        body =
            wf_with(arena, body, key, overlay(arena, wf_get(body, key), extra->members[i].value));
    }
    return body;
}

/* The model's own headers replace ours of the same name. */
static const struct wf_value *headers_for(struct wf_arena *arena, const struct wf_model *model) {
    struct wf_object_builder headers = {.arena = arena};
    wf_object_put(&headers, "Content-Type", wf_string(arena, "application/json"));
    model->provider->add_headers(&headers, model->api_key);
    const size_t ours = headers.count;
    for (size_t i = 0; i < wf_count(model->headers); i++) {
        const char *name = model->headers->members[i].key.ptr;
        for (size_t h = 0; h < ours; h++)
            if (strcasecmp(name, headers.members[h].key.ptr) == 0)
                name = headers.members[h].key.ptr;
        wf_object_put(&headers, name, model->headers->members[i].value);
    }
    return wf_object_done(&headers);
}

static struct wf_http_request request_for(struct wf_arena *arena, const struct wf_model *model,
                                          const char *base, const char *path) {
    const int query = (int)strcspn(base, "?");
    return (struct wf_http_request){
        .method = "GET",
        .url = wf_format(arena, "%.*s%s%s", query, base, path, base + query),
        .headers = headers_for(arena, model),
        .max_bytes = MAX_REPLY_BYTES};
}

/* Up to a quarter less, so that calls that failed together do not return together. */
static int64_t backoff_ms(struct wf_arena *arena, int64_t retries) {
    const int64_t full = retries < 4 ? FIRST_BACKOFF_MS << retries : LONGEST_BACKOFF_MS;
    return full - full * strtol(wf_random_hex(arena, 2), NULL, 16) / 1024;
}

/* False, leaving the last failure in `err`, when another try would come too late. */
static bool pause_for(const struct wf_endpoint *to, struct wf_arena *arena, int64_t pause_ms,
                      struct wf_error *err) {
    const int left_ms = wf_wait_left_ms(to->wait);
    if (pause_ms > LONGEST_WAIT_MS)
        wf_error_hint(err, "it asks for a pause of %s; resume after that",
                      wf_format_duration(arena, pause_ms));
    if (pause_ms > LONGEST_WAIT_MS || (left_ms >= 0 && pause_ms >= left_ms))
        return false;
    if (to->listener && to->listener->retrying)
        to->listener->retrying(to->listener->context, err->message, pause_ms);
    wf_sleep(to->wait, pause_ms);
    return wf_wait_open(to->wait, err);
}

/* A request, and how its last try went. */
struct post {
    const struct wf_endpoint *to;
    struct wf_arena *arena;
    const char *path;
    const struct wf_value *body;
    bool is_question, streams, asks_for_usage;
    struct wf_str written; /* all of those, as they are sent; `ptr` is NULL after a change */
    struct wf_http_reply reply;
    struct wf_objection objection;
    bool may_pass;
    bool lacks_streams, lacks_usage; /* as it seems; an answer without them is the proof */
};

static struct wf_str write_body(const struct post *post) {
    struct wf_arena *arena = post->arena;
    const struct wf_value *body = post->body, *extra = post->to->model->extra_body;
    if (post->streams)
        body = wf_with(arena, body, "stream", wf_bool(true));
    if (post->streams && post->asks_for_usage)
        body = wf_with(arena, body, "stream_options",
                       WF_OBJECT_OF(arena, {"include_usage", wf_bool(true)}));
    return wf_str_of(wf_json(arena, extra ? overlay(arena, body, extra) : body));
}

/* A server that has streamed a reply can, whatever it made of this request. */
static void stop_streaming(struct post *post, bool is_general) {
    post->lacks_streams = is_general && !atomic_load(&post->to->model->quirks->has_streamed);
    post->streams = false;
    post->written.ptr = NULL;
}

/* Whether it is worth sending at once in a plainer form. */
static bool concede(struct post *post) {
    const struct wf_objection objection = post->objection;
    if (post->streams && post->asks_for_usage && objection.to_stream_options) {
        post->lacks_usage = true;
        post->asks_for_usage = false;
        post->written.ptr = NULL;
    } else if (post->streams && objection.to_stream) {
        stop_streaming(post, !objection.to_format && !objection.to_these_tools);
    }
    return !post->written.ptr;
}

static void explain_broken_stream(struct post *post, const struct wf_intake *intake,
                                  struct wf_error *err) {
    const struct wf_endpoint *to = post->to;
    wf_error_set(err, WF_ERR_MODEL, "%s: the stream of %s %s", to->model->id,
                 host_of(to, post->arena), intake->fault);
    wf_error_hint(err, "resume to ask again; if a proxy cuts streams, give the model "
                       "`extra_body: {stream: false}`");
    post->may_pass = !intake->is_too_large;
    if (intake->is_garbled)
        stop_streaming(post, true);
}

static const struct wf_value *read_answer(struct post *post, struct wf_intake *intake,
                                          struct wf_error *err) {
    struct wf_http_reply *reply = &post->reply;
    const struct wf_value *json = post->is_question
                                      ? wf_intake_finish(intake, &reply->body)
                                      : wf_json_parse_message(post->arena, reply->body, err);
    const struct wf_value *error = find_error(json);
    if (reply->status >= 300 || error) {
        if (json && !reply->body.len)
            reply->body = wf_str_of(wf_json(post->arena, json));
        post->may_pass = explain_refusal(post->to, post->arena, reply, error ? error : json,
                                         &post->objection, err);
        if (reply->retry_after_ms < 0)
            reply->retry_after_ms = wf_pause_asked_ms(reply->body.ptr);
        return NULL;
    }
    if (intake->fault)
        explain_broken_stream(post, intake, err);
    else if (!json)
        misunderstood(post->to, post->arena, reply->body.ptr, err);
    if (json && intake->events) {
        atomic_store(&post->to->model->quirks->has_streamed, true);
        atomic_store(&post->to->model->quirks->habits->failed_streams, 0);
    }
    return json;
}

static const struct wf_value *try_once(struct post *post, struct wf_error *err) {
    const struct wf_endpoint *to = post->to;
    const struct wf_model *model = to->model;
    struct wf_intake intake;
    wf_intake_begin(&intake, post->arena, model->protocol, to->preview, MAX_REPLY_BYTES);
    post->written = post->written.ptr ? post->written : write_body(post);
    post->objection = (struct wf_objection){0};
    post->may_pass = false;
    struct wf_http_request request = request_for(post->arena, model, model->base_url, post->path);
    request.method = "POST";
    request.body = post->written;
    request.on_events = post->is_question ? wf_intake_take : NULL;
    request.context = &intake;
    request.events_type = model->protocol->lines_type;
    request.drains_events = true;
    const struct wf_value *json = NULL;
    if (wf_http_call(to->http, post->arena, &request, wf_wait_within(to->wait, model->timeout_ms),
                     &post->reply, err)) {
        json = read_answer(post, &intake, err);
    } else {
        if (err->kind == WF_ERR_TIMEOUT && intake.events)
            wf_error_set(err, WF_ERR_TIMEOUT, "the stream of %s did not end in time",
                         host_of(to, post->arena));
        post->may_pass = explain_silence(to, post->arena, &post->reply, err);
    }
    wf_intake_free(&intake);
    if (!json)
        wf_preview_withdraw(to->preview);
    return json;
}

static const struct wf_value *persist(struct post *post, struct wf_objection *objection,
                                      struct wf_error *err) {
    const int64_t started_ms = wf_monotonic_ms();
    bool was_reached = false;
    for (int64_t retries = 0;;) {
        const struct wf_value *json = try_once(post, err);
        *objection = post->objection;
        was_reached |= post->reply.end != WF_HTTP_NOT_SENT;
        if (json)
            return json;
        if (post->written.ptr && concede(post))
            continue;
        const int64_t asked_ms = post->reply.retry_after_ms;
        const int64_t pause_ms = asked_ms >= 0 ? asked_ms : backoff_ms(post->arena, retries);
        if (!was_reached && wf_monotonic_ms() + pause_ms - started_ms > UNREACHABLE_PATIENCE_MS)
            return NULL;
        if (!post->may_pass || retries++ >= post->to->model->max_retries ||
            !pause_for(post->to, post->arena, pause_ms, err))
            return NULL;
    }
}

const struct wf_value *wf_endpoint_post(const struct wf_endpoint *to, struct wf_arena *arena,
                                        const char *path, const struct wf_value *body,
                                        struct wf_objection *objection, struct wf_error *err) {
    return persist(&(struct post){.to = to, .arena = arena, .path = path, .body = body}, objection,
                   err);
}

static bool may_stream(const struct wf_model *model) {
    return !atomic_load(&model->quirks->refuses_streams) &&
           atomic_load(&model->quirks->habits->failed_streams) < MOST_FAILED_STREAMS &&
           (!wf_get(model->extra_body, "stream") ||
            wf_get_bool(model->extra_body, "stream", false));
}

const struct wf_value *wf_endpoint_ask(const struct wf_endpoint *to, struct wf_arena *arena,
                                       const struct wf_value *body, struct wf_objection *objection,
                                       struct wf_error *err) {
    const struct wf_model *model = to->model;
    struct post post = {.to = to,
                        .arena = arena,
                        .path = model->protocol->path,
                        .body = body,
                        .is_question = true,
                        .streams = may_stream(model),
                        .asks_for_usage = model->protocol->has_done_mark &&
                                          !atomic_load(&model->quirks->refuses_stream_options)};
    const struct wf_value *json = persist(&post, objection, err);
    if (json && post.lacks_streams && !atomic_exchange(&model->quirks->refuses_streams, true))
        atomic_fetch_add(&model->quirks->habits->failed_streams, 1);
    if (json && post.lacks_usage)
        atomic_store(&model->quirks->refuses_stream_options, true);
    return json;
}

const struct wf_value *wf_endpoint_peek(const struct wf_endpoint *to, struct wf_arena *arena,
                                        const char *path, const struct wf_value *body) {
    struct wf_http_request request =
        request_for(arena, to->model, wf_url_without(arena, to->model->base_url, "/v1"), path);
    if (body) {
        request.method = "POST";
        request.body = wf_str_of(wf_json(arena, body));
    }
    struct wf_http_reply reply;
    struct wf_error unused;
    const bool answered = wf_http_call(to->http, arena, &request,
                                       wf_wait_within(to->wait, PEEK_TIMEOUT_MS), &reply, &unused);
    return answered && reply.status == 200 ? wf_json_parse(arena, reply.body, &unused) : NULL;
}
