/* Shares each link among the calls of a run, and replaces the retired ones. */
#include "base/map.h"
#include "mcp/link.h"

#include <assert.h>
#include <stdlib.h>

struct session {
    struct wf_mcp_link *link; /* NULL while it opens, and from when it starts to close */
    size_t users;
    bool is_opening, is_closed;
};

struct wf_mcp {
    struct wf_keepers *keepers;
    struct wf_http *http;
    struct wf_mcp_tenant tenant;
    pthread_mutex_t mutex; /* of all that follows, and of the sessions; never held over I/O */
    pthread_cond_t changed;
    struct wf_arena arena;
    struct wf_map newest; /* the digest of an address -> session */
};

struct wf_mcp *wf_mcp_new(struct wf_keepers *keepers, struct wf_http *http) {
    struct wf_mcp *mcp = wf_calloc(1, sizeof *mcp);
    mcp->keepers = keepers;
    mcp->http = http;
    mcp->newest.arena = &mcp->arena;
    pthread_mutex_init(&mcp->mutex, NULL);
    pthread_cond_init(&mcp->changed, NULL);
    return mcp;
}

void wf_mcp_set_tenant(struct wf_mcp *mcp, struct wf_mcp_tenant tenant) { mcp->tenant = tenant; }

struct wf_mcp_tenant wf_mcp_tenant_of(const struct wf_mcp *mcp) {
    return mcp->tenant;
}

/* Under the mutex, which it lets go of meanwhile. */
static void close_session(struct wf_mcp *mcp, struct session *session) {
    assert(session->link && !session->users);
    struct wf_mcp_link *link = session->link;
    struct wf_arena scratch = {0};
    session->link = NULL;
    pthread_mutex_unlock(&mcp->mutex);
    link->transport->close(link, &scratch);
    wf_arena_release(&scratch);
    pthread_mutex_lock(&mcp->mutex);
    session->is_closed = true;
    pthread_cond_broadcast(&mcp->changed);
}

void wf_mcp_hang_up(struct wf_mcp *mcp) {
    pthread_mutex_lock(&mcp->mutex);
    for (size_t i = 0; i < mcp->newest.capacity; i++) {
        struct session *session = mcp->newest.entries[i].pointer;
        if (session && session->link)
            close_session(mcp, session);
    }
    pthread_mutex_unlock(&mcp->mutex);
}

void wf_mcp_free(struct wf_mcp *mcp) {
    if (!mcp)
        return;
    wf_mcp_hang_up(mcp);
    pthread_cond_destroy(&mcp->changed);
    pthread_mutex_destroy(&mcp->mutex);
    wf_arena_release(&mcp->arena);
    free(mcp);
}

static struct wf_digest identify(struct wf_arena *arena, const struct wf_mcp_address *address) {
    return wf_digest_value(WF_OBJECT_OF(
        arena, {"argv", address->argv}, {"env", address->env},
        {"cwd", wf_string(arena, address->cwd)}, {"read", address->read}, {"write", address->write},
        {"network", wf_bool(address->network)}, {"url", wf_string(arena, address->url)},
        {"headers", address->headers}, {"era", wf_int(arena, address->era)}));
}

static void explain_wait(struct wf_arena *arena, const struct wf_mcp_address *address,
                         const char *deed, struct wf_error *err) {
    if (err->kind != WF_ERR_TIMEOUT)
        return;
    const struct wf_error cause = *err;
    wf_error_set(err, WF_ERR_TIMEOUT, "did not %s within %s", deed,
                 wf_format_duration(arena, address->start_timeout_ms));
    wf_error_hint(err, "%s",
                  cause.hint[0] && address->argv ? cause.hint
                                                 : "if it needs longer, raise `start_timeout`");
}

static struct wf_mcp_link *open_link(const struct wf_mcp *mcp, struct wf_arena *arena,
                                     const struct wf_mcp_address *address, struct wf_wait wait,
                                     struct wf_mcp_reply *reply) {
    const struct wf_mcp_transport *transport = address->argv ? &wf_mcp_stdio : &wf_mcp_http;
    for (enum wf_mcp_era era = address->era;; era = WF_MCP_ERA_LEGACY) {
        struct wf_mcp_link *link = transport->open(mcp->keepers, mcp->http, address, &reply->err);
        if (!link || wf_mcp_handshake(link, arena, era, wait, reply))
            return link;
        /* Some legacy servers exit at a request that they do not know. */
        const bool died = atomic_exchange(&link->is_retired, true);
        const struct wf_str log = transport->close(link, arena);
        if (!reply->quote.len) {
            reply->quote = log;
            reply->quote_is_log = true;
        }
        if (!died || era != WF_MCP_ERA_AUTO)
            return NULL;
    }
}

