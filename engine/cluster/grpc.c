#include "cluster/grpc.h"

#include "base/clock.h"
#include "base/curl.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    FRAME_BYTES = 5, /* a flag for compression, and the length */
    LARGEST_REPLY_BYTES = 16 << 20,
    CALL_TIMEOUT_MS = 10000,
    SLACK_MS = 5000, /* so that the server ends a call before we do */
    FIRST_PAUSE_MS = 50,
    LONGEST_PAUSE_MS = 500,
};

enum grpc_status {
    STATUS_OK = 0,
    STATUS_INVALID_ARGUMENT = 3,
    STATUS_DEADLINE_EXCEEDED = 4,
    STATUS_NOT_FOUND = 5,
    STATUS_ALREADY_EXISTS = 6,
    STATUS_PERMISSION_DENIED = 7,
    STATUS_FAILED_PRECONDITION = 9,
    STATUS_UNIMPLEMENTED = 12,
    STATUS_UNAUTHENTICATED = 16,
};

struct connection {
    const struct wf_tls *tls;
    /* Where the server has another name: the URL with that name, and the address to call for it. */
    const char *named_url;
    struct curl_slist address;
};

static void use_http2(const void *context, const struct wf_curl *curl, void *easy) {
    const struct connection *connection = context;
    if (!connection->tls->is_on) {
        curl->easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE);
        curl->easy_setopt(easy, CURLOPT_PROXY, "");
        return;
    }
    curl->easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_2TLS);
    wf_tls_apply(connection->tls, curl, easy);
    if (connection->named_url) {
        curl->easy_setopt(easy, CURLOPT_URL, connection->named_url);
        curl->easy_setopt(easy, CURLOPT_CONNECT_TO, &connection->address);
    }
}

static const char *url_of(struct wf_arena *arena, const struct wf_cluster *cluster,
                          const char *host, const char *method) {
    return wf_format(arena, "%s://%s/temporal.api.workflowservice.v1.WorkflowService/%s",
                     cluster->tls.is_on ? "https" : "http", host, method);
}

static const struct wf_value *headers_of(struct wf_arena *arena, const struct wf_cluster *cluster,
                                         int64_t timeout_ms) {
    struct wf_object_builder headers = {.arena = arena};
    wf_object_put_all(&headers, cluster->headers);
    wf_object_put(&headers, "content-type", wf_string(arena, "application/grpc"));
    wf_object_put(&headers, "te", wf_string(arena, "trailers"));
    wf_object_put(&headers, "grpc-timeout", wf_stringf(arena, "%" PRId64 "m", timeout_ms));
    wf_object_put(&headers, "temporal-namespace", wf_string(arena, cluster->space));
    if (cluster->api_key)
        wf_object_put(&headers, "authorization", wf_stringf(arena, "Bearer %s", cluster->api_key));
    return wf_object_done(&headers);
}

static struct wf_str frame(struct wf_arena *arena, const ProtobufCMessage *message) {
    const size_t length = protobuf_c_message_get_packed_size(message);
    uint8_t *bytes = WF_NEW_ARRAY(arena, uint8_t, FRAME_BYTES + length);
    const uint32_t prefix = htonl((uint32_t)length);
    memcpy(bytes + 1, &prefix, sizeof prefix);
    protobuf_c_message_pack(message, bytes + FRAME_BYTES);
    return (struct wf_str){(const char *)bytes, FRAME_BYTES + length};
}

static void *allocate(void *arena, size_t size) { return wf_arena_alloc(arena, 1, size); }

static void keep(void *arena, void *memory) { (void)arena, (void)memory; }

static const void *unframe(struct wf_arena *arena, const ProtobufCMessageDescriptor *type,
                           struct wf_str body) {
    const size_t skipped = body.len < FRAME_BYTES ? body.len : FRAME_BYTES;
    return protobuf_c_message_unpack(type, &(ProtobufCAllocator){allocate, keep, arena},
                                     body.len - skipped, (const uint8_t *)body.ptr + skipped);
}

static enum wf_grpc_end explain(const struct wf_cluster *cluster, long status, const char *message,
                                struct wf_error *err) {
    wf_error_set(err, WF_ERR_CLUSTER, "Temporal at %s said: %s (gRPC status %ld)", cluster->address,
                 message ? message : "nothing more", status);
    switch (status) {
    case STATUS_NOT_FOUND:
        return WF_GRPC_NOT_FOUND;
    case STATUS_ALREADY_EXISTS:
        return WF_GRPC_EXISTS;
    case STATUS_PERMISSION_DENIED:
    case STATUS_UNAUTHENTICATED:
        wf_error_hint(err, "check TEMPORAL_API_KEY and TEMPORAL_NAMESPACE");
        return WF_GRPC_REFUSED;
    case STATUS_INVALID_ARGUMENT:
    case STATUS_FAILED_PRECONDITION:
    case STATUS_UNIMPLEMENTED:
        return WF_GRPC_REFUSED;
    default:
        return WF_GRPC_SILENT;
    }
}

