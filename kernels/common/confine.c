#include "common/confine.h"

#include "base/landlock.h"

#include <errno.h>
#include <stdlib.h>

/* Where else the libraries that are loaded on demand may lie. */
static const char *const library_folders[] = {"/opt", "/nix/store", "/gnu/store"};

/* `route` ends at a space. A file that is missing is left for the tool to report. */
static void grant_named(const struct wf_landlock *landlock, const struct wf_value *value,
                        const char *route) {
    const size_t length = strcspn(route, ". ");
    const char *rest = route + length + (route[length] == '.');
    if (length == 0) {
        if (wf_text(value))
            wf_landlock_grant(landlock, wf_text(value), false);
    } else if (route[0] != '*') {
        grant_named(landlock, wf_get_n(value, (struct wf_str){route, length}), rest);
    } else {
        for (size_t i = 0; i < wf_count(value); i++)
            grant_named(landlock, wf_child(value, i), rest);
    }
}

/* The folders on the way to a new file may be yet to be made. */
static void grant_folder_of(const struct wf_landlock *landlock, struct wf_arena *arena,
                            const char *path) {
    while (path) {
        const char *folder = wf_path_folder(arena, path);
        if (wf_landlock_grant(landlock, folder, true) || errno != ENOENT ||
            strcmp(folder, path) == 0)
            return;
        path = folder;
    }
}

static void grant_temporary_folder(const struct wf_landlock *landlock) {
    const char *chosen = getenv("TMPDIR");
    if (!chosen || !*chosen) {
        chosen = "/tmp";
        setenv("TMPDIR", chosen, 1); /* or SQLite would take /var/tmp */
    }
    wf_landlock_grant(landlock, chosen, true);
}

bool wf_kernel_confine(const struct wf_kernel_call *call, const struct wf_kernel_needs *needs) {
    struct wf_landlock landlock;
    if (!wf_landlock_begin(&landlock, needs->sends_mail ? 0 : WF_LANDLOCK_TCP))
        return false;
    for (size_t i = 0; i < WF_COUNT(library_folders); i++)
        wf_landlock_grant(&landlock, library_folders[i], false);
    wf_landlock_grant(&landlock, call->artifacts, true);
    grant_named(&landlock, call->args, "path");
    for (const char *route = needs->reads; route && *route; route += *route == ' ') {
        grant_named(&landlock, call->args, route);
        route += strcspn(route, " ");
    }
    const char *path = wf_get_text(call->args, "path");
    if (needs->changes_folder && path) {
        /* A link is deleted where it lies, and written where it leads. */
        grant_folder_of(&landlock, call->arena, path);
        grant_folder_of(&landlock, call->arena, wf_path_resolve(call->arena, path));
    }
    if (needs->spills)
        grant_temporary_folder(&landlock);
    const char *certificates = needs->sends_mail ? getenv("SMTP_CA_FILE") : NULL;
    if (certificates)
        wf_landlock_grant(&landlock, certificates, false);
    return wf_landlock_enforce(&landlock);
}
