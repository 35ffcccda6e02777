#include "trigger/lookout.h"

#include "app/service.h"
#include "base/file.h"
#include "journal/signals.h"
#include "trigger/brings.h"
#include "trigger/fire.h"
#include "trigger/inbox.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    BATCH = 32, /* firings of one trigger, before the others have their turn */
    FIRST_PAUSE_MS = 500,
    LONGEST_PAUSE_MS = 30000,
    LATE_MS = 60000,         /* beyond it, a time counts as missed */
    OTHER_SERVERS_MS = 1000, /* what they get to fire a time that this one has missed */
    SCAN_REST_MS = 200,
    FILES_FOR_A_MS_OF_REST = 20,
};
#define NEVER INT64_MAX

/* What is remembered of one trigger. */
struct post {
    int64_t id;
    int64_t awake_ms;           /* since when it could have fired */
    int64_t pause_ms, retry_ms; /* after a firing was put off */
    int64_t position, next_ms;  /* the latter follows from the former */
    int64_t last_event;         /* up to which there is none for it */
    struct wf_inbox inbox;
    bool needs_scan;
    int64_t scanned_ms;
};

struct wf_lookout {
    struct wf_lookout_owner owner;
    uint64_t generation;
    struct post *posts; /* one for each of the table's triggers */
    size_t count;
    bool has_work;
};

struct look {
    const struct wf_lookout_owner *owner;
    const struct wf_trigger_host *host;
    struct wf_journal *journal;
    const struct wf_live_trigger *trigger;
    struct post *post;
    const struct wf_value *row;
    struct wf_arena *arena;
    int64_t now_ms;
};

static int64_t earlier(int64_t a, int64_t b) { return a < b ? a : b; }

static void put_off(const struct look *look, const struct wf_error *err) {
    struct post *post = look->post;
    if (!post->pause_ms && err->kind != WF_ERR_CONFLICT)
        look->owner->complain(look->owner->context, look->trigger, err);
    post->pause_ms =
        post->pause_ms ? earlier(2 * post->pause_ms, LONGEST_PAUSE_MS) : FIRST_PAUSE_MS;
    post->retry_ms = look->now_ms + post->pause_ms;
}

/* False when it is to be tried again at `retry_ms`. */
static bool fire(const struct look *look, struct wf_arrival arrival) {
    struct wf_arena scratch = {0};
    struct wf_error err;
    arrival.now_ms = look->now_ms;
    const struct wf_fired fired =
        wf_trigger_fire(look->host, &scratch, look->trigger, &arrival, &err);
    wf_arena_release(&scratch);
    if (fired.is_put_off) {
        put_off(look, &err);
        return false;
    }
    if (fired.outcome == WF_FATE_REFUSED)
        look->owner->complain(look->owner->context, look->trigger, &err);
    look->post->pause_ms = 0;
    return true;
}

/* It searches back from now, so that a long absence costs no more than a short one. */
static int64_t latest_time(const struct wf_trigger *spec, int64_t first_ms, int64_t now_ms) {
    int64_t latest_ms = first_ms;
    for (int64_t back_ms = 1000; latest_ms == first_ms && now_ms - back_ms > first_ms;
         back_ms *= 2) {
        const int64_t time_ms = wf_trigger_next(spec, now_ms - back_ms);
        latest_ms = time_ms <= now_ms ? time_ms : latest_ms;
    }
    for (int64_t time_ms; (time_ms = wf_trigger_next(spec, latest_ms)) <= now_ms;)
        latest_ms = time_ms;
    return latest_ms;
}

static const char *time_text(const struct look *look, int64_t time_ms) {
    return wf_text(wf_trigger_time(look->arena, time_ms));
}

static int64_t skip_time(const struct look *look, int64_t time_ms, const char *why,
                         const char *also) {
    struct wf_firing firing = {.trigger = look->trigger->id,
                               .position = time_ms,
                               .label = time_text(look, time_ms),
                               .reason = wf_format(look->arena, "skipped: %s%s%s", why,
                                                   also ? "; " : "", also ? also : ""),
                               .now_ms = look->now_ms,
                               .outcome = WF_FATE_FILTERED};
    struct wf_error err;
    if (wf_journal_record_firing(look->journal, look->arena, &firing, &err))
        return look->now_ms;
    put_off(look, &err);
    return look->post->retry_ms;
}

