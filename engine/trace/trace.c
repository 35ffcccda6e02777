#include "trace/trace.h"

#include "base/digest.h"
#include "trace/spans.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

enum { TRACE_ID_BYTES = 16, MAX_SPAN_EVENTS = 32, MAX_MESSAGE_BYTES = 1024, NS_PER_MS = 1000000 };

struct trace {
    struct wf_exporter *exporter;
    const struct wf_run_record *run;
    uint8_t id[TRACE_ID_BYTES];
    atomic_uint_fast64_t next_span_id;
    int64_t clock_offset_ns; /* from the monotonic clock to the wall's */
    bool with_messages;
    pthread_mutex_t events_mutex;
};

struct wf_open_span {
    struct trace *trace;
    struct wf_open_span *parent;
    uint64_t id;
    int64_t started_ns;
    atomic_bool has_content; /* an event, or a span that names this one as its parent */
    struct wf_arena arena; /* of `events`; like the next three, under the trace's `events_mutex` */
    Otlp__Event **events;
    size_t event_count;
    uint32_t dropped_events;
};

static int64_t clock_ns(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (int64_t)time.tv_sec * 1000 * NS_PER_MS + time.tv_nsec;
}

static int64_t now_ns(const struct trace *trace) {
    return clock_ns(CLOCK_MONOTONIC) + trace->clock_offset_ns;
}

static struct wf_open_span *new_span(struct trace *trace, struct wf_open_span *parent) {
    struct wf_open_span *span = wf_calloc(1, sizeof *span);
    span->trace = trace;
    span->parent = parent;
    span->id = atomic_fetch_add(&trace->next_span_id, 1);
    span->started_ns = now_ns(trace);
    return span;
}

static struct wf_open_span *open_span(struct wf_open_span *parent) {
    return new_span(parent->trace, parent);
}

static void free_span(struct wf_open_span *span) {
    wf_arena_release(&span->arena);
    free(span);
}

/* A message can quote an argument, a model's answer or a tool's output. */
static const struct wf_value *message_of(const struct trace *trace, struct wf_arena *arena,
                                         const struct wf_value *holder) {
    const char *message = trace->with_messages ? wf_get_text(holder, "message") : NULL;
    return message ? wf_string(arena, wf_text_clip(arena, message, MAX_MESSAGE_BYTES)) : NULL;
}

struct description {
    const char *operation, *subject; /* the two words of its name */
    bool is_client;
    const struct wf_value *attributes;
    const char *status;
    const struct wf_value *error; /* or NULL */
};

static void export_span(struct wf_arena *arena, struct wf_open_span *span,
                        const struct description *what) {
    struct trace *trace = span->trace;
    const bool failed =
        wf_text_equal(what->status, "failed") || wf_text_equal(what->status, "in_doubt");
    const char *error_kind = wf_get_text(what->error, "kind");
    const char *error_type = !failed ? NULL : error_kind ? error_kind : "_OTHER";
    const char *message = failed ? wf_text(message_of(trace, arena, what->error)) : NULL;
    struct wf_object_builder attributes = {.arena = arena};
    wf_object_put_all(&attributes, what->attributes);
    wf_object_put(&attributes, "wfrun.run.id", wf_string(arena, trace->run->name));
    wf_object_put(&attributes, "wfrun.status", wf_string(arena, what->status));
    wf_object_put(&attributes, "error.type", wf_string(arena, error_type));
    Otlp__Status failure = {PROTOBUF_C_MESSAGE_INIT(&otlp__status__descriptor),
                            (char *)(message ? message : error_type), OTLP__CODE__ERROR};
    Otlp__Span finished = {
        .base = PROTOBUF_C_MESSAGE_INIT(&otlp__span__descriptor),
        .trace_id = {sizeof trace->id, trace->id},
        .id = {sizeof span->id, (uint8_t *)&span->id},
        .name = (char *)wf_text(wf_stringf(arena, "%s %s", what->operation, what->subject)),
        .kind = what->is_client ? OTLP__KIND__CLIENT : OTLP__KIND__INTERNAL,
        .started_ns = (uint64_t)span->started_ns,
        .ended_ns = (uint64_t)now_ns(trace),
        .n_events = span->event_count,
        .events = span->events,
        .dropped_events = span->dropped_events,
        .status = failed ? &failure : NULL,
    };
    finished.attributes =
        wf_otlp_attributes(arena, wf_object_done(&attributes), &finished.n_attributes);
    if (span->parent)
        finished.parent = (ProtobufCBinaryData){sizeof span->id, (uint8_t *)&span->parent->id};
    wf_exporter_add(trace->exporter, &finished);
    if (span->parent)
        atomic_store(&span->parent->has_content, true);
}

