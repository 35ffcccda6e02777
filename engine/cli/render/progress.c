#include "cli/render/progress.h"

#include "base/clock.h"
#include "base/map.h"
#include "cli/render/describe.h"
#include "cli/render/live_text.h"
#include "cli/signals.h"
#include "io/cancel.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
    MOST_REMEMBERED = 1000,
    FRAME_MS = 80,
    MAX_LIVE_ROWS = 8,
    PLAIN_ITEMS_EVERY_MS = 5000,
    MAX_NOTES_PER_LOOP = 5,
    MOST_HELD_BYTES = 4096,
    DETAIL_COLUMN = WF_LABEL_COLUMNS + 17,
};

/* A step that has started and not ended. */
struct active {
    TAILQ_ENTRY(active) link;
    struct wf_arena arena; /* holds this too */
    const char *step, *what;
    const char *call; /* its tool and paths, once a call with paths has ended */
    int64_t started_ms, reported_ms;
    int64_t done, failed, waiting, total; /* `total` is -1 without `for_each` */
    bool chooses_tools;
    struct wf_live_text text;
};

/* How often one kind of note came from the items of one loop. */
struct loop_notes {
    const char *label, *step;
    int64_t count;
};

struct wf_progress {
    struct wf_arena arena;
    const char *run;
    enum wf_verbosity verbosity;
    bool is_live;
    pthread_t painter;

    pthread_mutex_t lock; /* guards all below, and `arena` */
    pthread_cond_t changed;
    bool stop, is_urgent;
    struct wf_page page;          /* lines not yet written */
    TAILQ_HEAD(, active) running; /* oldest first */
    struct wf_map by_step, loops;
    struct wf_map shown; /* a line's key -> the pass that showed it */
    int64_t pass;
    size_t columns, drawn_rows, frame;
};

/* A run is executed again after each question and each sleep. A long first pass into a file or a
 * pipe is not worth remembering whole. */
static bool is_repeat(struct wf_progress *progress, const char *label, const char *step,
                      const char *detail) {
    const bool is_news = progress->pass == 1 && progress->shown.count >= MOST_REMEMBERED;
    if (is_news && !progress->page.stream->is_terminal)
        return false;
    const char *const parts[] = {label, step, detail};
    struct wf_buf key = {0};
    for (size_t i = 0; i < WF_COUNT(parts); i++) {
        wf_buf_puts(&key, parts[i] ? parts[i] : "");
        wf_buf_putc(&key, '\n');
    }
    struct wf_map_entry *entry = wf_map_entry(&progress->shown, wf_buf_str(&key));
    wf_buf_free(&key);
    if (!entry->number)
        entry->number = progress->pass;
    return entry->number < progress->pass;
}

static void start_line(struct wf_page *page, enum wf_style style, const char *label,
                       const char *step) {
    wf_page_label(page, style, label);
    wf_page_text(page, WF_PLAIN, step);
}

static size_t next_column(const struct wf_page *page) {
    return page->column + 2 > DETAIL_COLUMN ? page->column + 2 : DETAIL_COLUMN;
}

static void put_detail(struct wf_progress *progress, enum wf_style style, const char *text) {
    struct wf_page *page = &progress->page;
    if (!text || !text[0] || next_column(page) + sizeof "..." > progress->columns)
        return;
    wf_page_pad(page, next_column(page));
    wf_page_clipped(page, style, text, progress->columns);
}

static const char *items_of(struct wf_arena *arena, const struct active *active) {
    return wf_describe_items(arena, WF_OBJECT_OF(arena, {"done", wf_int(arena, active->done)},
                                                 {"failed", wf_int(arena, active->failed)},
                                                 {"waiting", wf_int(arena, active->waiting)},
                                                 {"total", wf_int(arena, active->total)}));
}

static const char *what_of(const struct wf_value *data) {
    return wf_field(data, wf_get_text(data, "tool") ? "tool" : "kind");
}

static void forget(struct wf_progress *progress, struct active *active) {
    wf_map_put(&progress->by_step, active->step, NULL);
    TAILQ_REMOVE(&progress->running, active, link);
    wf_live_text_free(&active->text);
    struct wf_arena arena = active->arena;
    wf_arena_release(&arena);
}

