#include "gate/places.h"

#include "base/file.h"
#include "base/json.h"
#include "gate/shared.h"
#include "lang/backends/process.h"

static const char *resolve(struct wf_arena *arena, const char *workdir, const char *path) {
    return wf_path_resolve(arena, wf_path_join(arena, workdir, path));
}

static void trust(const struct wf_run *run, const char *resolved) {
    if (!resolved)
        return;
    pthread_mutex_lock(&run->shared->mutex);
    wf_map_entry(&run->shared->trusted_paths, wf_str_of(resolved));
    pthread_mutex_unlock(&run->shared->mutex);
}

bool wf_places_set_cwd(struct wf_bound_call *bound, struct wf_error *err) {
    const struct wf_template *template = bound->tool ? wf_process_of(bound->tool)->cwd : NULL;
    if (!template)
        return true;
    const struct wf_backend_env env = {.bound = bound, .env_used = &bound->env_used};
    const struct wf_value *cwd = wf_backend_eval(&env, template, err);
    if (!wf_is_nothing(cwd))
        bound->cwd = wf_value_text(bound->caller->arena, cwd).ptr;
    wf_places_resolve(bound);
    return cwd != NULL;
}

static bool reads_param(const struct wf_template *template, const char *param) {
    for (size_t i = 0; i < template->ref_count; i++)
        if (template->refs[i]->kind == WF_REF_LOCAL &&
            wf_text_equal(template->refs[i]->member, param))
            return true;
    return false;
}

/* The file that the tool would open. A path that makes up `cwd` does not also start from it. */
static const char *resolve_place(const struct wf_bound_call *bound,
                                 const struct wf_named_place *named) {
    const char *base = bound->cwd && !reads_param(wf_process_of(bound->tool)->cwd, named->param)
                           ? bound->resolved_cwd
                           : bound->caller->run->folders.work;
    return base && named->place.is_path ? resolve(bound->caller->arena, base, named->place.text.ptr)
                                        : NULL;
}

void wf_places_resolve(struct wf_bound_call *bound) {
    const struct wf_caller *caller = bound->caller;
    if (bound->cwd)
        bound->resolved_cwd = resolve(caller->arena, caller->run->folders.work, bound->cwd);
    for (size_t i = 0; i < bound->place_count; i++)
        bound->places[i].resolved = resolve_place(bound, &bound->places[i]);
}

void wf_places_add(struct wf_bound_call *bound, const char *param, const struct wf_schema *schema,
                   bool guard_trusted, const struct wf_value *value) {
    const struct wf_run *run = bound->caller->run;
    struct wf_arena *arena = bound->caller->arena;
    struct wf_places found = {0};
    wf_schema_places(arena, schema, value, &found);
    for (size_t i = 0; i < found.count; i++) {
        struct wf_named_place named = {found.items[i], param, wf_bound_call_trusts(bound, param),
                                       guard_trusted, NULL};
        /* Even the author's own relative path leads wherever an untrusted `cwd` does. */
        if (named.place.is_path && bound->cwd && named.place.text.ptr[0] != '/' &&
            wf_untrusted_source(bound, wf_process_of(bound->tool)->cwd))
            named.trusted = false;
        named.resolved = resolve_place(bound, &named);
        if (named.trusted)
            trust(run, named.resolved);
        if (named.place.within && guard_trusted)
            trust(run, resolve(arena, run->folders.work, named.place.within));
        WF_APPEND(arena, bound->places, bound->place_count, named);
    }
}

static bool in_trusted_path(const struct wf_run *run, const char *resolved) {
    struct wf_shared *shared = run->shared;
    const size_t length = strlen(resolved);
    bool found = false;
    pthread_mutex_lock(&shared->mutex);
    for (size_t end = length; end > 0 && !found; end--)
        if (end == length || end == 1 || resolved[end] == '/')
            found = wf_map_find(&shared->trusted_paths, (struct wf_str){resolved, end}) != NULL;
    pthread_mutex_unlock(&shared->mutex);
    return found;
}

static bool lies_within(struct wf_arena *arena, const char *workdir, const struct wf_place *place,
                        const char *path, const char *name, struct wf_error *err) {
    const char *folder = resolve(arena, workdir, place->within);
    return (path && folder && wf_path_within(path, folder)) ||
           WF_FAIL(err, WF_ERR_GUARD, "%s: '%s' does not lie within '%s'", name, place->text.ptr,
                   place->within);
}

bool wf_place_within(struct wf_arena *arena, const char *workdir, const struct wf_place *place,
                     const char *name, struct wf_error *err) {
    return !place->within ||
           lies_within(arena, workdir, place, resolve(arena, workdir, place->text.ptr), name, err);
}

