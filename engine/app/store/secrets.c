#include "app/store/secrets.h"

#include "app/state.h"
#include "app/store/tokens.h"
#include "base/file.h"
#include "journal/folder.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *folder_of(const struct wf_app *app, struct wf_arena *arena, const char *tenant) {
    return wf_format(arena, "%s/" WF_SECRETS_FOLDER "/%s", app->state_folder, tenant);
}

static bool is_a_name(const char *name) {
    return name[0] && !isdigit((unsigned char)name[0]) && !name[wf_word_length(name, "")];
}

/* It repeats nothing of a bad name, which may be NAME=VALUE. */
static const char *path_of(const struct wf_app *app, struct wf_arena *arena, const char *tenant,
                           const char *name, struct wf_error *err) {
    if (is_a_name(name))
        return wf_check_tenant(tenant, err)
                   ? wf_path_join(arena, folder_of(app, arena, tenant), name)
                   : NULL;
    wf_error_set(err, WF_ERR_INPUT, "a secret's name takes letters, digits and _, as in API_TOKEN");
    wf_error_hint(err, "its value is asked for, or read from stdin");
    return NULL;
}

static const struct wf_value *about(struct wf_arena *arena, const char *tenant, const char *name) {
    return WF_OBJECT_OF(arena, {"tenant", wf_string(arena, tenant)},
                        {"name", wf_string(arena, name)});
}

const struct wf_value *wf_app_set_secret(struct wf_app *app, struct wf_arena *arena,
                                         const char *tenant, const char *name, struct wf_str value,
                                         struct wf_error *err) {
    const char *path = path_of(app, arena, tenant, name, err);
    if (!path)
        return NULL;
    if (!value.len || memchr(value.ptr, '\0', value.len) ||
        !wf_str_equal(wf_utf8_repair(arena, value), value)) {
        wf_error_set(err, WF_ERR_INPUT, "the value of %s is %s", name,
                     value.len ? "not UTF-8 text" : "empty");
        return NULL;
    }
    if (!wf_app_journal(app, true, err) ||
        !wf_make_folders(folder_of(app, arena, tenant), 0700, err) ||
        !wf_file_replace(path, value, err))
        return NULL;
    chmod(path, 0600); /* its folder is closed already */
    return about(arena, tenant, name);
}

const struct wf_value *wf_app_remove_secret(struct wf_app *app, struct wf_arena *arena,
                                            const char *tenant, const char *name,
                                            struct wf_error *err) {
    const char *path = path_of(app, arena, tenant, name, err);
    if (!path)
        return NULL;
    if (unlink(path) == 0)
        return about(arena, tenant, name);
    if (errno == ENOENT)
        wf_error_set(err, WF_ERR_NOT_FOUND, "tenant %s has no secret %s", tenant, name);
    else
        wf_file_error(err, "remove", path);
    return NULL;
}

const struct wf_value *wf_app_secrets(struct wf_app *app, struct wf_arena *arena,
                                      const char *tenant, struct wf_error *err) {
    const char *folder = folder_of(app, arena, tenant);
    if (!wf_check_tenant(tenant, &(struct wf_error){0}))
        return wf_empty_object();
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, NULL, alphasort);
    bool ok =
        count >= 0 || errno == ENOENT || errno == ENOTDIR || wf_file_error(err, "read", folder);
    struct wf_object_builder secrets = {.arena = arena};
    for (int i = 0; i < count; i++) {
        const char *name = wf_strdup(arena, entries[i]->d_name);
        struct wf_str value;
        free(entries[i]);
        if (!ok || !is_a_name(name))
            continue;
        ok = wf_file_read(arena, wf_path_join(arena, folder, name), WF_LARGEST_SECRET, &value, err);
        wf_object_put(&secrets, name, ok ? wf_string_n(arena, value) : NULL);
    }
    free(entries);
    if (!ok)
        err->kind = WF_ERR_STATE;
    return ok ? wf_object_done(&secrets) : NULL;
}