static void on_run_started(struct wf_progress *progress, const char *step,
                           const struct wf_value *data) {
    (void)step;
    if (progress->pass > 1)
        return;
    const char *label = wf_get_bool(data, "rollback", false)     ? "Undoing"
                        : wf_get_bool(data, "cancelling", false) ? "Cancelling"
                        : wf_get_bool(data, "resumed", false)    ? "Resuming"
                                                                 : "Running";
    start_line(&progress->page, WF_GOOD, label, wf_field(data, "workflow"));
    WF_PAGE_LINE(&progress->page, WF_DIM, " (run %s)", progress->run);
}

static void on_step_started(struct wf_progress *progress, const char *step,
                            const struct wf_value *data) {
    if (wf_map_get(&progress->by_step, step))
        return;
    struct wf_arena arena = {0};
    struct active *active = WF_NEW(&arena, struct active);
    *active = (struct active){
        .step = wf_strdup(&arena, step),
        .what = wf_strdup(&arena, what_of(data)),
        .started_ms = wf_monotonic_ms(),
        .total = -1,
        .chooses_tools = WF_IS_ONE_OF(wf_get_text(data, "kind"), "route", "agent", "plan"),
    };
    active->arena = arena;
    active->reported_ms = active->started_ms;
    TAILQ_INSERT_TAIL(&progress->running, active, link);
    wf_map_put(&progress->by_step, step, active);
}

static const char *label_of(const char *status) {
    static const char *const labels[][2] = {
        {"succeeded", "Done"},  {"kept", "Kept"},       {"failed", "Failed"},
        {"partial", "Partial"}, {"skipped", "Skipped"}, {"waiting", "Waiting"},
    };
    for (size_t i = 0; i < WF_COUNT(labels); i++)
        if (wf_text_equal(status, labels[i][0]))
            return labels[i][1];
    return "Stopped";
}

/* The start of the JSON of a `set`'s list or object tells a person nothing. */
static const char *telling_summary(const struct wf_value *data) {
    const char *summary = wf_field(data, "summary");
    const bool is_json = summary[0] == '[' || summary[0] == '{';
    return is_json && wf_text_equal(wf_get_text(data, "kind"), "set") ? NULL : summary;
}

static void on_step_finished(struct wf_progress *progress, const char *step,
                             const struct wf_value *data) {
    struct wf_page *page = &progress->page;
    struct wf_arena *scratch = &page->scratch;
    struct active *active = wf_map_get(&progress->by_step, step);
    const char *items = active && active->total >= 0 ? items_of(scratch, active) : NULL;
    const char *facts = active && active->call ? wf_strdup(scratch, active->call) : what_of(data);
    if (active)
        forget(progress, active);
    const char *status = wf_field(data, "status");
    if (progress->verbosity < WF_SHOW_STEPS || wf_get(data, "outdated") ||
        is_repeat(progress, "step", step, status))
        return;
    const bool succeeded = wf_text_equal(status, "succeeded");
    const bool kept = succeeded && wf_get_bool(data, "kept", false);
    const int64_t ms = wf_get_int(data, "ms", 0);
    if (wf_text_equal(wf_get_text(data, "decided_by"), "fallback"))
        facts = wf_format(scratch, "%s, by fallback", facts);
    if (items)
        facts = wf_format(scratch, "%s, %s", facts, items);
    if (ms > 0 && !kept)
        facts = wf_format(scratch, "%s, %s", facts, wf_format_duration(scratch, ms));
    status = kept ? "kept" : status;
    start_line(page, wf_status_style(status), label_of(status), step);
    put_detail(progress, WF_DIM, facts);
    if ((succeeded && !items) || wf_text_equal(status, "skipped"))
        put_detail(progress, WF_PLAIN, telling_summary(data));
    else
        put_detail(progress, WF_PLAIN, wf_get_text(wf_get(data, "error"), "message"));
    wf_page_newline(page);
}

static void on_items(struct wf_progress *progress, const char *step, const struct wf_value *data) {
    struct active *active = wf_map_get(&progress->by_step, step);
    if (!active)
        return;
    active->done = wf_get_int(data, "done", 0);
    active->failed = wf_get_int(data, "failed", 0);
    active->waiting = wf_get_int(data, "waiting", 0);
    active->total = wf_get_int(data, "total", 0);
    if (progress->is_live || wf_monotonic_ms() - active->reported_ms < PLAIN_ITEMS_EVERY_MS)
        return;
    active->reported_ms = wf_monotonic_ms();
    start_line(&progress->page, WF_ACCENT, "Working", step);
    put_detail(progress, WF_DIM, wf_describe_items(&progress->page.scratch, data));
    wf_page_newline(&progress->page);
}

