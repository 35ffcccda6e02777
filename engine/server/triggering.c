#include "server/triggering.h"

#include "app/service.h"
#include "base/clock.h"
#include "base/file.h"
#include "io/pool.h"
#include "journal/watch.h"
#include "server/log.h"
#include "trigger/fire.h"
#include "trigger/lookout.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SAVE_MS = 50,       /* for an editor to finish */
    SWEEP_MS = 60000,   /* for the changes of which no notice comes, as on a network's disk */
    BLIND_MS = 2000,    /* the same, where the system has no watches left to give */
    UNSETTLED_MS = 250, /* while the folder is away, or a workflow is being written */
    CHANGES = IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_MOVE_SELF,
};

struct wf_triggering {
    struct wf_journal *journal;
    struct wf_triggers *triggers;
    struct wf_cancel *stop;
    pthread_t thread;
    bool has_thread;
    int edits, files;      /* inotify, of the workflows and of the triggers' files; or -1 */
    int reloads;           /* an eventfd, which wakes the thread */
    pthread_mutex_t mutex; /* of reading `edits`, and of a reload */
    bool has_failed;       /* the last reload; under `mutex` */
    atomic_bool is_blind, is_unsettled;
};

static void watch_folder(struct wf_triggering *triggering, int notices, const char *folder) {
    if (inotify_add_watch(notices, folder, CHANGES | IN_ONLYDIR) < 0 &&
        (notices < 0 || errno == ENOSPC))
        atomic_store(&triggering->is_blind, true);
}

/* A deployment may point any link on the way to the folder at another release. */
static void watch_links(struct wf_triggering *triggering, struct wf_arena *arena,
                        const char *path) {
    for (struct stat status; strlen(path) > 1; path = wf_path_folder(arena, path))
        if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode))
            inotify_add_watch(triggering->edits, path, IN_ATTRIB | IN_MOVE_SELF | IN_DONT_FOLLOW);
}

/* A mounted volume is updated through a link whose name starts with two dots. */
static bool may_be_source(const struct inotify_event *event) {
    return !event->len || (event->mask & IN_ISDIR) || wf_path_is_yaml(event->name) ||
           wf_ends_with(event->name, ".json") || wf_starts_with(event->name, "..");
}

/* Whether there were any; with `of_sources`, any that could concern a workflow. */
static bool take_notices(int notices, bool of_sources) {
    _Alignas(struct inotify_event) char events[8192];
    bool found = false;
    for (ssize_t size; (size = read(notices, events, sizeof events)) > 0;) {
        for (const char *at = events; at < events + size;) {
            const struct inotify_event *event = (const void *)at;
            found |= !of_sources || may_be_source(event);
            at += sizeof *event + event->len;
        }
    }
    return found;
}

static void log_broken(const struct wf_trigger_table *before,
                       const struct wf_trigger_table *table) {
    for (size_t i = 0; i < table->broken->count; i++) {
        const struct wf_value *broken = table->broken->items[i];
        struct wf_error err;
        wf_error_from_value(&err, wf_get(broken, "error"));
        if (!wf_list_has(before->broken, broken))
            wf_server_log(&err, "%s is broken, and starts no runs", wf_get_text(broken, "file"));
    }
}

static void log_unready(const struct wf_trigger_table *table, struct wf_arena *arena) {
    struct wf_error err;
    for (const struct wf_live_trigger *at = table->triggers;
         at && at < table->triggers + table->count; at++)
        if (!wf_trigger_is_ready(table->host, arena, at, &err))
            wf_server_log(&err, "%s (%s: %s) cannot fire", at->workflow,
                          wf_trigger_kind_names[at->kind], at->name);
}

/* It reads again after it has begun to watch a folder, so that no edit falls between the two. */
static bool reload(struct wf_triggering *triggering, struct wf_error *err) {
    bool ok = true;
    for (bool has_new_folders = true; ok && has_new_folders;) {
        struct wf_arena arena = {0};
        const struct wf_trigger_table *before = wf_triggers_table(triggering->triggers, &arena);
        watch_links(triggering, &arena, before->host->folder);
        watch_folder(triggering, triggering->edits, before->host->folder);
        ok = wf_triggers_reload(triggering->triggers, wf_wall_ms(), err);
        const struct wf_trigger_table *table = wf_triggers_table(triggering->triggers, &arena);
        for (size_t i = 0; i < table->folders->count; i++)
            watch_folder(triggering, triggering->edits, wf_text(table->folders->items[i]));
        has_new_folders = !wf_value_equal(before->folders, table->folders);
        atomic_store(&triggering->is_unsettled, !ok || table->has_open_files);
        if (table != before) {
            log_broken(before, table);
            log_unready(table, &arena);
            eventfd_write(triggering->reloads, 1);
        }
        wf_arena_release(&arena);
    }
    return ok;
}