/* An imported folder is listed as FOLDER/ : the next run would load any YAML file put there. */
static bool defines_the_run(const struct wf_caller *caller, const char *resolved) {
    const struct wf_value *own = caller->run->folders.own_files;
    return wf_list_has_text(own, resolved) ||
           (wf_path_is_yaml(resolved) &&
            wf_list_has_text(
                own, wf_format(caller->arena, "%s/", wf_path_folder(caller->arena, resolved))));
}

/* Why an untrusted path may not be used, or NULL. `cwd` is a further folder that it may lie in. */
static const char *objection(const struct wf_caller *caller, const char *resolved, const char *cwd,
                             bool writes) {
    const struct wf_run *run = caller->run;
    if (!resolved)
        return "cannot be resolved";
    if (wf_path_within(resolved, run->folders.artifacts))
        return NULL;
    const char *state = wf_journal_folder(run->journal);
    /* A tenant's working folder may itself lie in the state folder. */
    const bool own_corner = wf_path_within(resolved, run->folders.work) &&
                            wf_path_within(run->folders.work, state) &&
                            strcmp(run->folders.work, state) != 0;
    if (wf_path_within(resolved, state) && !own_corner)
        return "lies in the state folder";
    if (writes && defines_the_run(caller, resolved))
        return "is a file of this run's own definition";
    if (wf_path_within(resolved, run->folders.work) || (cwd && wf_path_within(resolved, cwd)) ||
        in_trusted_path(run, resolved))
        return NULL;
    return "lies outside the working folder";
}

static bool accept_path(const char *param, const char *path, const char *reason,
                        struct wf_error *err) {
    if (!reason)
        return true;
    wf_error_set(err, WF_ERR_GUARD, "%s: the untrusted path '%s' %s", param, path, reason);
    wf_error_hint(err, "a path from a model, a tool or an API caller must lie in the working "
                       "folder, in a path that the author or the command line gave, or among this "
                       "run's artifacts");
    return false;
}

bool wf_places_confine(const struct wf_bound_call *bound, bool writes, struct wf_error *err) {
    const struct wf_caller *caller = bound->caller;
    const char *source =
        bound->cwd ? wf_untrusted_source(bound, wf_process_of(bound->tool)->cwd) : NULL;
    if (source &&
        !accept_path(source, bound->cwd, objection(caller, bound->resolved_cwd, NULL, false), err))
        return false;
    for (size_t i = 0; i < bound->place_count; i++) {
        const struct wf_named_place *named = &bound->places[i];
        if (named->place.within && !lies_within(caller->arena, caller->run->folders.work,
                                                &named->place, named->resolved, named->param, err))
            return false;
        if (named->place.is_path && !named->trusted &&
            !accept_path(named->param, named->place.text.ptr,
                         objection(caller, named->resolved, bound->resolved_cwd, writes), err))
            return false;
    }
    return true;
}

static bool is_on(const struct wf_caller *caller, const struct wf_value *hosts, const char *url) {
    struct wf_url parsed = {0};
    struct wf_error ignored;
    return wf_url_parse(caller->run->http, caller->arena, url, &parsed, &ignored) &&
           wf_url_matches(&parsed, hosts);
}

const struct wf_named_place *wf_places_off_hosts(const struct wf_bound_call *bound) {
    for (size_t i = 0; i < bound->place_count; i++) {
        const struct wf_named_place *named = &bound->places[i];
        if (named->place.hosts && !is_on(bound->caller, named->place.hosts, named->place.text.ptr))
            return named;
    }
    return NULL;
}

const char *wf_places_unguarded_url(const struct wf_bound_call *bound) {
    struct wf_map guarded = {.arena = bound->caller->arena};
    for (size_t i = 0; i < bound->place_count; i++)
        if (bound->places[i].place.hosts && bound->places[i].guard_trusted)
            wf_map_entry(&guarded, bound->places[i].place.text);
    for (size_t i = 0; i < bound->place_count; i++) {
        const struct wf_named_place *named = &bound->places[i];
        if ((named->place.is_uri || named->place.hosts) && !named->trusted &&
            !wf_map_find(&guarded, named->place.text))
            return named->place.text.ptr;
    }
    return NULL;
}

enum wf_reach wf_places_reach(const struct wf_bound_call *bound, const char *param,
                              const char *url) {
    enum wf_reach reach =
        wf_bound_call_trusts(bound, param) ? WF_REACH_ALLOWED : WF_REACH_UNGUARDED;
    for (size_t i = 0; i < bound->place_count; i++) {
        const struct wf_named_place *named = &bound->places[i];
        if (!named->place.hosts || strcmp(named->param, param) != 0)
            continue;
        if (!is_on(bound->caller, named->place.hosts, url))
            return WF_REACH_OUTSIDE;
        reach = named->guard_trusted ? WF_REACH_ALLOWED : reach;
    }
    return reach;
}