static bool is_usable(const struct session *session) {
    return session && session->link && !session->link->is_retired;
}

/* NULL, with the reason in `reply`. */
static struct session *enter(struct wf_mcp *mcp, struct wf_arena *arena,
                             const struct wf_mcp_address *address, struct wf_wait wait,
                             struct wf_mcp_reply *reply) {
    const struct wf_digest key = identify(arena, address);
    const struct wf_wait start = wf_wait_within(wait, address->start_timeout_ms);
    *reply = (struct wf_mcp_reply){0};
    pthread_mutex_lock(&mcp->mutex);
    struct session *session;
    bool in_time = true;
    while (in_time && (session = wf_map_get(&mcp->newest, key.hex)) && session->is_opening)
        in_time = wf_wait_for(start, &mcp->changed, &mcp->mutex, &reply->err);
    if (in_time && !is_usable(session)) {
        struct session *retired = session;
        session = WF_NEW(&mcp->arena, struct session);
        session->is_opening = true;
        wf_map_put(&mcp->newest, key.hex, session);
        if (retired && retired->link && !retired->users)
            close_session(mcp, retired);
        pthread_mutex_unlock(&mcp->mutex);
        struct wf_mcp_link *link = open_link(mcp, arena, address, start, reply);
        pthread_mutex_lock(&mcp->mutex);
        *session = (struct session){.link = link};
        pthread_cond_broadcast(&mcp->changed);
    }
    const bool ok = session->link != NULL;
    session->users += ok;
    pthread_mutex_unlock(&mcp->mutex);
    reply->end = ok ? WF_MCP_ANSWERED : WF_MCP_REFUSED;
    if (!ok && !wf_wait_expired(wait))
        explain_wait(arena, address, "start", &reply->err);
    return ok ? session : NULL;
}

static void leave(struct wf_mcp *mcp, struct session *session, bool await_its_end) {
    pthread_mutex_lock(&mcp->mutex);
    if (--session->users == 0 && session->link->is_retired)
        close_session(mcp, session);
    while (await_its_end && !session->is_closed)
        pthread_cond_wait(&mcp->changed, &mcp->mutex);
    pthread_mutex_unlock(&mcp->mutex);
}

bool wf_mcp_connect(struct wf_mcp *mcp, struct wf_arena *arena,
                    const struct wf_mcp_address *address, struct wf_wait wait,
                    struct wf_mcp_reply *reply) {
    struct session *session = enter(mcp, arena, address, wait, reply);
    if (session)
        leave(mcp, session, false);
    return session != NULL;
}

bool wf_mcp_list_tools(struct wf_mcp *mcp, struct wf_arena *arena,
                       const struct wf_mcp_address *address, struct wf_mcp_reply *reply) {
    const struct wf_wait none = {0};
    struct session *session = enter(mcp, arena, address, none, reply);
    if (!session)
        return false;
    const bool ok = wf_mcp_ask_tools(session->link, arena,
                                     wf_wait_within(none, address->start_timeout_ms), reply);
    if (!ok) {
        session->link->is_retired = true;
        explain_wait(arena, address, "list its tools", &reply->err);
    }
    leave(mcp, session, false);
    return ok;
}

bool wf_mcp_call_tool(struct wf_mcp *mcp, struct wf_arena *arena,
                      const struct wf_mcp_address *address, const struct wf_mcp_call *call,
                      struct wf_wait wait, struct wf_mcp_reply *reply) {
    for (bool may_try_again = true;; may_try_again = false) {
        struct session *session = enter(mcp, arena, address, wait, reply);
        if (!session)
            return false;
        struct wf_mcp_link *link = session->link;
        const bool ok = wf_mcp_ask_call(link, arena, call, wait, reply);
        const bool is_abandoned = reply->end == WF_MCP_LOST && link->transport->is_process;
        /* The server had forgotten the session, so it cannot have acted. */
        const bool expired =
            reply->end == WF_MCP_REFUSED && link->is_retired && !link->transport->is_process;
        if (is_abandoned)
            link->is_retired = true;
        leave(mcp, session, is_abandoned && call->tool->risk != WF_RISK_READ);
        if (!expired || !may_try_again)
            return ok;
    }
}