static void take_up_edits(struct wf_triggering *triggering, bool anyway) {
    struct wf_error err;
    pthread_mutex_lock(&triggering->mutex);
    if (take_notices(triggering->edits, true) || anyway) {
        const bool ok = reload(triggering, &err);
        if (!ok && !triggering->has_failed) {
            wf_server_log(&err,
                          "the triggers cannot follow their workflows, and stay as they were");
            eventfd_write(triggering->reloads, 1);
        }
        triggering->has_failed = !ok;
    }
    pthread_mutex_unlock(&triggering->mutex);
}

const struct wf_trigger_table *wf_triggering_table(struct wf_triggering *triggering,
                                                   struct wf_arena *arena) {
    take_up_edits(triggering, false);
    return wf_triggers_table(triggering->triggers, arena);
}

static void complain(void *context, const struct wf_live_trigger *trigger,
                     const struct wf_error *err) {
    (void)context;
    if (trigger)
        wf_server_log(err, "%s (%s: %s) made no run", trigger->workflow,
                      wf_trigger_kind_names[trigger->kind], trigger->name);
    else
        wf_server_log(err, "no trigger can fire");
}

static void watch_files(void *context, const char *folder) {
    struct wf_triggering *triggering = context;
    watch_folder(triggering, triggering->files, folder);
}

static int64_t sweep_pause_ms(const struct wf_triggering *triggering) {
    return triggering->is_unsettled ? UNSETTLED_MS : triggering->is_blind ? BLIND_MS : SWEEP_MS;
}

static void *keep_watch(void *argument) {
    struct wf_triggering *triggering = argument;
    struct wf_lookout *lookout =
        wf_lookout_new((struct wf_lookout_owner){triggering, complain, watch_files});
    struct wf_state_watch *watch = wf_state_watch_open(triggering->journal);
    const int causes[] = {triggering->edits, triggering->files, triggering->reloads};
    wf_state_watch_heed(watch, causes, WF_COUNT(causes));
    int64_t swept_ms = wf_monotonic_ms();
    for (bool goes_on = true; goes_on;) {
        int waiting = 0;
        if (ioctl(triggering->edits, FIONREAD, &waiting) == 0 && waiting)
            wf_sleep((struct wf_wait){triggering->stop, 0}, SAVE_MS);
        const bool sweeps = wf_monotonic_ms() >= swept_ms + sweep_pause_ms(triggering);
        if (sweeps) {
            swept_ms = wf_monotonic_ms();
            atomic_store(&triggering->is_blind, false);
        }
        take_up_edits(triggering, sweeps);
        eventfd_read(triggering->reloads, &(eventfd_t){0});
        if (take_notices(triggering->files, false) || sweeps)
            wf_lookout_notice_files(lookout);
        struct wf_arena arena = {0};
        const int64_t due_ms = wf_lookout_fire_due(
            lookout, wf_triggers_table(triggering->triggers, &arena), wf_wall_ms());
        wf_arena_release(&arena);
        const int64_t sweep_ms =
            wf_wall_ms() + swept_ms - wf_monotonic_ms() + 1 + sweep_pause_ms(triggering);
        goes_on =
            wf_state_watch_wait(watch, triggering->stop, due_ms < sweep_ms ? due_ms : sweep_ms);
    }
    wf_state_watch_close(watch);
    wf_lookout_free(lookout);
    return NULL;
}

struct wf_triggering *wf_triggering_start(struct wf_app *app, const struct wf_server_config *config,
                                          struct wf_error *err) {
    const struct wf_trigger_host host = {.app = app,
                                         .programs = config->programs,
                                         .folder = config->folder,
                                         .tenants = config->workdir,
                                         .options = config->options,
                                         .queue_limit = config->max_active + config->max_queued};
    struct wf_triggering *triggering = wf_calloc(1, sizeof *triggering);
    triggering->journal = wf_app_served_journal(app);
    triggering->triggers = wf_triggers_new(&host);
    triggering->stop = wf_cancel_new();
    triggering->edits = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    triggering->files = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    triggering->reloads = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    pthread_mutex_init(&triggering->mutex, NULL);
    if (reload(triggering, err)) {
        triggering->has_thread = triggering->stop && triggering->reloads >= 0 &&
                                 wf_thread_start(&triggering->thread, keep_watch, triggering);
        if (triggering->has_thread)
            return triggering;
        wf_error_set(err, WF_ERR_LIMIT, "cannot start a thread");
    }
    wf_triggering_free(triggering);
    return NULL;
}

void wf_triggering_interrupt(struct wf_triggering *triggering) {
    if (triggering)
        wf_cancel_raise(triggering->stop);
}

void wf_triggering_free(struct wf_triggering *triggering) {
    if (!triggering)
        return;
    if (triggering->has_thread) {
        wf_cancel_raise(triggering->stop);
        pthread_join(triggering->thread, NULL);
    }
    const int descriptors[] = {triggering->edits, triggering->files, triggering->reloads};
    for (size_t i = 0; i < WF_COUNT(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    wf_cancel_free(triggering->stop);
    wf_triggers_free(triggering->triggers);
    pthread_mutex_destroy(&triggering->mutex);
    free(triggering);
}
