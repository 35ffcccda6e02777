#include "trace/spans.h"

#include "base/clock.h"
#include "base/setting.h"
#include "base/version.h"
#include "io/pool.h"

#include <stdlib.h>
#include <strings.h>

enum {
    BATCH_BYTES = 256 * 1024,
    MAX_WAITING_BYTES = 3 * 1024 * 1024,
    ROOT_RESERVE_BYTES = 512 * 1024, /* a trace that has lost its root is hard to find */
    MAX_REPLY_BYTES = 64 * 1024,
    BATCH_DELAY_MS = 1000,
    RETRY_DELAY_MS = 1000,
    REQUEST_TIMEOUT_MS = 10000,
    CLOSING_TIMEOUT_MS = 500,
};

struct batch {
    struct wf_arena arena;
    ProtobufCBinaryData *spans; /* packed */
    size_t count, bytes;
};

struct wf_exporter {
    struct wf_arena arena;
    struct wf_http *http;
    const char *url;
    const struct wf_value *headers;
    Otlp__Resource resource;
    int64_t timeout_ms; /* 0 unless the user set one */
    struct wf_cancel *closing, *give_up;

    pthread_mutex_t mutex; /* of all below */
    pthread_cond_t changed;
    pthread_t thread;
    bool misconfigured, started, finished;
    struct batch waiting;
    size_t lost;
    struct wf_error why_lost;
};

Otlp__Attribute **wf_otlp_attributes(struct wf_arena *arena, const struct wf_value *object,
                                     size_t *count) {
    Otlp__Attribute **attributes = NULL;
    *count = 0;
    for (size_t i = 0; i < object->count; i++) {
        const struct wf_value *given = object->members[i].value;
        Otlp__Value value = OTLP__VALUE__INIT;
        if (given->type == WF_STRING) {
            value.kind_case = OTLP__VALUE__KIND_TEXT;
            value.text = (ProtobufCBinaryData){given->string.len, (uint8_t *)given->string.ptr};
        } else if (given->type == WF_BOOL) {
            value.kind_case = OTLP__VALUE__KIND_BOOLEAN;
            value.boolean = given->boolean;
        } else if (given->type == WF_INT) {
            value.kind_case = OTLP__VALUE__KIND_INTEGER;
            value.integer = given->integer;
        } else {
            continue;
        }
        Otlp__Attribute *attribute = WF_NEW(arena, Otlp__Attribute);
        otlp__attribute__init(attribute);
        attribute->key = (char *)object->members[i].key.ptr;
        attribute->value = memcpy(WF_NEW(arena, Otlp__Value), &value, sizeof value);
        WF_APPEND(arena, attributes, *count, attribute);
    }
    return attributes;
}

static ProtobufCBinaryData pack(struct wf_arena *arena, const ProtobufCMessage *message) {
    uint8_t *bytes = wf_arena_reserve(arena, protobuf_c_message_get_packed_size(message));
    return (ProtobufCBinaryData){protobuf_c_message_pack(message, bytes), bytes};
}

static bool variable_is(const char *name, const char *value) {
    return wf_setting(name, NULL) && strcasecmp(wf_setting(name, NULL), value) == 0;
}

/* The variable for traces wins over the one for every signal. */
static const char *setting(struct wf_arena *arena, const char *name) {
    const char *own = wf_setting(wf_format(arena, "OTEL_EXPORTER_OTLP_TRACES_%s", name), NULL);
    return own ? own : wf_setting(wf_format(arena, "OTEL_EXPORTER_OTLP_%s", name), NULL);
}