static struct description describe_tool_call(struct wf_arena *arena, const struct wf_value *call) {
    return (struct description){
        .operation = "execute_tool",
        .subject = wf_get_text(call, "tool"),
        .attributes =
            WF_OBJECT_OF(arena, {"gen_ai.operation.name", wf_string(arena, "execute_tool")},
                         {"gen_ai.tool.name", wf_get(call, "tool")}),
    };
}

static struct description describe_model_call(struct wf_arena *arena, const struct wf_value *call) {
    const char *model = wf_get_text(call, "model"), *slash = strchrnul(model, '/');
    const char *name = *slash ? slash + 1 : model;
    const bool answered = !wf_get(call, "error");
    return (struct description){
        .operation = "chat",
        .subject = name,
        .is_client = true,
        .attributes = WF_OBJECT_OF(
            arena, {"gen_ai.operation.name", wf_string(arena, "chat")},
            {"gen_ai.provider.name",
             wf_string_n(arena, (struct wf_str){model, (size_t)(slash - model)})},
            {"gen_ai.request.model", wf_string(arena, name)},
            {"gen_ai.usage.input_tokens", answered ? wf_get(call, "input_tokens") : NULL},
            {"gen_ai.usage.output_tokens", answered ? wf_get(call, "output_tokens") : NULL}),
    };
}

/* A call is reported as it ends, with its length in whole milliseconds. */
static void export_call(struct wf_arena *arena, struct wf_open_span *parent, const char *step,
                        const struct wf_value *call) {
    struct wf_open_span *span = open_span(parent);
    span->started_ns -= wf_get_int(call, "ms", 0) * NS_PER_MS;
    if (span->started_ns < parent->started_ns)
        span->started_ns = parent->started_ns;
    struct description what =
        wf_get(call, "model") ? describe_model_call(arena, call) : describe_tool_call(arena, call);
    what.attributes = wf_with(arena, what.attributes, "wfrun.step.path", wf_string(arena, step));
    what.status = wf_get_text(call, "status");
    what.error = wf_get(call, "error");
    export_span(arena, span, &what);
    free_span(span);
}

static void add_event(struct wf_arena *arena, struct wf_open_span *span, enum wf_event_type type,
                      const struct wf_value *data) {
    struct trace *trace = span->trace;
    const struct wf_value *attributes = WF_OBJECT_OF(
        arena, {"wfrun.message", message_of(trace, arena, data)},
        {"wfrun.retry.wait_ms", wf_get(data, "wait_ms")}, {"wfrun.request.id", wf_get(data, "id")},
        {"wfrun.request.kind", wf_get(data, "kind")}, {"gen_ai.tool.name", wf_get(data, "tool")});
    pthread_mutex_lock(&trace->events_mutex);
    if (span->event_count < MAX_SPAN_EVENTS) {
        Otlp__Event *event = WF_NEW(&span->arena, Otlp__Event);
        otlp__event__init(event);
        event->time_ns = (uint64_t)now_ns(trace);
        event->name = wf_format(&span->arena, "wfrun.%s", wf_event_names[type]);
        event->attributes = wf_otlp_attributes(
            &span->arena, wf_value_copy(&span->arena, attributes), &event->n_attributes);
        WF_APPEND(&span->arena, span->events, span->event_count, event);
    } else {
        span->dropped_events++;
    }
    pthread_mutex_unlock(&trace->events_mutex);
    atomic_store(&span->has_content, true);
}

static void note_event(struct wf_open_span *span, enum wf_event_type type, const char *step,
                       const struct wf_value *data) {
    struct wf_arena scratch = {0};
    if (type == WF_EVENT_CALL)
        export_call(&scratch, span, step, data);
    else if (type == WF_EVENT_RETRY || type == WF_EVENT_REPAIR || type == WF_EVENT_FALLBACK ||
             type == WF_EVENT_WARNING || type == WF_EVENT_REQUEST)
        add_event(&scratch, span, type, data);
    wf_arena_release(&scratch);
}

