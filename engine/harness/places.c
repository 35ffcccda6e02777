#include "harness/places.h"

#include "base/file.h"
#include "harness/shared.h"

static const char *resolve(struct wf_arena *arena, const char *workdir, const char *path) {
    return wf_path_resolve(arena, wf_path_join(arena, workdir, path));
}

static void trust(const struct wf_harness *harness, const char *resolved) {
    if (!resolved)
        return;
    pthread_mutex_lock(&harness->shared->mutex);
    wf_map_entry(&harness->shared->trusted_paths, wf_str_of(resolved));
    pthread_mutex_unlock(&harness->shared->mutex);
}

void wf_places_add(struct wf_passage *passage, const char *param, const struct wf_schema *schema,
                   const struct wf_value *value) {
    const struct wf_harness *harness = passage->site->harness;
    struct wf_arena *arena = passage->site->arena;
    struct wf_places found = {0};
    wf_schema_places(arena, schema, value, &found);
    for (size_t i = 0; i < found.count; i++) {
        struct wf_named_place named = {found.items[i], param, wf_passage_trusts(passage, param),
                                       NULL};
        if (named.place.is_path)
            named.resolved = resolve(arena, harness->workdir, named.place.text.ptr);
        if (named.trusted)
            trust(harness, named.resolved);
        if (named.place.within)
            trust(harness, resolve(arena, harness->workdir, named.place.within));
        WF_APPEND(arena, passage->places, passage->place_count, named);
    }
}

static bool in_trusted_path(const struct wf_harness *harness, const char *resolved) {
    struct wf_shared *shared = harness->shared;
    const size_t length = strlen(resolved);
    bool found = false;
    pthread_mutex_lock(&shared->mutex);
    for (size_t end = length; end > 0 && !found; end--)
        if (end == length || end == 1 || resolved[end] == '/')
            found = wf_map_find(&shared->trusted_paths, (struct wf_str){resolved, end}) != NULL;
    pthread_mutex_unlock(&shared->mutex);
    return found;
}

bool wf_place_within(struct wf_arena *arena, const char *workdir, const struct wf_place *place,
                     const char *name, struct wf_error *err) {
    if (!place->within)
        return true;
    const char *path = resolve(arena, workdir, place->text.ptr);
    const char *folder = resolve(arena, workdir, place->within);
    return (path && folder && wf_path_within(path, folder)) ||
           WF_FAIL(err, WF_ERR_GUARD, "%s: '%s' does not lie within '%s'", name, place->text.ptr,
                   place->within);
}

/* Why an untrusted path may not be used, or NULL. */
static const char *objection(const struct wf_harness *harness, const char *resolved, bool writes) {
    if (!resolved)
        return "cannot be resolved";
    if (wf_path_within(resolved, harness->artifacts))
        return NULL;
    const char *state = wf_journal_folder(harness->journal);
    /* A tenant's working folder may itself lie in the state folder. */
    const bool own_corner = wf_path_within(resolved, harness->workdir) &&
                            wf_path_within(harness->workdir, state) &&
                            strcmp(harness->workdir, state) != 0;
    if (wf_path_within(resolved, state) && !own_corner)
        return "lies in the state folder";
    if (writes && wf_list_has_text(harness->own_files, resolved))
        return "is a file of this run's own definition";
    if (wf_path_within(resolved, harness->workdir) || in_trusted_path(harness, resolved))
        return NULL;
    return "lies outside the working folder";
}

bool wf_places_confine(const struct wf_passage *passage, bool writes, struct wf_error *err) {
    const struct wf_site *site = passage->site;
    for (size_t i = 0; i < passage->place_count; i++) {
        const struct wf_named_place *named = &passage->places[i];
        if (!named->place.is_path)
            continue;
        if (!wf_place_within(site->arena, site->harness->workdir, &named->place, named->param, err))
            return false;
        const char *reason =
            named->trusted ? NULL : objection(site->harness, named->resolved, writes);
        if (reason) {
            wf_error_set(err, WF_ERR_GUARD, "%s: the untrusted path '%s' %s", named->param,
                         named->place.text.ptr, reason);
            wf_error_hint(err, "a path from a model, a tool or an API caller must lie in the "
                               "working folder, in a path that the author or the command line "
                               "gave, or among this run's artifacts");
            return false;
        }
    }
    return true;
}

enum wf_reach wf_places_reach(const struct wf_passage *passage, const char *param,
                              const char *url) {
    const struct wf_site *site = passage->site;
    enum wf_reach reach = wf_passage_trusts(passage, param) ? WF_REACH_ALLOWED : WF_REACH_UNGUARDED;
    struct wf_url parsed = {0};
    const struct wf_value *checked = NULL;
    for (size_t i = 0; i < passage->place_count; i++) {
        const struct wf_named_place *named = &passage->places[i];
        if (!named->place.hosts || named->place.hosts == checked ||
            strcmp(named->param, param) != 0)
            continue;
        checked = named->place.hosts;
        struct wf_error ignored;
        if (!wf_url_parse(site->harness->http, site->arena, url, &parsed, &ignored) ||
            !wf_url_matches(&parsed, checked))
            return WF_REACH_OUTSIDE;
        reach = WF_REACH_ALLOWED;
    }
    return reach;
}