/* "a=1,b=two%20words". The message quotes none of it, for it may hold a key. */
static bool read_pairs(struct wf_object_builder *pairs, const char *name, const char *text,
                       struct wf_error *err) {
    while (text && *text) {
        const char *end = strchrnul(text, ',');
        const struct wf_str pair = wf_str_trim((struct wf_str){text, (size_t)(end - text)});
        text = end + (*end == ',');
        if (!pair.len)
            continue;
        const char *equals = memchr(pair.ptr, '=', pair.len);
        if (!equals || equals == pair.ptr)
            return WF_FAIL(err, WF_ERR_INPUT, "%s must be written as name=value,name=value", name);
        const size_t at = (size_t)(equals - pair.ptr);
        const struct wf_str value = wf_str_trim((struct wf_str){equals + 1, pair.len - at - 1});
        const char *key =
            wf_percent_decode(pairs->arena, wf_str_trim((struct wf_str){pair.ptr, at}));
        if (strpbrk(key, " :"))
            return WF_FAIL(err, WF_ERR_INPUT, "%s must be written as name=value,name=value", name);
        wf_object_put(pairs, key, wf_string(pairs->arena, wf_percent_decode(pairs->arena, value)));
    }
    return true;
}

static const char *collector_url(struct wf_arena *arena) {
    const char *whole = wf_setting("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", NULL);
    const char *base = wf_setting("OTEL_EXPORTER_OTLP_ENDPOINT", NULL);
    if (whole || !base)
        return whole;
    return wf_format(arena, "%s%sv1/traces", base, wf_ends_with(base, "/") ? "" : "/");
}

static bool configure(struct wf_exporter *exporter, struct wf_error *err) {
    struct wf_arena *arena = &exporter->arena;
    exporter->url = collector_url(arena);
    if (wf_text_equal(setting(arena, "PROTOCOL"), "grpc"))
        return WF_FAIL(err, WF_ERR_INPUT,
                       "wfrun has no gRPC; set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf, and name "
                       "the collector's HTTP port, usually 4318");
    const char *timeout = setting(arena, "TIMEOUT");
    if (timeout && (!wf_parse_duration(wf_format(arena, "%sms", timeout), &exporter->timeout_ms) ||
                    timeout[strspn(timeout, "0123456789")]))
        return WF_FAIL(err, WF_ERR_INPUT, "OTEL_EXPORTER_OTLP_TIMEOUT must be in milliseconds");

    struct wf_object_builder headers = {.arena = arena}, resource = {.arena = arena};
    wf_object_put(&resource, "service.name", wf_string(arena, "wfrun"));
    wf_object_put(&resource, "service.version", wf_string(arena, WF_VERSION));
    if (!read_pairs(&headers, "OTEL_EXPORTER_OTLP_HEADERS", setting(arena, "HEADERS"), err) ||
        !read_pairs(&resource, "OTEL_RESOURCE_ATTRIBUTES",
                    wf_setting("OTEL_RESOURCE_ATTRIBUTES", NULL), err))
        return false;
    wf_object_put(&headers, "Content-Type", wf_string(arena, "application/x-protobuf"));
    wf_object_put(&resource, "service.name",
                  wf_string(arena, wf_setting("OTEL_SERVICE_NAME", NULL)));
    exporter->headers = wf_object_done(&headers);
    otlp__resource__init(&exporter->resource);
    exporter->resource.attributes =
        wf_otlp_attributes(arena, wf_object_done(&resource), &exporter->resource.n_attributes);
    exporter->closing = wf_cancel_new();
    exporter->give_up = wf_cancel_new();
    return (exporter->closing && exporter->give_up) ||
           WF_FAIL(err, WF_ERR_LIMIT, "too many files are open");
}

struct wf_exporter *wf_exporter_new(struct wf_http *http) {
    if ((!wf_setting("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", NULL) &&
         !wf_setting("OTEL_EXPORTER_OTLP_ENDPOINT", NULL)) ||
        variable_is("OTEL_SDK_DISABLED", "true") || variable_is("OTEL_TRACES_EXPORTER", "none"))
        return NULL;
    struct wf_exporter *exporter = wf_calloc(1, sizeof *exporter);
    exporter->http = http;
    pthread_mutex_init(&exporter->mutex, NULL);
    pthread_cond_init(&exporter->changed, NULL);
    exporter->misconfigured = !configure(exporter, &exporter->why_lost);
    return exporter;
}

