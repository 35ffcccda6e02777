#include "app/store/uploads.h"

#include "base/digest.h"
#include "base/file.h"
#include "journal/folder.h"
#include "journal/traces.h"

#include <fts.h>
#include <sys/stat.h>

#define FOLDER WF_UPLOADS_FOLDER "/"
enum { ID_DIGITS = 16 };

const char *wf_new_upload_path(struct wf_arena *arena, const char *name) {
    return wf_format(arena, FOLDER "%s/%s", wf_random_hex(arena, ID_DIGITS), name);
}

static bool starts_with_id(const char *text) {
    return strspn(text, "0123456789abcdef") == ID_DIGITS;
}

struct wf_stored_uploads wf_list_uploads(struct wf_arena *arena, const char *workdir) {
    struct wf_stored_uploads uploads = {0};
    FTS *walk = fts_open((char *[]){(char *)wf_path_join(arena, workdir, FOLDER), NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        const bool is_top_folder = entry->fts_level == 1 && entry->fts_info == FTS_D;
        if (is_top_folder &&
            (entry->fts_namelen != ID_DIGITS || !starts_with_id(entry->fts_name))) {
            fts_set(walk, entry, FTS_SKIP);
            continue;
        }
        if (is_top_folder) {
            const char *folder = wf_strdup(arena, entry->fts_path);
            const struct wf_stored_upload upload = {.id = wf_path_name(folder), .folder = folder};
            WF_APPEND(arena, uploads.items, uploads.count, upload);
        } else if (entry->fts_level < 2 || entry->fts_info != FTS_F || !uploads.count) {
            continue;
        }
        struct wf_stored_upload *upload = &uploads.items[uploads.count - 1];
        const struct stat *status = entry->fts_statp;
        const int64_t changed_ms =
            status->st_mtim.tv_sec * 1000 + status->st_mtim.tv_nsec / 1000000;
        upload->bytes += is_top_folder ? 0 : status->st_size;
        upload->changed_ms = changed_ms > upload->changed_ms ? changed_ms : upload->changed_ms;
    }
    if (walk)
        fts_close(walk);
    return uploads;
}

void wf_find_upload_ids(const char *text, struct wf_map *ids) {
    while (text && (text = strstr(text, FOLDER))) {
        text += strlen(FOLDER);
        if (starts_with_id(text))
            wf_map_entry(ids, (struct wf_str){text, ID_DIGITS});
    }
}

bool wf_find_needed_uploads(struct wf_journal *journal, const char *tenant,
                            const struct wf_value *gone, struct wf_map *ids, struct wf_error *err) {
    struct wf_arena scratch = {0};
    struct wf_map names = {.arena = &scratch};
    for (size_t i = 0; i < wf_count(gone); i++)
        wf_map_entry(&names, gone->items[i]->string);
    const struct wf_value *runs = wf_journal_upload_mentions(journal, &scratch, tenant, err);
    for (size_t i = 0; i < wf_count(runs); i++)
        if (!wf_map_find(&names, wf_get(runs->items[i], "run")->string))
            wf_find_upload_ids(wf_get_text(runs->items[i], "mentions"), ids);
    wf_arena_release(&scratch);
    return runs != NULL;
}
