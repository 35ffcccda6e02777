#include "server/feeds.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/map.h"
#include "io/cancel.h"

#include <stdlib.h>
#include <sys/queue.h>

enum { SHELVES = 256, LONGEST_QUEUE = 1 << 20 };

/* An answer that is being written. */
struct text {
    LIST_ENTRY(text) link;
    struct wf_buf tenant, run, step, words;
};

struct wf_watcher {
    LIST_ENTRY(wf_watcher) link;
    struct shelf *shelf;
    struct wf_buf tenant, run, queue;
    pthread_cond_t changed;
    bool is_back, is_behind, has_ending;
};

/* Runs share them by the hash of their names. */
struct shelf {
    pthread_mutex_t mutex; /* of the lists, and of all in them */
    LIST_HEAD(, text) texts;
    LIST_HEAD(, wf_watcher) watchers;
};

struct wf_feeds {
    struct shelf shelves[SHELVES];
};

struct wf_feeds *wf_feeds_new(void) {
    struct wf_feeds *feeds = wf_calloc(1, sizeof *feeds);
    for (size_t i = 0; i < SHELVES; i++)
        pthread_mutex_init(&feeds->shelves[i].mutex, NULL);
    return feeds;
}

void wf_feeds_free(struct wf_feeds *feeds) {
    for (size_t i = 0; i < SHELVES; i++)
        pthread_mutex_destroy(&feeds->shelves[i].mutex);
    free(feeds);
}

static struct shelf *lock_shelf(struct wf_feeds *feeds, const char *run) {
    struct shelf *shelf = &feeds->shelves[wf_quick_hash(wf_str_of(run)) % SHELVES];
    pthread_mutex_lock(&shelf->mutex);
    return shelf;
}

static bool is(const struct wf_buf *name, const char *text) {
    return strcmp(wf_buf_text(name), text) == 0;
}

/* With no id, so that Last-Event-ID stays that of a stored event. Without `words` it is a discard.
 */
static void write_event(struct wf_buf *out, const char *step, const struct wf_str *words) {
    const char *type = wf_event_names[words ? WF_EVENT_DELTA : WF_EVENT_DISCARD];
    wf_buf_printf(out, "event: %s\ndata: {\"type\":\"%s\"", type, type);
    if (step) {
        wf_buf_puts(out, ",\"step\":");
        wf_json_write_string(out, wf_str_of(step));
    }
    if (words) {
        wf_buf_puts(out, ",\"text\":");
        wf_json_write_string(out, *words);
    }
    wf_buf_puts(out, "}\n\n");
}

static void forget(struct text *text) {
    LIST_REMOVE(text, link);
    wf_buf_free(&text->tenant);
    wf_buf_free(&text->run);
    wf_buf_free(&text->step);
    wf_buf_free(&text->words);
    free(text);
}

static void keep(struct shelf *shelf, const char *tenant, const char *run, const char *step,
                 const struct wf_str *words) {
    struct text *text = LIST_FIRST(&shelf->texts);
    while (text && !(is(&text->step, step) && is(&text->run, run) && is(&text->tenant, tenant)))
        text = LIST_NEXT(text, link);
    if (text && !words)
        forget(text);
    if (!words)
        return;
    if (!text) {
        text = wf_calloc(1, sizeof *text);
        wf_buf_puts(&text->tenant, tenant);
        wf_buf_puts(&text->run, run);
        wf_buf_puts(&text->step, step);
        LIST_INSERT_HEAD(&shelf->texts, text, link);
    }
    wf_buf_add(&text->words, words->ptr, words->len);
}

