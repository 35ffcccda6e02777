#include "journal/folder.h"

#include "base/file.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#define USUAL_NAME ".wfrun"

/* Whatever else is to be kept in a state folder must be added here, and in base/private.c. */
#define FOLDERS                                                                                    \
    WF_RUNS_FOLDER, WF_TENANTS_FOLDER, WF_SECRETS_FOLDER, WF_TOOL_LISTS_FOLDER,                    \
        WF_RECEIPTS_FOLDER, WF_GRANTS_FOLDER, WF_CONVERSATIONS_FOLDER
static const char *const entries[] = {"state.db",    "state.db-wal", "state.db-shm", "state.lock",
                                      "server.lock", "secret.key",   FOLDERS};
const char *const wf_state_folders[] = {FOLDERS, NULL};

static bool is_open_to_others(const char *path, struct stat *status) {
    return stat(path, status) == 0 && status->st_mode & (S_IRWXG | S_IRWXO);
}

static void make_private(const char *path, const char **still_open) {
    struct stat status;
    if (is_open_to_others(path, &status) &&
        (chmod(path, status.st_mode & S_IRWXU) != 0 || is_open_to_others(path, &status)))
        *still_open = path;
}

static bool is_a_run(const char *name) { return !name[strspn(name, "0123456789")]; }

static bool is_of_the_state(const char *name) {
    return wf_name_index(name, entries, WF_COUNT(entries)) >= 0 ||
           wf_text_equal(name, ".gitignore");
}

static bool holds_only(const char *folder, bool (*is_ours)(const char *name)) {
    DIR *listing = opendir(folder);
    bool only = listing != NULL;
    for (const struct dirent *entry; only && (entry = readdir(listing));)
        only = wf_text_equal(entry->d_name, ".") || wf_text_equal(entry->d_name, "..") ||
               is_ours(entry->d_name);
    if (listing)
        closedir(listing);
    return only;
}

/* For a folder of that name which the user had before. */
static void make_each_run_private(struct wf_arena *arena, const char *runs,
                                  const char **still_open) {
    DIR *listing = opendir(runs);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (is_a_run(entry->d_name) &&
            access(wf_format(arena, "%s/%s/artifacts", runs, entry->d_name), F_OK) == 0)
            make_private(wf_path_join(arena, runs, entry->d_name), still_open);
    if (listing)
        closedir(listing);
}

const char *wf_state_make_private(struct wf_arena *arena, const char *folder) {
    const char *still_open = NULL;
    const bool is_all_ours = wf_text_equal(wf_path_name(folder), USUAL_NAME);
    if (is_all_ours)
        make_private(folder, &still_open);
    for (size_t i = 0; i < WF_COUNT(entries); i++) {
        const char *path = wf_path_join(arena, folder, entries[i]);
        struct stat status;
        if (!is_open_to_others(path, &status))
            continue;
        if (wf_text_equal(entries[i], WF_RUNS_FOLDER) && !holds_only(path, is_a_run))
            make_each_run_private(arena, path, &still_open);
        else if (!wf_text_equal(entries[i], WF_TENANTS_FOLDER) || is_all_ours ||
                 access(wf_path_join(arena, folder, "server.lock"), F_OK) == 0)
            make_private(path, &still_open);
    }
    return still_open;
}

void wf_state_list_paths(const char *folder, struct wf_list_builder *paths) {
    struct wf_arena *arena = paths->arena;
    const bool is_all_ours =
        wf_text_equal(wf_path_name(folder), USUAL_NAME) || holds_only(folder, is_of_the_state);
    wf_list_add(paths, is_all_ours ? wf_string(arena, folder) : NULL);
    for (size_t i = 0; i < WF_COUNT(entries); i++) {
        const char *path = wf_path_join(arena, folder, entries[i]);
        struct stat status;
        if (!is_all_ours || (lstat(path, &status) == 0 && S_ISLNK(status.st_mode)))
            wf_list_add(paths, wf_string(arena, wf_path_resolve(arena, path)));
    }
}
