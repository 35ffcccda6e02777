#include "app/runs/folders.h"

#include "base/private.h"

#include <fts.h>
#include <sys/stat.h>

enum { TICK_MS = 10 }; /* how far the clock that stamps files may lag */

static bool is_during_effect(const struct wf_value *effects, int64_t moment) {
    size_t begun = 0;
    for (size_t end = effects->count; begun < end;) {
        const size_t middle = begun + (end - begun) / 2;
        if (wf_get_int(effects->items[middle], "started", 0) - TICK_MS <= moment)
            begun = middle + 1;
        else
            end = middle;
    }
    return begun && moment <= wf_get_int(effects->items[begun - 1], "until", 0);
}

/* An editor that saves a workflow stamps its folder too. After an effect, that stamp is no reason
 * to read what the effect has left there. */
static bool is_stamped_by_edit(const FTSENT *entry, int64_t since_ms,
                               const struct wf_own_changes *own) {
    const bool had_effect =
        wf_get_int(wf_at(own->effects, own->effects->count - 1), "until", 0) > since_ms;
    for (size_t i = 0; i < own->sources->count; i++) {
        const char *source = wf_text(own->sources->items[i]);
        if (wf_text_equal(source, entry->fts_path) ||
            (had_effect && wf_starts_with(source, entry->fts_path) &&
             strrchr(source, '/') == source + entry->fts_pathlen))
            return true;
    }
    return false;
}

static bool is_changed(const FTSENT *entry, int64_t since_ms, const struct wf_own_changes *own) {
    if (entry->fts_info == FTS_NS)
        return entry->fts_level == FTS_ROOTLEVEL;
    const struct timespec stamp = entry->fts_statp->st_ctim;
    const int64_t moment = stamp.tv_sec * 1000 + stamp.tv_nsec / 1000000;
    return moment > since_ms && !is_during_effect(own->effects, moment) &&
           !is_stamped_by_edit(entry, since_ms, own);
}

bool wf_folder_changed(const char *folder, int64_t since_ms, const struct wf_own_changes *own) {
    FTS *walk = fts_open((char *const[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return true;
    bool changed = false;
    for (FTSENT *entry; !changed && (entry = fts_read(walk));) {
        if (entry->fts_level > FTS_ROOTLEVEL &&
            (entry->fts_name[0] == '.' ||
             (entry->fts_info == FTS_D && wf_is_state_folder(entry->fts_path))))
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info != FTS_DP)
            changed = is_changed(entry, since_ms, own);
    }
    fts_close(walk);
    return changed;
}