/* A loop of 100,000 items may have the same thing to say of each. */
static bool is_one_too_many(struct wf_progress *progress, const char *label, const char *step) {
    const int length = (int)strcspn(step, "[");
    if (!step[length])
        return false;
    const char *key = wf_format(&progress->page.scratch, "%s %.*s", label, length, step);
    struct loop_notes *notes = wf_map_get(&progress->loops, key);
    if (!notes) {
        notes = WF_NEW(&progress->arena, struct loop_notes);
        *notes = (struct loop_notes){label, wf_strndup(&progress->arena, step, (size_t)length), 0};
        wf_map_put(&progress->loops, key, notes);
    }
    return ++notes->count > MAX_NOTES_PER_LOOP;
}

/* Notes are never cut to the terminal's width: nothing later says them again. */
static void put_note(struct wf_progress *progress, const char *label, const char *step,
                     const char *message, const char *hint) {
    struct wf_page *page = &progress->page;
    if (is_one_too_many(progress, label, step) || is_repeat(progress, label, step, message))
        return;
    start_line(page, wf_text_equal(label, "Failed") ? WF_BAD : WF_NOTICE, label, step);
    if (step[0])
        wf_page_pad(page, next_column(page));
    wf_page_block(page, WF_PLAIN, message);
    if (hint) {
        wf_page_pad(page, WF_LABEL_COLUMNS);
        wf_page_put(page, WF_ACCENT, "hint: ");
        wf_page_block(page, WF_PLAIN, hint);
    }
}

/* "file.read notes.md" */
static const char *describe_call(struct wf_arena *arena, const struct wf_value *data) {
    const struct wf_value *paths = wf_get(data, "paths");
    return paths ? wf_format(arena, "%s %s", wf_field(data, "tool"), wf_joined(arena, paths, " "))
                 : wf_field(data, "tool");
}

/* Most calls are told of by their step's line. An item has none, and an agent makes many. */
static void on_call(struct wf_progress *progress, const char *step, const struct wf_value *data) {
    const char *failure = wf_get_text(wf_get(data, "error"), "message");
    struct active *active = wf_map_get(&progress->by_step, step);
    struct wf_arena *scratch = &progress->page.scratch;
    const bool has_paths = wf_get(data, "paths") != NULL;
    if (failure && strchr(step, '[')) {
        put_note(progress, "Failed", step, failure, NULL);
    } else if (active && !active->chooses_tools) {
        active->call = has_paths ? wf_strdup(&active->arena, describe_call(scratch, data)) : NULL;
    } else if (active ? wf_get_text(data, "tool") != NULL
                      : has_paths && !is_one_too_many(progress, "Called", step)) {
        start_line(&progress->page, failure ? WF_NOTICE : WF_ACCENT, "Called", step);
        put_detail(progress, WF_DIM,
                   wf_format(scratch, "%s, %s", describe_call(scratch, data),
                             wf_format_duration(scratch, wf_get_int(data, "ms", 0))));
        put_detail(progress, WF_PLAIN, failure);
        wf_page_newline(&progress->page);
    }
}

static void on_retry(struct wf_progress *progress, const char *step, const struct wf_value *data) {
    struct wf_arena *scratch = &progress->page.scratch;
    const char *wait = wf_format_duration(scratch, wf_get_int(data, "wait_ms", 0));
    put_note(progress, "Retrying", step,
             wf_format(scratch, "in %s: %s", wait, wf_field(data, "message")), NULL);
}

static void on_warning(struct wf_progress *progress, const char *step,
                       const struct wf_value *data) {
    put_note(progress, "Warning", step, wf_field(data, "message"), wf_get_text(data, "hint"));
}

/* A step that is refused says so itself, but an item or a model's call has no line. */
static void on_refusal(struct wf_progress *progress, const char *step,
                       const struct wf_value *data) {
    if (wf_get_bool(data, "by_model", false) || strchr(step, '['))
        put_note(progress, "Refused", step, wf_field(data, "message"), wf_get_text(data, "hint"));
}

