/* What a run has as its tenant's, and what is closed to the processes of a served one. */
#include "app/runs/owned.h"
#include "app/store/secrets.h"
#include "app/store/tokens.h"
#include "base/file.h"
#include "base/map.h"
#include "base/setting.h"
#include "gate/artifacts.h"
#include "journal/folder.h"
#include "journal/seal_key.h"

#include <dirent.h>
#include <sys/stat.h>

static void add_path(struct wf_list_builder *paths, const char *path) {
    if (path)
        wf_list_add(paths, wf_string(paths->arena, wf_path_resolve(paths->arena, path)));
}

void wf_app_list_private_paths(const struct wf_app *app, struct wf_list_builder *paths) {
    struct wf_arena *arena = paths->arena;
    const char *state = wf_path_resolve(arena, app->state_folder);
    const char *store = wf_setting("WFRUN_STORE", NULL);
    wf_state_list_paths(state ? state : app->state_folder, paths);
    add_path(paths, store && !strstr(store, "://") ? store : NULL);
    add_path(paths, wf_setting("TEMPORAL_TLS_CLIENT_KEY_PATH", NULL));
    add_path(paths, wf_setting("TEMPORAL_TLS_KEY", NULL));
    add_path(paths, wf_home_key_path(arena));
}

/* Whether tools may need other things in it than their tenant's folder. Of a folder that is the
 * tenants' alone, it adds where its links lead. */
static bool is_shared(const struct wf_owned_run *owned, const char *folder,
                      struct wf_list_builder *links) {
    struct wf_arena *arena = links->arena;
    const char *const needed[] = {wf_get_text(owned->record.definition, "folder"),
                                  owned->app->helpers, wf_setting("HOME", "/"),
                                  wf_setting("TMPDIR", "/tmp")};
    for (size_t i = 0; i < WF_COUNT(needed); i++) {
        const char *path = wf_path_resolve(arena, needed[i]);
        if (path && wf_path_within(path, folder))
            return true;
    }
    bool has_files = false;
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (entry->d_type == DT_DIR)
            continue;
        const char *path = wf_path_join(arena, folder, entry->d_name);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
            add_path(links, path);
        else
            has_files = true;
    }
    if (listing)
        closedir(listing);
    return has_files;
}

static bool close_tenants(struct wf_owned_run *owned, const char *given,
                          struct wf_list_builder *closed, struct wf_error *err) {
    struct wf_arena *arena = closed->arena;
    const char *folder = given ? wf_path_resolve(arena, given) : NULL;
    struct wf_list_builder links = {.arena = arena};
    if (!folder)
        return true;
    if (!is_shared(owned, folder, &links)) {
        add_path(closed, folder);
        for (size_t i = 0; i < links.count; i++)
            wf_list_add(closed, links.items[i]);
        return true;
    }
    const struct wf_value *tokens = wf_app_tokens(owned->app, arena, NULL, err);
    for (size_t i = 0; i < wf_count(tokens); i++)
        add_path(closed, wf_path_join(arena, folder, wf_get_text(wf_at(tokens, i), "tenant")));
    return tokens != NULL;
}

/* Each once, and without `but`. */
static const char *const *words_of(struct wf_list_builder *paths, const char *but) {
    const char **words = WF_NEW_ARRAY(paths->arena, const char *, paths->count + 1);
    struct wf_map seen = {.arena = paths->arena};
    for (size_t i = 0, count = 0; i < paths->count; i++)
        if (!wf_map_entry(&seen, paths->items[i]->string)->number++ &&
            !wf_text_equal(wf_text(paths->items[i]), but))
            words[count++] = wf_text(paths->items[i]);
    return words;
}

/* A run that no server of this format has seen lies in a folder with its tenant's name. */
static const char *tenants_folder_of(const struct wf_owned_run *owned, struct wf_arena *arena,
                                     const char *workdir) {
    if (wf_owned_setting(owned, "tenants"))
        return wf_text(wf_owned_setting(owned, "tenants"));
    return !wf_get_bool(owned->record.settings, "trusted", false) &&
                   wf_text_equal(wf_path_name(workdir), owned->record.tenant)
               ? wf_path_folder(arena, workdir)
               : NULL;
}

static bool seclude(struct wf_owned_run *owned, struct wf_error *err) {
    struct wf_arena *arena = &owned->seclusion_arena;
    const struct wf_journal *journal = owned->app->journal;
    const char *workdir = wf_text(wf_owned_setting(owned, "workdir"));
    struct wf_list_builder closed = {.arena = arena}, open = {.arena = arena};
    wf_app_list_private_paths(owned->app, &closed);
    const char *own_tenants = tenants_folder_of(owned, arena, workdir);
    const char *tenants = owned->app->service ? owned->app->service->tenants : NULL;
    if (!close_tenants(owned, own_tenants, &closed, err) ||
        (!wf_text_equal(tenants, own_tenants) && !close_tenants(owned, tenants, &closed, err)))
        return false;
    add_path(&open, workdir);
    add_path(&open, wf_get_text(owned->record.definition, "folder"));
    if (owned->record.id) {
        const char *artifacts =
            wf_path_join(arena, wf_run_folder(journal, arena, owned->record.id), "artifacts");
        if (!wf_make_artifacts_folder(artifacts, err)) {
            err->kind = WF_ERR_STATE;
            return false;
        }
        add_path(&open, artifacts);
    }
    /* A run that works in the state folder itself does not open it by that. */
    const char *own = wf_text_equal(workdir, wf_journal_folder(journal)) ? NULL : workdir;
    struct wf_seclusion *seclusion = WF_NEW(arena, struct wf_seclusion);
    *seclusion = (struct wf_seclusion){.closed = words_of(&closed, own),
                                       .open = words_of(&open, NULL),
                                       .max_memory =
                                           wf_get_int(owned->record.settings, "max_tool_memory", 0),
                                       .spares_disk = true};
    owned->seclusion = seclusion;
    return true;
}

static const struct wf_seclusion *find_seclusion(void *context, struct wf_error *err) {
    struct wf_owned_run *owned = context;
    pthread_mutex_lock(&owned->seclusion_mutex);
    const struct wf_seclusion *found =
        owned->seclusion || seclude(owned, err) ? owned->seclusion : NULL;
    pthread_mutex_unlock(&owned->seclusion_mutex);
    return found;
}

bool wf_owned_enter_tenant(struct wf_owned_run *owned, struct wf_error *err) {
    struct wf_arena *arena = &owned->arena;
    const struct wf_service *service = owned->app->service;
    const struct wf_value *secrets = wf_app_secrets(owned->app, arena, owned->record.tenant, err);
    owned->real_world.own_variables = secrets;
    if (service) {
        wf_owned_set(owned, "unconfined", service->unconfined ? wf_bool(true) : NULL);
        wf_owned_set(owned, "max_tool_memory", wf_int(arena, service->max_tool_memory));
        if (!tenants_folder_of(owned, arena, wf_text(wf_owned_setting(owned, "workdir"))))
            wf_owned_set(owned, "tenants", wf_string(arena, service->tenants));
    }
    if (owned->record.served && !wf_owned_setting(owned, "unconfined"))
        owned->secluder = (struct wf_secluder){find_seclusion, owned};
    wf_mcp_set_tenant(owned->mcp, (struct wf_mcp_tenant){owned->secluder, secrets});
    return secrets != NULL;
}