static enum wf_grpc_end unreachable(const struct wf_cluster *cluster, struct wf_error *err) {
    if (err->kind != WF_ERR_CANCELLED) {
        wf_error_set(err, WF_ERR_CLUSTER, "cannot reach Temporal at %s: %s", cluster->address,
                     err->message);
        wf_error_hint(err, "check that it is up, and TEMPORAL_ADDRESS and TEMPORAL_TLS");
    }
    return WF_GRPC_SILENT;
}

static enum wf_grpc_end call_once(const struct wf_cluster *cluster, struct wf_arena *arena,
                                  struct wf_arena *scratch, struct wf_grpc *rpc,
                                  struct wf_error *err) {
    const int64_t timeout_ms = rpc->hold_ms ? rpc->hold_ms : CALL_TIMEOUT_MS;
    const char *name = cluster->tls.server_name;
    const struct connection connection = {&cluster->tls,
                                          name ? url_of(scratch, cluster, name, rpc->method) : NULL,
                                          {wf_format(scratch, "::%s", cluster->address), NULL}};
    const struct wf_http_request request = {
        .method = "POST",
        .url = url_of(scratch, cluster, cluster->address, rpc->method),
        .headers = headers_of(scratch, cluster, timeout_ms),
        .body = frame(scratch, rpc->request),
        .max_bytes = LARGEST_REPLY_BYTES,
        /* libcurl 7.88 fails when it reuses a cleartext HTTP/2 connection. */
        .not_repeatable = !cluster->tls.is_on,
        .tune = use_http2,
        .tune_context = &connection};
    struct wf_http_reply reply;
    if (!wf_http_call(cluster->http, scratch, &request,
                      wf_wait_within(rpc->wait, timeout_ms + SLACK_MS), &reply, err))
        return unreachable(cluster, err);
    const char *status_text = wf_get_text(reply.headers, "grpc-status");
    const long status = status_text ? strtol(status_text, NULL, 10) : STATUS_OK;
    if (status != STATUS_OK && !(rpc->hold_ms && status == STATUS_DEADLINE_EXCEEDED))
        return explain(cluster, status, wf_get_text(reply.headers, "grpc-message"), err);
    rpc->reply = status_text ? unframe(arena, rpc->reply_type, reply.body) : NULL;
    if (rpc->reply)
        return WF_GRPC_OK;
    wf_error_set(err, WF_ERR_CLUSTER, "its answer (HTTP %d) is not gRPC", reply.status);
    return unreachable(cluster, err);
}

enum wf_grpc_end wf_grpc_call(const struct wf_cluster *cluster, struct wf_arena *arena,
                              struct wf_grpc *rpc, struct wf_error *err) {
    int64_t give_up_ms = 0;
    for (int64_t pause_ms = FIRST_PAUSE_MS;;) {
        struct wf_arena scratch = {0};
        const enum wf_grpc_end end = call_once(cluster, arena, &scratch, rpc, err);
        wf_arena_release(&scratch);
        give_up_ms = give_up_ms ? give_up_ms : wf_monotonic_ms() + rpc->patience_ms;
        if (end != WF_GRPC_SILENT || wf_monotonic_ms() >= give_up_ms ||
            !wf_sleep(rpc->wait, pause_ms))
            return end;
        pause_ms = pause_ms * 2 < LONGEST_PAUSE_MS ? pause_ms * 2 : LONGEST_PAUSE_MS;
    }
}

Temporal__Time *wf_grpc_time(struct wf_arena *arena, int64_t milliseconds) {
    Temporal__Time *time = WF_NEW(arena, Temporal__Time);
    temporal__time__init(time);
    time->seconds = milliseconds / 1000;
    time->nanos = (int32_t)(milliseconds % 1000) * 1000000;
    return time;
}

int64_t wf_grpc_ms(const Temporal__Time *time) {
    return time ? time->seconds * 1000 + time->nanos / 1000000 : 0;
}

Temporal__Named *wf_grpc_named(struct wf_arena *arena, const char *name) {
    Temporal__Named *named = WF_NEW(arena, Temporal__Named);
    temporal__named__init(named);
    named->name = (char *)name;
    return named;
}

Temporal__Payloads *wf_grpc_payloads(struct wf_arena *arena, struct wf_str json) {
    static const char encoding[] = "json/plain";
    Temporal__Entry *entry = WF_NEW(arena, Temporal__Entry);
    temporal__entry__init(entry);
    entry->key = "encoding";
    entry->value = (ProtobufCBinaryData){sizeof encoding - 1, (uint8_t *)encoding};
    Temporal__Payload *payload = WF_NEW(arena, Temporal__Payload);
    temporal__payload__init(payload);
    WF_APPEND(arena, payload->metadata, payload->n_metadata, entry);
    payload->data = (ProtobufCBinaryData){json.len, (uint8_t *)json.ptr};
    Temporal__Payloads *payloads = WF_NEW(arena, Temporal__Payloads);
    temporal__payloads__init(payloads);
    WF_APPEND(arena, payloads->payloads, payloads->n_payloads, payload);
    return payloads;
}

struct wf_str wf_grpc_json(const Temporal__Payloads *payloads) {
    if (!payloads || !payloads->n_payloads || !payloads->payloads[0]->data.len)
        return wf_str_of("");
    const ProtobufCBinaryData data = payloads->payloads[0]->data;
    return (struct wf_str){(const char *)data.data, data.len};
}
