#include "io/http.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/setting.h"
#include "base/version.h"
#include "io/http_files.h"
#include "io/http_loop.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_HEADER_BYTES = 256 * 1024, DRAIN_MS = 50 };

struct exchange {
    const struct wf_curl *curl;
    const struct wf_http_request *request;
    struct wf_url url;
    CURL *easy;
    struct curl_slist *header_lines;
    struct wf_buf headers, body;
    struct wf_http_files files;
    bool overflowed, had_enough;
    struct wf_transfer_end end;
    char detail[CURL_ERROR_SIZE];
};

#define SET(exchange, option, value)                                                               \
    (exchange)->curl->easy_setopt((exchange)->easy, CURLOPT_##option, value)

static bool is_event_stream(const struct exchange *exchange) {
    char *type = NULL;
    exchange->curl->easy_getinfo(exchange->easy, CURLINFO_CONTENT_TYPE, &type);
    const char *other = exchange->request->events_type;
    return type && (strcasestr(type, "text/event-stream") || (other && strcasestr(type, other)));
}

static bool take_events(struct exchange *exchange, struct wf_str bytes) {
    const struct wf_http_request *request = exchange->request;
    if (exchange->had_enough || request->on_events(request->context, bytes))
        return true;
    exchange->had_enough = true;
    wf_http_hurry(exchange->curl, exchange->easy, DRAIN_MS);
    return request->drains_events;
}

static bool is_for_download(const struct exchange *exchange) {
    const struct wf_http_download *download = exchange->request->download;
    char *type = NULL;
    long status = 0;
    exchange->curl->easy_getinfo(exchange->easy, CURLINFO_CONTENT_TYPE, &type);
    exchange->curl->easy_getinfo(exchange->easy, CURLINFO_RESPONSE_CODE, &status);
    return status / 100 == 2 && (!download->wants || download->wants(type));
}

static bool save_body(struct exchange *exchange, struct wf_str bytes) {
    const struct wf_http_download *download = exchange->request->download;
    struct wf_http_files *files = &exchange->files;
    exchange->overflowed = (int64_t)bytes.len > download->max_bytes - files->saved_bytes;
    return (files->is_saving || wf_http_files_begin_saving(files, download->path)) &&
           !exchange->overflowed && wf_http_files_save(files, download->path, bytes);
}

static size_t take_body(char *bytes, size_t unit, size_t count, void *context) {
    struct exchange *exchange = context;
    const size_t length = unit * count;
    const struct wf_http_request *request = exchange->request;
    if (request->on_events && is_event_stream(exchange))
        return take_events(exchange, (struct wf_str){bytes, length}) ? length : 0;
    if (exchange->files.is_saving ||
        (request->download && length && !exchange->body.length && is_for_download(exchange)))
        return save_body(exchange, (struct wf_str){bytes, length}) ? length : 0;
    exchange->overflowed = length > request->max_bytes - exchange->body.length;
    if (exchange->overflowed)
        return 0;
    wf_buf_add(&exchange->body, bytes, length);
    return length;
}

static size_t take_header(char *bytes, size_t unit, size_t count, void *context) {
    struct exchange *exchange = context;
    const size_t length = unit * count;
    if (length > 5 && memcmp(bytes, "HTTP/", 5) == 0)
        wf_buf_truncate(&exchange->headers, 0); /* those were of a 1xx, or of a proxy */
    else
        wf_buf_add(&exchange->headers, bytes, length);
    return exchange->headers.length > MAX_HEADER_BYTES ? 0 : length;
}

static bool is_token(struct wf_str text) {
    for (size_t i = 0; i < text.len; i++) {
        const unsigned char byte = (unsigned char)text.ptr[i];
        if (!byte || !(isalnum(byte) || strchr("!#$%&'*+-.^_`|~", byte)))
            return false;
    }
    return text.len > 0;
}

static bool has_control(struct wf_str text) {
    for (size_t i = 0; i < text.len; i++)
        if ((unsigned char)text.ptr[i] < ' ' || text.ptr[i] == 0x7F)
            return true;
    return false;
}

static void add_line(struct exchange *exchange, const char *line) {
    exchange->header_lines = exchange->curl->slist_append(exchange->header_lines, line);
}

static bool set_headers(struct exchange *exchange, struct wf_arena *scratch, struct wf_error *err) {
    const struct wf_value *headers = exchange->request->headers;
    for (size_t i = 0; i < wf_count(headers); i++) {
        const struct wf_member *header = &headers->members[i];
        if (!is_token(header->key))
            return WF_FAIL(err, WF_ERR_HTTP, "'%s' cannot be the name of a header",
                           wf_text_printable(scratch, header->key.ptr, false));
        if (!wf_is(header->value, WF_STRING) || has_control(header->value->string))
            return WF_FAIL(err, WF_ERR_HTTP,
                           "the header '%s' must be text with no line break or control character",
                           header->key.ptr);
        /* To libcurl, "Name:" removes a header and "Name;" sends it empty. */
        const struct wf_str value = header->value->string;
        add_line(exchange, wf_str_trim(value).len
                               ? wf_format(scratch, "%s: %s", header->key.ptr, value.ptr)
                               : wf_format(scratch, "%s;", header->key.ptr));
    }
    add_line(exchange, "Expect:");
    if (!exchange->request->part_count)
        add_line(exchange, "Content-Type:"); /* unless it was given above; never "form data" */
    SET(exchange, HTTPHEADER, exchange->header_lines);
    return true;
}

static bool set_method(struct exchange *exchange, struct wf_error *err) {
    const struct wf_http_request *request = exchange->request;
    if (!is_token(wf_str_of(request->method)))
        return WF_FAIL(err, WF_ERR_HTTP, "the HTTP method must be one word, such as GET");
    if (!request->file && !request->part_count &&
        (request->body.ptr || WF_IS_ONE_OF(request->method, "POST", "PUT", "PATCH"))) {
        SET(exchange, POSTFIELDSIZE_LARGE, (curl_off_t)request->body.len);
        SET(exchange, POSTFIELDS, request->body.ptr ? request->body.ptr : "");
    }
    if (wf_text_equal(request->method, "HEAD"))
        SET(exchange, NOBODY, 1L);
    SET(exchange, CUSTOMREQUEST, request->method);
    return true;
}

static void set_certificates(struct exchange *exchange) {
    const char *bundle = wf_setting("CURL_CA_BUNDLE", wf_setting("SSL_CERT_FILE", NULL));
    if (bundle)
        SET(exchange, CAINFO, bundle);
    else
        exchange->curl->easy_getinfo(exchange->easy, CURLINFO_CAINFO, &bundle);
    /* With a folder of certificates too, libcurl parses the bundle anew for each connection. */
    if (bundle && *bundle)
        SET(exchange, CAPATH, NULL);
}

static void set_transport(struct exchange *exchange, struct wf_arena *scratch) {
    SET(exchange, URL, wf_url_tidy(scratch, exchange->request->url));
    SET(exchange, PROTOCOLS_STR, "http,https");
    SET(exchange, USERAGENT, "wfrun/" WF_VERSION);
    SET(exchange, ACCEPT_ENCODING, "");
    SET(exchange, NOSIGNAL, 1L);
    SET(exchange, QUICK_EXIT, 1L); /* so that cancelling does not wait for a name lookup */
    SET(exchange, TCP_KEEPALIVE, 1L);
    SET(exchange, LOW_SPEED_LIMIT, (long)(exchange->request->stall_ms > 0));
    SET(exchange, LOW_SPEED_TIME, (long)(exchange->request->stall_ms / 1000));
    SET(exchange, ERRORBUFFER, exchange->detail);
    SET(exchange, WRITEFUNCTION, take_body);
    SET(exchange, WRITEDATA, exchange);
    SET(exchange, HEADERFUNCTION, take_header);
    SET(exchange, HEADERDATA, exchange);
    if (wf_url_is_loopback(&exchange->url))
        SET(exchange, PROXY, "");
    if (wf_text_equal(exchange->url.scheme, "https")) {
        set_certificates(exchange);
        /* Calls that start together wait for one handshake, which may offer them all HTTP/2. */
        SET(exchange, PIPEWAIT, 1L);
    }
    /* When a reused connection closes without an answer, libcurl silently sends again. */
    if (exchange->request->not_repeatable) {
        SET(exchange, FRESH_CONNECT, 1L);
        SET(exchange, FORBID_REUSE, 1L);
    }
}

static void free_buf(void *buf) { wf_buf_free(buf); }

/* The values of a repeated header are joined with commas. */
static const struct wf_value *read_headers(struct wf_arena *arena, struct wf_arena *scratch,
                                           char *lines) {
    struct wf_map values = {.arena = scratch};
    const char **names = NULL;
    size_t count = 0;
    for (char *line; (line = strsep(&lines, "\n"));) {
        char *colon = strchr(line, ':');
        if (!colon || !is_token((struct wf_str){line, (size_t)(colon - line)}))
            continue;
        *colon = '\0';
        for (char *c = line; *c; c++)
            *c = (char)tolower((unsigned char)*c);
        struct wf_buf *joined = wf_map_get(&values, line);
        if (joined) {
            wf_buf_puts(joined, ", ");
        } else {
            joined = WF_NEW(scratch, struct wf_buf);
            wf_arena_defer(scratch, free_buf, joined);
            wf_map_put(&values, line, joined);
            WF_APPEND(scratch, names, count, line);
        }
        const struct wf_str value = wf_str_trim(wf_str_of(colon + 1));
        wf_buf_add(joined, value.ptr, value.len);
    }
    struct wf_object_builder headers = {.arena = arena};
    for (size_t i = 0; i < count; i++)
        wf_object_put(&headers, names[i],
                      wf_string(arena, wf_buf_text(wf_map_get(&values, names[i]))));
    return wf_object_done(&headers);
}

/* -1 unless `text` is a number, which is then taken in units of `unit_ms`. */
static int64_t read_delay(const char *text, double unit_ms) {
    if (!text || !isdigit((unsigned char)*text))
        return -1;
    char *end;
    const double milliseconds = strtod(text, &end) * unit_ms;
    return *end ? -1 : milliseconds < INT32_MAX ? (int64_t)milliseconds : INT32_MAX;
}

static int64_t read_retry_after(const struct wf_curl *curl, const struct wf_value *headers) {
    const char *after = wf_get_text(headers, "retry-after");
    int64_t delay = read_delay(wf_get_text(headers, "retry-after-ms"), 1);
    if (delay < 0)
        delay = read_delay(after, 1000);
    if (delay >= 0 || !after)
        return delay;
    const int64_t date = curl->getdate(after, NULL), now = wf_wall_ms();
    return date < 0 ? -1 : date * 1000 > now ? date * 1000 - now : 0;
}

static void read_reply(struct exchange *exchange, struct wf_arena *arena, struct wf_arena *scratch,
                       struct wf_http_reply *reply) {
    long status = 0;
    char *redirect = NULL;
    exchange->curl->easy_getinfo(exchange->easy, CURLINFO_RESPONSE_CODE, &status);
    exchange->curl->easy_getinfo(exchange->easy, CURLINFO_REDIRECT_URL, &redirect);
    reply->end = WF_HTTP_ANSWERED;
    reply->status = (int)status;
    reply->saved_bytes = exchange->files.saved_bytes;
    reply->redirect = wf_strdup(arena, redirect);
    reply->headers = read_headers(arena, scratch, exchange->headers.data);
    reply->retry_after_ms = read_retry_after(exchange->curl, reply->headers);
    reply->body = wf_buf_finish_str(&exchange->body, arena);
}

static void explain_unsent(const struct exchange *exchange, CURLcode code, const char *host,
                           const char *detail, struct wf_error *err) {
    long fault = 0;
    exchange->curl->easy_getinfo(exchange->easy, CURLINFO_OS_ERRNO, &fault);
    /* libcurl's words name the proxy where there is one, and then they are the better ones. */
    if (code == CURLE_COULDNT_CONNECT && fault && strcasestr(detail, exchange->url.host))
        detail = strerror((int)fault);
    else if (code == CURLE_COULDNT_RESOLVE_HOST)
        detail = "its name was not found";
    wf_error_set(err, WF_ERR_HTTP, "cannot connect to %s: %s", host, detail);
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
        wf_error_hint(err, "to trust a private authority, name its certificate in SSL_CERT_FILE");
    else if (code == CURLE_SSL_CONNECT_ERROR)
        wf_error_hint(err, "if the server does not use TLS, write http:// for https://");
}

static enum wf_http_end explain(const struct exchange *exchange, struct wf_arena *scratch,
                                struct wf_wait wait, struct wf_error *err) {
    const CURLcode code = exchange->end.code;
    const char *host = wf_url_authority(scratch, &exchange->url);
    const char *detail =
        exchange->detail[0] ? exchange->detail : exchange->curl->easy_strerror(code);
    if (exchange->end.met_private && !exchange->end.sent) {
        wf_error_set(err, WF_ERR_DENIED, "the name %s leads to a private address",
                     exchange->url.host);
        wf_error_hint(err, "if that is as it should be, add the name to WFRUN_PRIVATE_HOSTS");
        return WF_HTTP_NOT_SENT;
    }
    if (exchange->files.has_fault) {
        *err = exchange->files.fault;
        return WF_HTTP_LOST;
    }
    if (exchange->overflowed) {
        const struct wf_http_request *request = exchange->request;
        wf_error_set(err, WF_ERR_OUTPUT, "the reply of %s is larger than %s", host,
                     wf_format_size(scratch, exchange->files.is_saving
                                                 ? request->download->max_bytes
                                                 : (int64_t)request->max_bytes));
        return WF_HTTP_OVERFLOWED;
    }
    if (code == CURLE_ABORTED_BY_CALLBACK && wf_cancel_raised(wait.cancel))
        wf_error_set(err, WF_ERR_CANCELLED, "the request to %s was cancelled", host);
    else if (code == CURLE_ABORTED_BY_CALLBACK && exchange->headers.length)
        wf_error_set(err, WF_ERR_TIMEOUT, "%s began to answer, and had sent %lld bytes of the body",
                     host,
                     (long long)exchange->files.saved_bytes + (long long)exchange->body.length);
    else if (code == CURLE_ABORTED_BY_CALLBACK)
        wf_error_set(err, WF_ERR_TIMEOUT, "%s did not answer in time", host);
    else if (code == CURLE_OPERATION_TIMEDOUT && exchange->end.sent && exchange->request->stall_ms)
        wf_error_set(err, WF_ERR_TIMEOUT, "%s has stalled: nothing moved for %s", host,
                     wf_format_duration(scratch, exchange->request->stall_ms));
    else if (exchange->end.sent)
        wf_error_set(err, WF_ERR_HTTP, "no whole answer came from %s: %s", host, detail);
    else
        explain_unsent(exchange, code, host, detail, err);
    return exchange->end.sent ? WF_HTTP_LOST : WF_HTTP_NOT_SENT;
}

bool wf_http_call(struct wf_http *http, struct wf_arena *arena,
                  const struct wf_http_request *request, struct wf_wait wait,
                  struct wf_http_reply *reply, struct wf_error *err) {
    *reply = (struct wf_http_reply){.end = WF_HTTP_NOT_SENT,
                                    .headers = wf_empty_object(),
                                    .body = {"", 0},
                                    .retry_after_ms = -1};
    struct exchange exchange = {.request = request};
    struct wf_arena scratch = {0};
    if (!wf_wait_open(wait, err) || !wf_url_parse(http, &scratch, request->url, &exchange.url, err))
        goto out;
    exchange.curl = wf_http_curl(http, err);
    exchange.easy = exchange.curl->easy_init();
    exchange.files = (struct wf_http_files){exchange.curl, exchange.easy, .arena = &scratch};
    set_transport(&exchange, &scratch);
    const bool is_sound = set_method(&exchange, err) && set_headers(&exchange, &scratch, err) &&
                          wf_http_files_attach(&exchange.files, request, err);
    if (request->tune)
        request->tune(request->tune_context, exchange.curl, exchange.easy);
    if (is_sound &&
        wf_http_transfer(http, exchange.easy, request->public_only ? exchange.url.port : 0, wait,
                         &exchange.end, err)) {
        if (exchange.end.code == CURLE_OK || exchange.had_enough)
            read_reply(&exchange, arena, &scratch, reply);
        else
            reply->end = explain(&exchange, &scratch, wait, err);
    }
    exchange.curl->easy_cleanup(exchange.easy);
    exchange.curl->slist_free_all(exchange.header_lines);
    wf_http_files_close(&exchange.files);
    if (exchange.files.is_saving && reply->end != WF_HTTP_ANSWERED)
        unlink(request->download->path);
out:
    wf_buf_free(&exchange.headers);
    wf_buf_free(&exchange.body);
    wf_arena_release(&scratch);
    return reply->end == WF_HTTP_ANSWERED;
}
