#include "cluster/cluster.h"

#include "base/json.h"
#include "base/setting.h"
#include "cluster/grpc.h"

#include <ctype.h>
#include <unistd.h>

enum {
    DEFAULT_HEARTBEAT_MS = 10000,
    DEFAULT_PATIENCE_MS = 30000,
    FIRST_PATIENCE_MS = 1000,
    SHORTEST_TIMEOUT_MS = 1000,
    LARGEST_PAYLOAD_BYTES = (2 << 20) - 4096, /* Temporal's limit, less room for the framing */
    STORED_FROM_BYTES = 256 << 10,
};

static bool read_timeout(const char *name, int64_t *milliseconds, struct wf_error *err) {
    const char *text = wf_setting(name, NULL);
    return !text ||
           (wf_parse_duration(text, milliseconds) && *milliseconds >= SHORTEST_TIMEOUT_MS) ||
           WF_FAIL(err, WF_ERR_INPUT, "%s takes a time from 1s up, not '%s'", name, text);
}

/* TEMPORAL_GRPC_META_X_TEAM=a is the header `x-team: a`. */
static const struct wf_value *read_headers(struct wf_arena *arena) {
    static const char prefix[] = "TEMPORAL_GRPC_META_";
    struct wf_object_builder headers = {.arena = arena};
    for (char **entry = environ; *entry; entry++) {
        const char *value = strchr(*entry, '=');
        if (!wf_starts_with(*entry, prefix) || !value || !value[1])
            continue;
        const char *start = *entry + strlen(prefix);
        char *name = wf_strndup(arena, start, (size_t)(value - start));
        for (char *at = name; *at; at++)
            *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
        wf_object_put(&headers, name, wf_string(arena, value + 1));
    }
    return wf_object_done(&headers);
}

static bool read_settings(struct wf_arena *arena, struct wf_cluster *cluster,
                          struct wf_error *err) {
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    cluster->identity = wf_format(arena, "%ld@%s", (long)getpid(), host);
    cluster->address = wf_setting("TEMPORAL_ADDRESS", "localhost:7233");
    cluster->space = wf_setting("TEMPORAL_NAMESPACE", "default");
    cluster->api_key = wf_setting("TEMPORAL_API_KEY", NULL);
    cluster->headers = read_headers(arena);
    cluster->heartbeat_ms = DEFAULT_HEARTBEAT_MS;
    cluster->patience_ms = DEFAULT_PATIENCE_MS;
    if (strchr(cluster->address, '/') || !strchr(cluster->address, ':'))
        return WF_FAIL(err, WF_ERR_INPUT, "TEMPORAL_ADDRESS takes HOST:PORT, not '%s'",
                       cluster->address);
    return wf_tls_read(&cluster->tls, cluster->api_key != NULL, err) &&
           read_timeout("WFRUN_HEARTBEAT_TIMEOUT", &cluster->heartbeat_ms, err) &&
           read_timeout("WFRUN_CLUSTER_TIMEOUT", &cluster->patience_ms, err) &&
           wf_store_open(&cluster->store, arena, cluster->http, err);
}

const struct wf_cluster *wf_cluster_open(struct wf_arena *arena, struct wf_http *http,
                                         const struct wf_cancel *cancel, struct wf_error *err) {
    struct wf_cluster *cluster = WF_NEW(arena, struct wf_cluster);
    cluster->http = http;
    if (!read_settings(arena, cluster, err))
        return NULL;
    Temporal__NamespaceRequest request = TEMPORAL__NAMESPACE_REQUEST__INIT;
    request.space = (char *)cluster->space;
    struct wf_grpc rpc = {"DescribeNamespace", &request.base,
                          &temporal__namespace_reply__descriptor, .wait.cancel = cancel,
                          .patience_ms = FIRST_PATIENCE_MS};
    const enum wf_grpc_end end = wf_grpc_call(cluster, arena, &rpc, err);
    if (end == WF_GRPC_NOT_FOUND)
        wf_error_hint(err, "create it, or name another in TEMPORAL_NAMESPACE");
    if (end != WF_GRPC_OK)
        return NULL;
    const Temporal__NamespaceReply *reply = rpc.reply;
    if (!reply->info || !reply->info->capabilities ||
        !reply->info->capabilities->standalone_activities) {
        wf_error_set(err, WF_ERR_CLUSTER,
                     "the namespace '%s' at %s does not run standalone activities", cluster->space,
                     cluster->address);
        wf_error_hint(err, "use Temporal Server 1.32 or later; on 1.31, set "
                           "activity.enableStandalone to true in its dynamic configuration");
        return NULL;
    }
    cluster->space_id = reply->info->id;
    cluster->retention_ms = reply->config ? wf_grpc_ms(reply->config->retention) : 0;
    return cluster;
}

bool wf_cluster_pack(const struct wf_cluster *cluster, struct wf_arena *arena,
                     const struct wf_value *value, struct wf_wait wait, struct wf_str *payload,
                     struct wf_error *err) {
    *payload = wf_str_of(wf_json(arena, value));
    if (payload->len <= (cluster->store.place ? STORED_FROM_BYTES : LARGEST_PAYLOAD_BYTES))
        return true;
    struct wf_digest hash;
    if (!wf_store_put(&cluster->store, *payload, wait, &hash, err)) {
        wf_error_prefix(
            err, "cannot send a value of %s: ", wf_format_size(arena, (int64_t)payload->len));
        return false;
    }
    *payload = wf_str_of(wf_format(arena, "{\"stored\":\"%s\"}", hash.hex));
    return true;
}

const struct wf_value *wf_cluster_unpack(const struct wf_cluster *cluster, struct wf_arena *arena,
                                         struct wf_str payload, struct wf_wait wait,
                                         struct wf_error *err) {
    const struct wf_value *value = wf_json_parse_record(arena, payload, err);
    const char *hash = wf_get_text(value, "stored");
    if (!hash)
        return value;
    return wf_store_get(&cluster->store, arena, hash, wait, &payload, err)
               ? wf_json_parse_record(arena, payload, err)
               : NULL;
}