static struct description describe_step(struct wf_arena *arena, const struct wf_span_end *end) {
    struct description what = {.operation = end->is_item ? "item" : "step",
                               .subject = end->id,
                               .status = end->status,
                               .error = end->error};
    struct wf_object_builder attributes = {.arena = arena};
    const bool is_skill = wf_text_equal(end->kind, "skill");
    const bool is_agent = wf_text_equal(end->kind, "agent") || wf_text_equal(end->kind, "plan");
    if (!end->is_loop && (is_skill || is_agent)) {
        what.operation = is_skill ? "invoke_workflow" : "invoke_agent";
        what.subject = is_skill ? end->tool : end->id;
        wf_object_put(&attributes, "gen_ai.operation.name", wf_string(arena, what.operation));
        wf_object_put(&attributes, is_skill ? "gen_ai.workflow.name" : "gen_ai.agent.name",
                      wf_string(arena, what.subject));
    }
    wf_object_put(&attributes, "wfrun.step.path", wf_string(arena, end->path));
    wf_object_put(&attributes, "wfrun.step.kind", wf_string(arena, end->kind));
    wf_object_put(&attributes, "wfrun.step.decided_by", wf_string(arena, end->decided_by));
    wf_object_put(&attributes, "wfrun.step.attempts", wf_int(arena, end->attempts));
    what.attributes = wf_object_done(&attributes);
    return what;
}

/* A rejection fails its step without any new work, so a failure is always exported. */
static void close_span(struct wf_open_span *span, const struct wf_span_end *end) {
    if (!end->replayed || atomic_load(&span->has_content) || wf_text_equal(end->status, "failed")) {
        struct wf_arena scratch = {0};
        const struct description what = describe_step(&scratch, end);
        export_span(&scratch, span, &what);
        wf_arena_release(&scratch);
    }
    free_span(span);
}

const struct wf_tracer wf_otel_tracer = {open_span, note_event, close_span};

struct wf_open_span *wf_trace_begin(struct wf_exporter *exporter, const struct wf_run_record *run) {
    if (!exporter)
        return NULL;
    struct wf_arena scratch = {0};
    struct trace *trace = wf_calloc(1, sizeof *trace);
    trace->exporter = exporter;
    trace->run = run;
    trace->clock_offset_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);
    trace->with_messages = wf_text_equal(getenv("WFRUN_TRACE_MESSAGES"), "1");
    pthread_mutex_init(&trace->events_mutex, NULL);
    /* Hashed, because idempotency keys derive from the UUID too. */
    const struct wf_digest digest =
        wf_digest_bytes(wf_str_of(wf_format(&scratch, "trace %s", run->uuid)));
    for (size_t i = 0; i < TRACE_ID_BYTES; i++)
        trace->id[i] = (uint8_t)strtoul(wf_strndup(&scratch, digest.hex + 2 * i, 2), NULL, 16);
    /* Never 0, and too far from the top to wrap. */
    atomic_init(&trace->next_span_id, strtoull(wf_random_hex(&scratch, 16), NULL, 16) / 2 + 1);
    wf_arena_release(&scratch);
    return new_span(trace, NULL);
}

void wf_trace_end(struct wf_open_span *root, bool resumed, const struct wf_error *fault) {
    if (!root)
        return;
    struct trace *trace = root->trace;
    const struct wf_run_record *run = trace->run;
    struct wf_arena scratch = {0};
    const struct description what = {
        .operation = "invoke_workflow",
        .subject = run->workflow,
        .attributes = WF_OBJECT_OF(
            &scratch, {"gen_ai.operation.name", wf_string(&scratch, "invoke_workflow")},
            {"gen_ai.workflow.name", wf_string(&scratch, run->workflow)},
            {"wfrun.tenant", wf_string(&scratch, run->tenant)},
            {"wfrun.run.resumed", wf_bool(resumed)}),
        .status = wf_run_status_names[fault ? WF_RUN_FAILED : run->status],
        .error = fault ? wf_error_to_value(&scratch, fault) : run->error,
    };
    export_span(&scratch, root, &what);
    wf_arena_release(&scratch);
    free_span(root);
    pthread_mutex_destroy(&trace->events_mutex);
    free(trace);
}