/* A time that comes while the last run goes on is a missed one. That run's end is a commit. */
static int64_t look_at_clock(const struct look *look) {
    const struct wf_trigger *spec = look->trigger->spec;
    struct post *post = look->post;
    const int64_t position = wf_get_int(look->row, "position", 0), now_ms = look->now_ms;
    if (!post->next_ms || post->position != position)
        post->next_ms = wf_trigger_next(spec, post->position = position);
    const char *holder =
        look->trigger->program->workflow->concurrency ? NULL : wf_get_text(look->row, "held_by");
    if (post->next_ms > now_ms)
        return post->next_ms;
    if (holder && spec->missed != WF_MISSED_SKIP)
        return NEVER;
    const int64_t time_ms =
        spec->missed == WF_MISSED_ALL ? post->next_ms : latest_time(spec, post->next_ms, now_ms);
    const char *note = time_ms == post->next_ms
                           ? NULL
                           : wf_format(look->arena, "the earlier times since %s were missed",
                                       time_text(look, post->next_ms));
    if (holder)
        return skip_time(look, time_ms, wf_format(look->arena, "run %s had not ended", holder),
                         note);
    if (spec->missed == WF_MISSED_SKIP && (time_ms < post->awake_ms || now_ms - time_ms > LATE_MS))
        return now_ms < time_ms + OTHER_SERVERS_MS
                   ? earlier(time_ms + OTHER_SERVERS_MS, wf_trigger_next(spec, time_ms))
                   : skip_time(look, time_ms, "it could not fire on time", note);
    const struct wf_arrival arrival = {.brings = wf_time_brings(look->arena, spec, time_ms),
                                       .position = time_ms,
                                       .label = time_text(look, time_ms),
                                       .note = note};
    return fire(look, arrival) ? now_ms : post->retry_ms;
}

static int64_t look_at_events(const struct look *look) {
    struct post *post = look->post;
    const int64_t position = wf_get_int(look->row, "position", 0);
    const struct wf_signal_query query = {look->trigger->tenant, look->trigger->name,
                                          position > post->last_event ? position : post->last_event,
                                          BATCH};
    struct wf_error err;
    int64_t newest;
    const struct wf_value *events =
        wf_journal_last_signal(look->journal, &newest, &err)
            ? wf_journal_signals(look->journal, look->arena, query, &err)
            : NULL;
    if (!events) {
        put_off(look, &err);
        return post->retry_ms;
    }
    for (size_t i = 0; i < events->count; i++) {
        const struct wf_value *event = events->items[i];
        const struct wf_arrival arrival = {
            .brings = wf_with(look->arena, wf_with(look->arena, event, "id", NULL), "value",
                              wf_or_null(wf_get(event, "value"))),
            .position = wf_get_int(event, "id", 0),
            .label = wf_get_text(event, "key")};
        if (!fire(look, arrival))
            return post->retry_ms;
    }
    if (events->count == BATCH)
        return look->now_ms;
    post->last_event = newest;
    return NEVER;
}

/* False when the later files must wait for it: it was put off, or is still being read. */
static bool handle_file(const struct look *look, const char *folder, struct wf_inbox_file *file) {
    struct wf_error err;
    const enum wf_inbox_reading reading = wf_inbox_read(file, folder, &err);
    if (reading == WF_INBOX_PARTLY_READ) {
        look->post->retry_ms = look->now_ms;
        return false;
    }
    if (reading == WF_INBOX_CHANGING) {
        file->settled_ms = look->now_ms + WF_SETTLE_MS;
        look->post->needs_scan = true;
        return true;
    }
    if (reading == WF_INBOX_UNREADABLE) {
        wf_trigger_log(look->host, look->trigger, WF_FATE_REFUSED, file->path, err.message,
                       look->now_ms);
        look->owner->complain(look->owner->context, look->trigger, &err);
        return file->is_handled = true;
    }
    const struct wf_arrival arrival = {
        .brings =
            wf_file_brings(look->arena, file->path, file->bytes, file->sha256.hex, look->now_ms),
        .key = wf_format(look->arena, "t%" PRId64 " %s %s", look->trigger->id, file->sha256.hex,
                         file->path),
        .label = file->path};
    /* All of this stays when the file is renamed or moved, and none but the content in a copy. */
    const char *itself = wf_format(
        look->arena, "t%" PRId64 " file %s %" PRId64 " %" PRId64 " %" PRId64, look->trigger->id,
        file->sha256.hex, file->inode, file->born_ns, file->modified_ns);
    const bool is_known = wf_journal_has_firing(look->journal, itself),
               is_known_here = wf_journal_has_firing(look->journal, arrival.key);
    if (is_known && !is_known_here) {
        wf_trigger_log(look->host, look->trigger, WF_FATE_REPEATED, file->path,
                       "it has made a run under another name", look->now_ms);
        wf_journal_remember_key(look->journal, arrival.key);
    }
    file->is_handled = is_known || is_known_here || fire(look, arrival);
    if (!is_known && wf_journal_has_firing(look->journal, arrival.key))
        wf_journal_remember_key(look->journal, itself);
    return file->is_handled;
}

