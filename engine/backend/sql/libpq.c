#include "backend/sql/libpq.h"

#include "base/dynlib.h"

#include <pthread.h>

#define SYMBOL(name) {"PQ" #name, offsetof(struct wf_pq, name)},

struct wf_pq wf_pq;

bool wf_pq_load(struct wf_error *err) {
    static const struct wf_symbol symbols[] = {WF_PQ_FUNCTIONS(SYMBOL)};
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static bool is_loaded;
    pthread_mutex_lock(&mutex);
    is_loaded = is_loaded || wf_dynlib_load("libpq.so.5", symbols, WF_COUNT(symbols), &wf_pq, err);
    const bool ok = is_loaded;
    pthread_mutex_unlock(&mutex);
    if (!ok)
        wf_error_hint(err, "install PostgreSQL's client library: apt-get install libpq5");
    return ok;
}