/* Of the spans that a collector's answer of success says it has not kept. */
static size_t count_rejected(struct wf_arena *arena, struct wf_str answer, struct wf_error *err) {
    Otlp__Response *response =
        otlp__response__unpack(NULL, answer.len, (const uint8_t *)answer.ptr);
    const Otlp__PartialSuccess *partial = response ? response->partial_success : NULL;
    const size_t count =
        partial && partial->rejected_spans > 0 ? (size_t)partial->rejected_spans : 0;
    if (count) {
        const struct wf_str why = {partial->message.len ? (const char *)partial->message.data : "",
                                   partial->message.len};
        wf_error_set(err, WF_ERR_HTTP, "the collector rejected them%s%s", why.len ? ": " : "",
                     wf_text_printable(arena, wf_text(wf_string_n(arena, why)), false));
    }
    if (response)
        otlp__response__free_unpacked(response, NULL);
    return count;
}

static bool post(const struct wf_exporter *exporter, struct wf_str body, bool *may_pass,
                 size_t *rejected, struct wf_error *err) {
    const struct wf_http_request request = {.method = "POST",
                                            .url = exporter->url,
                                            .headers = exporter->headers,
                                            .body = body,
                                            .max_bytes = MAX_REPLY_BYTES};
    const struct wf_wait wait =
        wf_wait_within((struct wf_wait){exporter->give_up, 0},
                       exporter->timeout_ms ? exporter->timeout_ms : REQUEST_TIMEOUT_MS);
    struct wf_arena scratch = {0};
    struct wf_http_reply reply;
    const bool answered = wf_http_call(exporter->http, &scratch, &request, wait, &reply, err);
    if (answered && reply.status / 100 == 2)
        *rejected = count_rejected(&scratch, reply.body, err);
    wf_arena_release(&scratch);
    *may_pass = answered ? reply.status == 429 || (reply.status >= 502 && reply.status <= 504)
                         : reply.end == WF_HTTP_NOT_SENT;
    if (answered && reply.status / 100 != 2)
        return WF_FAIL(err, WF_ERR_HTTP, "the collector answered HTTP %d", reply.status);
    if (!answered && err->kind == WF_ERR_CANCELLED)
        return WF_FAIL(err, WF_ERR_TIMEOUT,
                       "the collector had not answered when the command ended; "
                       "OTEL_EXPORTER_OTLP_TIMEOUT gives it longer");
    return answered;
}

/* Returns how many of its spans were lost, and if any, why. */
static size_t send_batch(struct wf_exporter *exporter, struct batch *batch, struct wf_error *err) {
    Otlp__Scope scope = {PROTOBUF_C_MESSAGE_INIT(&otlp__scope__descriptor), "wfrun", WF_VERSION};
    Otlp__ScopeSpans spans = {PROTOBUF_C_MESSAGE_INIT(&otlp__scope_spans__descriptor), &scope,
                              batch->count, batch->spans};
    Otlp__ResourceSpans all = {PROTOBUF_C_MESSAGE_INIT(&otlp__resource_spans__descriptor),
                               &exporter->resource, &spans};
    const Otlp__Request request = {PROTOBUF_C_MESSAGE_INIT(&otlp__request__descriptor), &all};
    const ProtobufCBinaryData packed = pack(&batch->arena, &request.base);
    const struct wf_str body = {(const char *)packed.data, packed.len};
    bool may_pass;
    size_t rejected = 0;
    const bool is_sent =
        post(exporter, body, &may_pass, &rejected, err) ||
        (may_pass && wf_sleep((struct wf_wait){exporter->closing, 0}, RETRY_DELAY_MS) &&
         post(exporter, body, &may_pass, &rejected, err));
    return is_sent && rejected < batch->count ? rejected : batch->count;
}

