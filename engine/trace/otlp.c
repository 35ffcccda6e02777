#include "trace/otlp.h"

#include "base/version.h"

#include <endian.h>

enum wire_type { VARINT = 0, FIXED64 = 1, COUNTED = 2 };

/* The field numbers of opentelemetry.proto.{common,resource,trace}.v1. */
enum { ANY_STRING = 1, ANY_BOOL = 2, ANY_INT = 3 };
enum { PAIR_KEY = 1, PAIR_VALUE = 2 };
enum { EVENT_TIME = 1, EVENT_NAME = 2, EVENT_ATTRIBUTES = 3 };
enum { STATUS_MESSAGE = 2, STATUS_CODE = 3 };
enum {
    SPAN_TRACE_ID = 1,
    SPAN_ID = 2,
    SPAN_PARENT = 4,
    SPAN_NAME = 5,
    SPAN_KIND = 6,
    SPAN_START = 7,
    SPAN_END = 8,
    SPAN_ATTRIBUTES = 9,
    SPAN_EVENTS = 11,
    SPAN_DROPPED_EVENTS = 12,
    SPAN_STATUS = 15,
};
enum { SCOPE_NAME = 1, SCOPE_VERSION = 2 };
enum { SCOPE_SPANS_SCOPE = 1, SCOPE_SPANS_SPANS = 2 };
enum { RESOURCE_ATTRIBUTES = 1 };
enum { RESOURCE_SPANS_RESOURCE = 1, RESOURCE_SPANS_SCOPE_SPANS = 2 };
enum { REQUEST_RESOURCE_SPANS = 1 };

enum { STATUS_CODE_ERROR = 2 };

static void put_varint(struct wf_buf *out, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        wf_buf_putc(out, (char)(number | 0x80));
    wf_buf_putc(out, (char)number);
}

static void put_tag(struct wf_buf *out, unsigned field, enum wire_type type) {
    put_varint(out, field << 3 | type);
}

static void put_number(struct wf_buf *out, unsigned field, uint64_t number) {
    put_tag(out, field, VARINT);
    put_varint(out, number);
}

static void put_time(struct wf_buf *out, unsigned field, int64_t nanoseconds) {
    const uint64_t little = htole64((uint64_t)nanoseconds);
    put_tag(out, field, FIXED64);
    wf_buf_add(out, &little, sizeof little);
}

static void put_bytes(struct wf_buf *out, unsigned field, const void *bytes, size_t length) {
    put_tag(out, field, COUNTED);
    put_varint(out, length);
    wf_buf_add(out, bytes, length);
}

static void put_text(struct wf_buf *out, unsigned field, const char *text) {
    put_bytes(out, field, text, strlen(text));
}

/* Frees `message`. */
static void put_message(struct wf_buf *out, unsigned field, struct wf_buf *message) {
    put_bytes(out, field, wf_buf_text(message), message->length);
    wf_buf_free(message);
}

static void put_attributes(struct wf_buf *out, unsigned field, const struct wf_value *attributes) {
    for (size_t i = 0; i < wf_count(attributes); i++) {
        const struct wf_value *value = attributes->members[i].value;
        struct wf_buf pair = {0}, any = {0};
        if (value->type == WF_STRING)
            put_bytes(&any, ANY_STRING, value->string.ptr, value->string.len);
        else if (value->type == WF_BOOL)
            put_number(&any, ANY_BOOL, value->boolean);
        else if (value->type == WF_INT)
            put_number(&any, ANY_INT, (uint64_t)value->integer);
        else
            continue;
        put_text(&pair, PAIR_KEY, attributes->members[i].key.ptr);
        put_message(&pair, PAIR_VALUE, &any);
        put_message(out, field, &pair);
    }
}

void wf_otlp_add_event(struct wf_buf *events, int64_t time_ns, const char *name,
                       const struct wf_value *attributes) {
    struct wf_buf event = {0};
    put_time(&event, EVENT_TIME, time_ns);
    put_text(&event, EVENT_NAME, name);
    put_attributes(&event, EVENT_ATTRIBUTES, attributes);
    put_message(events, SPAN_EVENTS, &event);
}

void wf_otlp_add_span(struct wf_buf *spans, const struct wf_otlp_span *span) {
    struct wf_buf out = {0};
    put_bytes(&out, SPAN_TRACE_ID, span->trace_id, WF_TRACE_ID_BYTES);
    put_bytes(&out, SPAN_ID, &span->id, sizeof span->id);
    if (span->parent)
        put_bytes(&out, SPAN_PARENT, &span->parent, sizeof span->parent);
    put_text(&out, SPAN_NAME, span->name);
    put_number(&out, SPAN_KIND, span->kind);
    put_time(&out, SPAN_START, span->started_ns);
    put_time(&out, SPAN_END, span->ended_ns);
    put_attributes(&out, SPAN_ATTRIBUTES, span->attributes);
    if (span->events.len)
        wf_buf_add(&out, span->events.ptr, span->events.len);
    if (span->dropped_events)
        put_number(&out, SPAN_DROPPED_EVENTS, span->dropped_events);
    if (span->failure) {
        struct wf_buf status = {0};
        put_text(&status, STATUS_MESSAGE, span->failure);
        put_number(&status, STATUS_CODE, STATUS_CODE_ERROR);
        put_message(&out, SPAN_STATUS, &status);
    }
    put_message(spans, SCOPE_SPANS_SPANS, &out);
}

void wf_otlp_write_request(struct wf_buf *body, const struct wf_value *resource_attributes,
                           struct wf_str spans) {
    struct wf_buf resource = {0}, scope = {0}, scope_spans = {0}, resource_spans = {0};
    put_attributes(&resource, RESOURCE_ATTRIBUTES, resource_attributes);
    put_message(&resource_spans, RESOURCE_SPANS_RESOURCE, &resource);
    put_text(&scope, SCOPE_NAME, "wfrun");
    put_text(&scope, SCOPE_VERSION, WF_VERSION);
    put_message(&scope_spans, SCOPE_SPANS_SCOPE, &scope);
    wf_buf_add(&scope_spans, spans.ptr, spans.len);
    put_message(&resource_spans, RESOURCE_SPANS_SCOPE_SPANS, &scope_spans);
    put_message(body, REQUEST_RESOURCE_SPANS, &resource_spans);
}