static const struct {
    void (*show)(struct wf_progress *progress, const char *step, const struct wf_value *data);
    enum wf_verbosity from;
    const char *label; /* in place of `show`, for an event that is only a message */
} handlers[WF_EVENT_TYPE_COUNT] = {
    [WF_EVENT_RUN_STARTED] = {on_run_started, WF_SHOW_STEPS, NULL},
    [WF_EVENT_STEP_STARTED] = {on_step_started, WF_SHOW_ANSWERS, NULL},
    [WF_EVENT_STEP_FINISHED] = {on_step_finished, WF_SHOW_ANSWERS, NULL},
    [WF_EVENT_ITEMS] = {on_items, WF_SHOW_STEPS, NULL},
    [WF_EVENT_CALL] = {on_call, WF_SHOW_ANSWERS, NULL},
    [WF_EVENT_RETRY] = {on_retry, WF_SHOW_ANSWERS, NULL},
    [WF_EVENT_REPAIR] = {NULL, WF_SHOW_STEPS, "Repairing"},
    [WF_EVENT_COMPACTION] = {NULL, WF_SHOW_STEPS, "Compacted"},
    [WF_EVENT_FALLBACK] = {NULL, WF_SHOW_WARNINGS, "Fallback"},
    [WF_EVENT_REFUSAL] = {on_refusal, WF_SHOW_WARNINGS, NULL},
    [WF_EVENT_WARNING] = {on_warning, WF_SHOW_WARNINGS, NULL},
};

/* With no step running, the next event follows a `set` at once, and its line can go with that. */
static bool can_hold_back(const struct wf_progress *progress, const struct wf_event *event) {
    return event->type == WF_EVENT_STEP_FINISHED && TAILQ_EMPTY(&progress->running) &&
           progress->page.text.length < MOST_HELD_BYTES &&
           wf_text_equal(wf_get_text(event->data, "kind"), "set");
}

/* An item or a round has no row of its own. A step's first words do not wait for the next frame. */
static void follow_text(struct wf_progress *progress, const struct wf_event *event) {
    pthread_mutex_lock(&progress->lock);
    const struct wf_map_entry *row = NULL;
    for (size_t end = strlen(event->step); end && !(row && row->pointer); end--)
        if (strchr("[#/", event->step[end]))
            row = wf_map_find(&progress->by_step, (struct wf_str){event->step, end});
    struct active *active = row ? row->pointer : NULL;
    if (active && wf_live_text_take(&active->text, event) && active->total < 0) {
        progress->is_urgent = true;
        pthread_cond_signal(&progress->changed);
    }
    pthread_mutex_unlock(&progress->lock);
}

static void notify(void *context, const struct wf_event *event) {
    struct wf_progress *progress = context;
    if (progress->is_live && event->step && wf_event_is_about_text(event))
        follow_text(progress, event);
    const char *label = handlers[event->type].label, *step = event->step ? event->step : "";
    if ((!handlers[event->type].show && !label) || progress->verbosity < handlers[event->type].from)
        return;
    pthread_mutex_lock(&progress->lock);
    if (label)
        put_note(progress, label, step, wf_field(event->data, "message"), NULL);
    else
        handlers[event->type].show(progress, step, event->data);
    if (!progress->is_live && !can_hold_back(progress, event))
        wf_page_flush(&progress->page);
    pthread_mutex_unlock(&progress->lock);
}

static void draw_row(struct wf_progress *progress, const struct active *active, int64_t now_ms) {
    static const char *const spinner[] = {"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"};
    struct wf_page *page = &progress->page;
    const char *facts = active->what;
    if (active->total >= 0)
        facts = wf_format(&page->scratch, "%s, %s", facts, items_of(&page->scratch, active));
    const int64_t seconds = (now_ms - active->started_ms) / 1000;
    if (seconds)
        facts = wf_format(&page->scratch, "%s, %s", facts,
                          wf_format_duration(&page->scratch, seconds * 1000));
    wf_page_pad(page, WF_LABEL_COLUMNS - 2);
    wf_page_put(page, WF_ACCENT, "%s ", spinner[progress->frame % WF_COUNT(spinner)]);
    wf_page_clipped(page, WF_BOLD, active->step, progress->columns);
    put_detail(progress, WF_DIM, facts);
    wf_page_newline(page);
    progress->drawn_rows++;
}

static void draw_active(struct wf_progress *progress, struct wf_screen screen) {
    struct wf_page *page = &progress->page;
    const int64_t now_ms = wf_monotonic_ms();
    size_t rows = 0, hidden = 0, writers = 0;
    for (const struct active *at = TAILQ_FIRST(&progress->running); at; at = TAILQ_NEXT(at, link)) {
        const bool fits = rows < MAX_LIVE_ROWS && rows + 3 < screen.rows;
        rows += fits;
        hidden += !fits;
        writers += fits && at->text.tail.length;
    }
    const size_t share = writers ? (screen.rows - rows - 3) / writers : 0;
    for (const struct active *at = TAILQ_FIRST(&progress->running); rows--;
         at = TAILQ_NEXT(at, link)) {
        draw_row(progress, at, now_ms);
        progress->drawn_rows += wf_live_text_draw(&at->text, page, screen.columns, share);
    }
    const char *footer = hidden ? wf_format(&page->scratch, "and %zu more", hidden) : NULL;
    if (wf_signals_interrupted())
        footer = "Stopping. Press Ctrl-C again not to wait for effects.";
    if (footer) {
        wf_page_pad(page, WF_LABEL_COLUMNS);
        wf_page_clipped(page, WF_DIM, footer, screen.columns);
        wf_page_newline(page);
        progress->drawn_rows++;
    }
}