/* Empty only once it is closing. */
static struct batch take_batch(struct wf_exporter *exporter) {
    while (!exporter->waiting.count && !wf_cancel_raised(exporter->closing))
        pthread_cond_wait(&exporter->changed, &exporter->mutex);
    const int64_t due_ms = wf_monotonic_ms() + BATCH_DELAY_MS;
    while (exporter->waiting.bytes < BATCH_BYTES && !wf_cancel_raised(exporter->closing) &&
           wf_wait_until(&exporter->changed, &exporter->mutex, due_ms)) {
    }
    const struct batch batch = exporter->waiting;
    exporter->waiting = (struct batch){0};
    return batch;
}

static void *send_batches(void *argument) {
    struct wf_exporter *exporter = argument;
    pthread_mutex_lock(&exporter->mutex);
    for (struct batch batch = take_batch(exporter); batch.count; batch = take_batch(exporter)) {
        pthread_mutex_unlock(&exporter->mutex);
        struct wf_error err;
        const size_t lost = send_batch(exporter, &batch, &err);
        wf_arena_release(&batch.arena);
        pthread_mutex_lock(&exporter->mutex);
        if (lost && !exporter->why_lost.message[0])
            exporter->why_lost = err;
        exporter->lost += lost;
    }
    exporter->finished = true;
    pthread_cond_broadcast(&exporter->changed);
    pthread_mutex_unlock(&exporter->mutex);
    return NULL;
}

void wf_exporter_add(struct wf_exporter *exporter, const Otlp__Span *span) {
    pthread_mutex_lock(&exporter->mutex);
    struct batch *waiting = &exporter->waiting;
    if (!exporter->started && !exporter->misconfigured)
        exporter->started = wf_thread_start(&exporter->thread, send_batches, exporter);
    const size_t before = waiting->bytes;
    if (!exporter->started ||
        before >= (size_t)MAX_WAITING_BYTES + (span->parent.len ? 0 : ROOT_RESERVE_BYTES)) {
        exporter->lost++;
    } else {
        const ProtobufCBinaryData packed = pack(&waiting->arena, &span->base);
        WF_APPEND(&waiting->arena, waiting->spans, waiting->count, packed);
        waiting->bytes += packed.len;
        if (!before || (before < BATCH_BYTES && waiting->bytes >= BATCH_BYTES))
            pthread_cond_broadcast(&exporter->changed);
    }
    pthread_mutex_unlock(&exporter->mutex);
}

static void stop_sending(struct wf_exporter *exporter) {
    const int64_t until_ms =
        wf_monotonic_ms() + (exporter->timeout_ms ? exporter->timeout_ms : CLOSING_TIMEOUT_MS);
    pthread_mutex_lock(&exporter->mutex);
    wf_cancel_raise(exporter->closing);
    pthread_cond_broadcast(&exporter->changed);
    while (!exporter->finished && wf_wait_until(&exporter->changed, &exporter->mutex, until_ms)) {
    }
    pthread_mutex_unlock(&exporter->mutex);
    wf_cancel_raise(exporter->give_up);
    pthread_join(exporter->thread, NULL);
}

bool wf_exporter_close(struct wf_exporter *exporter, struct wf_error *err) {
    if (!exporter)
        return true;
    if (exporter->started)
        stop_sending(exporter);
    const size_t lost = exporter->lost;
    if (lost)
        wf_error_set(err, WF_ERR_HTTP, "tracing lost %zu span%s: %s", lost, lost == 1 ? "" : "s",
                     exporter->why_lost.message[0] ? exporter->why_lost.message
                                                   : "they came faster than they could be sent");
    wf_cancel_free(exporter->closing);
    wf_cancel_free(exporter->give_up);
    pthread_cond_destroy(&exporter->changed);
    pthread_mutex_destroy(&exporter->mutex);
    wf_arena_release(&exporter->arena);
    free(exporter);
    return !lost;
}
