#include "backend/sql/pg_connect.h"

#include "base/buf.h"

#include <stdlib.h>

enum { CANCEL_MS = 1000 };

/* Whichever of its thread and its caller is the last to be done with it frees it. */
struct errand {
    pthread_mutex_t mutex;
    pthread_cond_t ended;
    bool is_done, is_abandoned;
    char *url;          /* to connect to; or */
    PGcancel *cancel;   /* to send */
    PGconn *connection; /* the result */
};

static void free_errand(struct errand *errand) {
    wf_pq.finish(errand->connection);
    wf_pq.freeCancel(errand->cancel);
    free(errand->url);
    pthread_mutex_destroy(&errand->mutex);
    pthread_cond_destroy(&errand->ended);
    free(errand);
}

/* The URL overrides what stands before it, and not what follows. */
static PGconn *connect_to(const char *url) {
    const char *const keys[] = {"fallback_application_name", "keepalives_idle", "dbname",
                                "client_encoding", NULL};
    const char *const values[] = {"wfrun", "30", url, "UTF8", NULL};
    return wf_pq.connectdbParams(keys, values, 1);
}

static void *run_errand(void *context) {
    struct errand *errand = context;
    char reason[256];
    if (errand->cancel)
        wf_pq.cancel(errand->cancel, reason, sizeof reason);
    else
        errand->connection = connect_to(errand->url);
    pthread_mutex_lock(&errand->mutex);
    errand->is_done = true;
    const bool is_abandoned = errand->is_abandoned;
    pthread_cond_signal(&errand->ended);
    pthread_mutex_unlock(&errand->mutex);
    if (is_abandoned)
        free_errand(errand);
    return NULL;
}

/* Takes `cancel`. False when it did not end in time, or could not start. */
static bool send_errand(const char *url, PGcancel *cancel, struct wf_wait wait, PGconn **connection,
                        struct wf_error *err) {
    struct errand *errand = wf_calloc(1, sizeof *errand);
    errand->url = memcpy(wf_calloc(strlen(url) + 1, 1), url, strlen(url));
    errand->cancel = cancel;
    pthread_mutex_init(&errand->mutex, NULL);
    pthread_cond_init(&errand->ended, NULL);
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_errand, errand) != 0) {
        free_errand(errand);
        return WF_FAIL(err, WF_ERR_TOOL, "cannot start a thread");
    }
    pthread_mutex_lock(&errand->mutex);
    while (!errand->is_done && wf_wait_for(wait, &errand->ended, &errand->mutex, err))
        ;
    const bool is_done = errand->is_done;
    errand->is_abandoned = !is_done;
    pthread_mutex_unlock(&errand->mutex);
    if (!is_done) {
        pthread_detach(thread);
        return false;
    }
    pthread_join(thread, NULL);
    *connection = errand->connection;
    errand->connection = NULL;
    free_errand(errand);
    return true;
}

void wf_pg_cancel(PGconn *connection) {
    PGcancel *cancel = wf_pq.getCancel(connection);
    if (cancel)
        send_errand("", cancel, wf_wait_within((struct wf_wait){0}, CANCEL_MS), &(PGconn *){0},
                    &(struct wf_error){0});
}

/* libpq quotes what it cannot read, and takes the rest of a password with a bare @ or / in it for a
 * host or a port, which it then quotes too. */
static bool is_well_formed(const char *url) {
    const char *rest = strstr(url, "://") + 3;
    rest += strcspn(rest, "@/");
    if (*rest && (memchr(rest + 1, '@', strcspn(rest + 1, "=")) ||
                  memchr(rest + 1, '@', strcspn(rest + 1, "?"))))
        return false;
    PQconninfoOption *options = wf_pq.conninfoParse(url, NULL);
    bool ok = options != NULL;
    for (const PQconninfoOption *option = options; ok && option->keyword; option++)
        if (option->val && wf_text_equal(option->keyword, "port"))
            ok = !option->val[strspn(option->val, "0123456789,")];
    wf_pq.conninfoFree(options);
    return ok;
}

/* libpq adds advice on lines that start with a tab. */
static const char *causes_in(struct wf_arena *arena, const char *message) {
    struct wf_buf causes = {0};
    for (size_t length; *message; message += length + (message[length] != '\0')) {
        length = strcspn(message, "\n");
        if (*message != '\t')
            wf_buf_printf(&causes, "%s%.*s", causes.length ? "; " : "", (int)length, message);
    }
    return wf_buf_finish(&causes, arena);
}

PGconn *wf_pg_connect(struct wf_arena *arena, const char *url, struct wf_wait wait, bool *may_pass,
                      struct wf_error *err) {
    *may_pass = false;
    if (!wf_pq_load(err))
        return NULL;
    /* Without the driver that some frameworks add: postgresql+psycopg://. */
    url = wf_format(arena, "postgresql%s", strstr(url, "://"));
    if (!is_well_formed(url)) {
        wf_error_set(err, WF_ERR_INPUT,
                     "its `url` is malformed, or has an option that libpq lacks");
        wf_error_hint(err, "the form is postgresql://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=...; "
                           "in a password, write @ as %%40, / as %%2F and %% as %%25");
        return NULL;
    }
    PGconn *connection = NULL;
    if (!send_errand(url, NULL, wait, &connection, err)) {
        wf_error_hint(err, "the server did not answer; check the host and the port in `url`");
        return NULL;
    }
    if (wf_pq.status(connection) == CONNECTION_OK && wf_pq.setnonblocking(connection, 1) == 0)
        return connection;
    const char *message = wf_pq.errorMessage(connection);
    *may_pass = !strstr(message, "authentication") && !strstr(message, "password");
    wf_error_set(err, WF_ERR_TOOL, "cannot connect to PostgreSQL: %s", causes_in(arena, message));
    wf_error_hint(err, *may_pass ? "check that the server runs, and the host and database in `url`"
                                 : "check the user and the password in `url`");
    wf_pq.finish(connection);
    return NULL;
}