static int64_t look_at_files(const struct look *look) {
    struct post *post = look->post;
    struct wf_inbox *inbox = &post->inbox;
    const struct wf_inbox_place place = {
        wf_path_join(look->arena, look->host->tenants, look->trigger->tenant),
        look->trigger->spec->subject, look->owner->watch, look->owner->context};
    const int64_t rested_ms =
        post->scanned_ms + SCAN_REST_MS + (int64_t)inbox->count / FILES_FOR_A_MS_OF_REST;
    if (post->needs_scan && (look->now_ms >= rested_ms || look->now_ms < post->scanned_ms)) {
        wf_inbox_scan(inbox, &place, look->now_ms);
        post->needs_scan = false;
        post->scanned_ms = look->now_ms;
    }
    int64_t next_ms = NEVER;
    for (size_t i = 0, handled = 0; i < inbox->count; i++) {
        struct wf_inbox_file *file = &inbox->files[i];
        /* The wall clock may have been set back. */
        file->settled_ms = earlier(file->settled_ms, look->now_ms + WF_SETTLE_MS);
        if (!file->is_handled && file->settled_ms <= look->now_ms && handled++ < BATCH &&
            !handle_file(look, place.folder, file))
            return post->retry_ms;
        next_ms = file->is_handled ? next_ms : earlier(next_ms, file->settled_ms);
    }
    return post->needs_scan ? earlier(next_ms, rested_ms) : next_ms;
}

static void free_posts(struct wf_lookout *lookout) {
    for (size_t i = 0; i < lookout->count; i++)
        wf_arena_release(&lookout->posts[i].inbox.arena);
    free(lookout->posts);
}

/* After an edit, a file that was filtered or refused is judged again. */
static void follow_table(struct wf_lookout *lookout, const struct wf_trigger_table *table,
                         int64_t now_ms) {
    struct post *posts = wf_calloc(table->count + 1, sizeof *posts);
    lookout->has_work = false;
    for (size_t i = 0; i < table->count; i++) {
        const struct wf_live_trigger *trigger = &table->triggers[i];
        if (!trigger->spec || trigger->kind == WF_TRIGGER_WEBHOOK)
            continue;
        lookout->has_work = true;
        posts[i] = (struct post){.id = trigger->id, .awake_ms = now_ms, .needs_scan = true};
        for (struct post *old = lookout->posts; old && old < lookout->posts + lookout->count;
             old++) {
            if (old->id != trigger->id)
                continue;
            posts[i].awake_ms = old->awake_ms;
            posts[i].inbox = old->inbox;
            old->inbox = (struct wf_inbox){0};
        }
        for (size_t k = 0; k < posts[i].inbox.count; k++)
            posts[i].inbox.files[k].is_handled = false;
    }
    free_posts(lookout);
    lookout->posts = posts;
    lookout->count = table->count;
    lookout->generation = table->generation;
}

static int64_t look_at(const struct look *look) {
    const struct post *post = look->post;
    if (!look->row || wf_get_int(look->row, "paused", 0))
        return NEVER;
    if (look->now_ms < post->retry_ms && post->retry_ms - look->now_ms <= LONGEST_PAUSE_MS)
        return post->retry_ms;
    return look->trigger->kind == WF_TRIGGER_FILES   ? look_at_files(look)
           : look->trigger->kind == WF_TRIGGER_EVENT ? look_at_events(look)
                                                     : look_at_clock(look);
}

int64_t wf_lookout_fire_due(struct wf_lookout *lookout, const struct wf_trigger_table *table,
                            int64_t now_ms) {
    if (lookout->generation != table->generation)
        follow_table(lookout, table, now_ms);
    if (!lookout->has_work)
        return NEVER;
    struct wf_arena arena = {0};
    struct wf_error err;
    struct look look = {.owner = &lookout->owner,
                        .host = table->host,
                        .journal = wf_app_served_journal(table->host->app),
                        .arena = &arena,
                        .now_ms = now_ms};
    const struct wf_value *rows = wf_journal_triggers(look.journal, &arena, &err);
    int64_t next_ms = rows ? NEVER : now_ms + LONGEST_PAUSE_MS;
    if (!rows)
        lookout->owner.complain(lookout->owner.context, NULL, &err);
    struct wf_map by_id = {.arena = &arena};
    for (size_t i = 0; i < wf_count(rows); i++)
        wf_map_put(&by_id, wf_format(&arena, "%" PRId64, wf_get_int(rows->items[i], "id", 0)),
                   rows->items[i]);
    for (size_t i = 0; i < table->count; i++) {
        look.trigger = &table->triggers[i];
        look.post = &lookout->posts[i];
        look.row = wf_map_get(&by_id, wf_format(&arena, "%" PRId64, look.post->id));
        next_ms = earlier(next_ms, look_at(&look));
    }
    wf_arena_release(&arena);
    return next_ms > now_ms ? next_ms : now_ms;
}

void wf_lookout_notice_files(struct wf_lookout *lookout) {
    for (size_t i = 0; i < lookout->count; i++)
        lookout->posts[i].needs_scan = true;
}

struct wf_lookout *wf_lookout_new(struct wf_lookout_owner owner) {
    struct wf_lookout *lookout = wf_calloc(1, sizeof *lookout);
    lookout->owner = owner;
    return lookout;
}

void wf_lookout_free(struct wf_lookout *lookout) {
    if (lookout)
        free_posts(lookout);
    free(lookout);
}