void wf_feeds_take(struct wf_feeds *feeds, const char *tenant, const char *run,
                   const struct wf_event *event) {
    if (!event->step || !wf_event_is_about_text(event))
        return;
    const struct wf_str *words =
        event->type == WF_EVENT_DELTA ? &wf_get(event->data, "text")->string : NULL;
    struct shelf *shelf = lock_shelf(feeds, run);
    keep(shelf, tenant, run, event->step, words);
    struct wf_watcher *watcher;
    LIST_FOREACH(watcher, &shelf->watchers, link) {
        if (event->type == WF_EVENT_CALL || !is(&watcher->run, run) ||
            !is(&watcher->tenant, tenant))
            continue;
        watcher->is_behind |= watcher->queue.length > LONGEST_QUEUE;
        if (!watcher->is_behind)
            write_event(&watcher->queue, event->step, words);
        pthread_cond_signal(&watcher->changed);
    }
    pthread_mutex_unlock(&shelf->mutex);
}

void wf_feeds_end(struct wf_feeds *feeds, const char *tenant, const char *run) {
    struct shelf *shelf = lock_shelf(feeds, run);
    struct wf_watcher *watcher;
    LIST_FOREACH(watcher, &shelf->watchers, link) {
        if (is(&watcher->run, run) && is(&watcher->tenant, tenant)) {
            watcher->has_ending = true;
            pthread_cond_signal(&watcher->changed);
        }
    }
    pthread_mutex_unlock(&shelf->mutex);
}

static void catch_up(struct wf_watcher *watcher) {
    const struct text *text;
    LIST_FOREACH(text, &watcher->shelf->texts, link) {
        if (!is(&text->run, watcher->run.data) || !is(&text->tenant, watcher->tenant.data))
            continue;
        const struct wf_str words = wf_buf_str(&text->words);
        write_event(&watcher->queue, text->step.data, &words);
    }
}

struct wf_watcher *wf_watcher_open(struct wf_feeds *feeds, const char *tenant, const char *run,
                                   bool is_back) {
    struct wf_watcher *watcher = wf_calloc(1, sizeof *watcher);
    wf_buf_puts(&watcher->tenant, tenant);
    wf_buf_puts(&watcher->run, run);
    pthread_cond_init(&watcher->changed, NULL);
    watcher->shelf = lock_shelf(feeds, run);
    LIST_INSERT_HEAD(&watcher->shelf->watchers, watcher, link);
    watcher->is_back = is_back;
    catch_up(watcher);
    pthread_mutex_unlock(&watcher->shelf->mutex);
    return watcher;
}

void wf_watcher_close(struct wf_watcher *watcher) {
    pthread_mutex_lock(&watcher->shelf->mutex);
    LIST_REMOVE(watcher, link);
    pthread_mutex_unlock(&watcher->shelf->mutex);
    pthread_cond_destroy(&watcher->changed);
    wf_buf_free(&watcher->tenant);
    wf_buf_free(&watcher->run);
    wf_buf_free(&watcher->queue);
    free(watcher);
}

void wf_watcher_drain(struct wf_watcher *watcher, bool before_answer, struct wf_buf *out) {
    pthread_mutex_lock(&watcher->shelf->mutex);
    if (watcher->is_behind || (watcher->is_back && (before_answer || watcher->queue.length))) {
        watcher->is_back = false;
        write_event(out, NULL, NULL);
    }
    if (watcher->is_behind) {
        watcher->is_behind = false;
        wf_buf_truncate(&watcher->queue, 0);
        catch_up(watcher);
    }
    wf_buf_add(out, watcher->queue.data, watcher->queue.length);
    wf_buf_truncate(&watcher->queue, 0);
    pthread_mutex_unlock(&watcher->shelf->mutex);
}

bool wf_watcher_await(struct wf_watcher *watcher, int64_t deadline_ms) {
    pthread_mutex_lock(&watcher->shelf->mutex);
    while (!watcher->queue.length && !watcher->has_ending &&
           wf_wait_until(&watcher->changed, &watcher->shelf->mutex, deadline_ms))
        continue;
    const bool is_due = watcher->has_ending || wf_monotonic_ms() >= deadline_ms;
    watcher->has_ending = false;
    pthread_mutex_unlock(&watcher->shelf->mutex);
    return is_due;
}
