#include "server/connections.h"

#include "base/map.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/socket.h>

struct holder {
    int64_t connections, watchers;
};

struct wf_connection {
    struct wf_connections *all;
    TAILQ_ENTRY(wf_connection) link;
    int socket;
    struct holder *holder; /* NULL once it has been shut down */
    bool is_busy, is_watching;
};

struct wf_connections {
    int64_t limit;
    pthread_mutex_t mutex; /* of all that follows, and of each connection */
    struct wf_arena arena;
    struct wf_map tenants; /* a name -> its holder */
    struct holder strangers, total;
    int64_t watching_tenants;
    TAILQ_HEAD(, wf_connection) open; /* the least recently used first */
};

struct wf_connections *wf_connections_new(int64_t limit) {
    struct wf_connections *all = wf_calloc(1, sizeof *all);
    all->limit = limit;
    all->tenants.arena = &all->arena;
    pthread_mutex_init(&all->mutex, NULL);
    TAILQ_INIT(&all->open);
    return all;
}

void wf_connections_free(struct wf_connections *all) {
    pthread_mutex_destroy(&all->mutex);
    wf_arena_release(&all->arena);
    free(all);
}

static void join(struct wf_connection *connection, struct holder *holder) {
    connection->holder = holder;
    holder->connections++;
    connection->all->total.connections++;
    TAILQ_INSERT_TAIL(&connection->all->open, connection, link);
}

static void leave(struct wf_connection *connection) {
    struct wf_connections *all = connection->all;
    struct holder *holder = connection->holder;
    if (connection->is_watching) {
        all->total.watchers--;
        all->watching_tenants -= --holder->watchers == 0;
    }
    holder->connections--;
    all->total.connections--;
    TAILQ_REMOVE(&all->open, connection, link);
    connection->holder = NULL;
    connection->is_watching = false;
}

/* Of the largest holder: the one that has been idle longest, or else the newest request. */
static struct wf_connection *least_missed(const struct wf_connections *all) {
    struct wf_connection *chosen = TAILQ_FIRST(&all->open), *other;
    TAILQ_FOREACH(other, &all->open, link) {
        const int64_t lead = other->holder->connections - chosen->holder->connections;
        if (lead > 0 || (lead == 0 && chosen->is_busy))
            chosen = other;
    }
    return chosen;
}

struct wf_connection *wf_connection_open(struct wf_connections *all, int socket) {
    struct wf_connection *connection = wf_calloc(1, sizeof *connection);
    *connection = (struct wf_connection){.all = all, .socket = socket};
    pthread_mutex_lock(&all->mutex);
    if (all->total.connections >= all->limit) {
        struct wf_connection *other = least_missed(all);
        shutdown(other->socket, SHUT_RDWR);
        leave(other);
    }
    join(connection, &all->strangers);
    pthread_mutex_unlock(&all->mutex);
    return connection;
}

void wf_connection_close(struct wf_connection *connection) {
    pthread_mutex_lock(&connection->all->mutex);
    if (connection->holder)
        leave(connection);
    pthread_mutex_unlock(&connection->all->mutex);
    free(connection);
}

static void move(struct wf_connection *connection, const char *tenant, bool is_busy) {
    struct wf_connections *all = connection->all;
    pthread_mutex_lock(&all->mutex);
    struct holder *holder = tenant ? wf_map_get(&all->tenants, tenant) : connection->holder;
    if (tenant && !holder) {
        holder = WF_NEW(&all->arena, struct holder);
        wf_map_put(&all->tenants, tenant, holder);
    }
    if (connection->holder) {
        leave(connection);
        join(connection, holder);
    }
    connection->is_busy = is_busy;
    pthread_mutex_unlock(&all->mutex);
}

void wf_connection_begin(struct wf_connection *connection, const char *tenant) {
    move(connection, tenant, true);
}

void wf_connection_end(struct wf_connection *connection) { move(connection, NULL, false); }

/* Half of the connections are kept for requests that end. Past that, a tenant that has less than an
 * equal share may still watch, since a place can always be taken from one that has more. */
bool wf_connection_watch(struct wf_connection *connection, struct wf_error *err) {
    struct wf_connections *all = connection->all;
    const int64_t limit = (all->limit + 1) / 2;
    pthread_mutex_lock(&all->mutex);
    struct holder *holder = connection->holder;
    const bool may = holder && (all->total.watchers < limit || !holder->watchers ||
                                holder->watchers < limit / all->watching_tenants);
    if (may) {
        connection->is_watching = true;
        all->total.watchers++;
        all->watching_tenants += holder->watchers++ == 0;
    }
    pthread_mutex_unlock(&all->mutex);
    return may || WF_FAIL(err, WF_ERR_LIMIT, "too many requests are watching runs already");
}