/* One write erases the last frame, adds the new lines and draws the next, so nothing flickers. */
static void paint(struct wf_progress *progress) {
    struct wf_page *page = &progress->page;
    const struct wf_screen screen = wf_stream_screen(page->stream);
    struct wf_buf lines = page->text;
    page->text = (struct wf_buf){0};
    if (progress->drawn_rows)
        wf_buf_printf(&page->text, "\r\033[%zuA\033[J", progress->drawn_rows);
    wf_buf_puts(&page->text, wf_buf_text(&lines));
    wf_buf_free(&lines);
    progress->columns = screen.columns;
    progress->drawn_rows = 0;
    progress->frame += !progress->is_urgent;
    progress->is_urgent = false;
    if (!progress->stop)
        draw_active(progress, screen);
    struct wf_page frame = *page;
    *page = (struct wf_page){.stream = frame.stream};
    /* A terminal that is slow, or paused with Ctrl-S, must not hold up the run. */
    pthread_mutex_unlock(&progress->lock);
    wf_page_flush(&frame);
    pthread_mutex_lock(&progress->lock);
}

static void *paint_until_stopped(void *context) {
    struct wf_progress *progress = context;
    pthread_mutex_lock(&progress->lock);
    while (!progress->stop) {
        if (!progress->is_urgent)
            wf_wait_until(&progress->changed, &progress->lock, wf_monotonic_ms() + FRAME_MS);
        paint(progress);
    }
    paint(progress);
    pthread_mutex_unlock(&progress->lock);
    return NULL;
}

struct wf_progress *wf_progress_new(struct wf_stream *stream, const char *run,
                                    enum wf_verbosity verbosity) {
    struct wf_progress *progress = wf_calloc(1, sizeof *progress);
    progress->run = wf_strdup(&progress->arena, run);
    progress->verbosity = verbosity;
    progress->page.stream = stream;
    TAILQ_INIT(&progress->running);
    progress->by_step.arena = progress->shown.arena = &progress->arena;
    pthread_mutex_init(&progress->lock, NULL);
    pthread_cond_init(&progress->changed, NULL);
    return progress;
}

struct wf_observer wf_progress_begin(struct wf_progress *progress) {
    progress->pass++;
    progress->stop = false;
    progress->loops = (struct wf_map){.arena = &progress->arena};
    progress->columns = wf_stream_screen(progress->page.stream).columns;
    progress->is_live =
        progress->verbosity >= WF_SHOW_ANSWERS && progress->page.stream->can_redraw &&
        pthread_create(&progress->painter, NULL, paint_until_stopped, progress) == 0;
    return (struct wf_observer){notify, progress};
}

void wf_progress_end(struct wf_progress *progress) {
    if (progress->is_live) {
        pthread_mutex_lock(&progress->lock);
        progress->stop = true;
        pthread_cond_signal(&progress->changed);
        pthread_mutex_unlock(&progress->lock);
        pthread_join(progress->painter, NULL);
    }
    while (!TAILQ_EMPTY(&progress->running))
        forget(progress, TAILQ_FIRST(&progress->running));
    for (size_t i = 0; i < progress->loops.capacity; i++) {
        const struct wf_map_entry *entry = &progress->loops.entries[i];
        const struct loop_notes *notes = entry->key.ptr ? entry->pointer : NULL;
        if (notes && notes->count > MAX_NOTES_PER_LOOP)
            put_note(progress, notes->label, notes->step,
                     wf_format(&progress->arena, "and %lld more; 'wfrun logs' has them all",
                               (long long)notes->count - MAX_NOTES_PER_LOOP),
                     NULL);
    }
    wf_page_flush(&progress->page);
}

void wf_progress_free(struct wf_progress *progress) {
    pthread_cond_destroy(&progress->changed);
    pthread_mutex_destroy(&progress->lock);
    wf_arena_release(&progress->arena);
    free(progress);
}
