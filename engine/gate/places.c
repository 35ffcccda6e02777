#include "gate/places.h"

#include "base/file.h"
#include "base/json.h"
#include "base/private.h"
#include "gate/plain.h"
#include "gate/shared.h"
#include "gate/spelling.h"
#include "lang/backends/http.h"
#include "lang/backends/process.h"

#include <sys/stat.h>

enum { MOST_LISTED = 20, MOST_HANDED_ON = 100 };

static const char *resolve(struct wf_arena *arena, const char *workdir, const char *path) {
    return wf_path_resolve(arena, wf_path_join(arena, workdir, path));
}

/* How the author named a path. A private file that only one of the author's own calls was given
 * stays closed to an agent. */
enum naming { USED = 1, OPENED = 2 };

static void trust_exactly(const struct wf_run *run, const char *path, enum naming naming) {
    if (!path)
        return;
    pthread_mutex_lock(&run->shared->mutex);
    wf_map_entry(&run->shared->trusted_paths, wf_str_of(path))->number |= naming;
    pthread_mutex_unlock(&run->shared->mutex);
}

/* Under the name of a link too. */
static void trust(const struct wf_caller *caller, const char *base, const char *path,
                  const char *resolved, enum naming naming) {
    if (caller->is_lookup)
        return;
    trust_exactly(caller->run, resolved, naming);
    if (resolved && !strstr(path, ".."))
        trust_exactly(caller->run,
                      wf_path_tidy(caller->arena, wf_path_join(caller->arena, base, path)), naming);
}

const struct wf_value *wf_places_trusted(const struct wf_caller *caller) {
    struct wf_shared *shared = caller->run->shared;
    struct wf_object_builder paths = {.arena = caller->arena};
    size_t counts[2] = {0}; /* of the used ones and of the opened, which matter more */
    pthread_mutex_lock(&shared->mutex);
    for (size_t i = 0; i < shared->trusted_paths.capacity; i++) {
        const struct wf_map_entry *entry = &shared->trusted_paths.entries[i];
        if (entry->key.ptr && counts[entry->number != USED]++ < MOST_HANDED_ON)
            wf_object_put_n(&paths, entry->key, wf_int(caller->arena, entry->number));
    }
    pthread_mutex_unlock(&shared->mutex);
    return wf_object_done(&paths);
}

void wf_places_trust_again(const struct wf_run *run, const struct wf_value *trusted) {
    for (size_t i = 0; i < wf_count(trusted); i++)
        trust_exactly(run, trusted->members[i].key.ptr,
                      trusted->members[i].value->integer & OPENED ? OPENED : USED);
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

/* A path that makes up `cwd` does not also start from it. */
const char *wf_places_base(const struct wf_bound_call *bound, const struct wf_named_place *named) {
    return bound->cwd && !reads_param(wf_process_of(bound->tool)->cwd, named->param)
               ? bound->resolved_cwd
               : bound->caller->run->folders.work;
}

static void resolve_place(const struct wf_bound_call *bound, struct wf_named_place *named) {
    struct wf_arena *arena = bound->caller->arena;
    const char *base = wf_places_base(bound, named);
    const char *path =
        base && named->place.is_path ? wf_path_join(arena, base, named->place.text.ptr) : NULL;
    named->resolved = path ? wf_path_resolve(arena, path) : NULL;
    named->entry = named->resolved && strcmp(named->resolved, path) != 0
                       ? wf_path_entry(arena, path)
                       : named->resolved;
}

void wf_places_resolve(struct wf_bound_call *bound) {
    const struct wf_caller *caller = bound->caller;
    if (bound->cwd)
        bound->resolved_cwd = resolve(caller->arena, caller->run->folders.work, bound->cwd);
    for (size_t i = 0; i < bound->place_count; i++)
        resolve_place(bound, &bound->places[i]);
}

static bool is_offered(const struct wf_bound_call *bound, const char *param, const char *text) {
    const struct wf_param *declared = wf_params_find(bound->params, param);
    const struct wf_schema *schema = declared->authored ? declared->authored : declared->schema;
    const bool is_foreign =
        bound->tool && bound->tool->origin == WF_SCHEMA_FOREIGN && !declared->authored;
    return wf_list_has_text(bound->call->offered, text) ||
           (!is_foreign &&
            (wf_text_equal(wf_text(declared->default_value), text) ||
             wf_list_has_text(wf_schema_choices(bound->caller->arena, schema), text)));
}

static void add_place(struct wf_bound_call *bound, struct wf_named_place named) {
    const struct wf_caller *caller = bound->caller;
    const char *text = named.place.text.ptr, *work = caller->run->folders.work;
    named.trusted = wf_bound_call_trusts(bound, named.param);
    /* Even the author's own relative path leads wherever an untrusted `cwd` does. */
    if (named.place.is_path && bound->cwd && text[0] != '/' &&
        wf_untrusted_source(bound, wf_process_of(bound->tool)->cwd))
        named.trusted = false;
    resolve_place(bound, &named);
    /* The author named that file, and not whatever a link of its name leads to. */
    named.is_offered = !named.trusted && named.resolved && is_offered(bound, named.param, text) &&
                       wf_text_equal(named.entry, named.resolved);
    if (named.trusted)
        trust(caller, wf_places_base(bound, &named), text, named.resolved,
              bound->tool && !bound->tool->skill ? USED : OPENED);
    if (named.place.within && named.guard_trusted)
        trust(caller, work, named.place.within, resolve(caller->arena, work, named.place.within),
              OPENED);
    WF_APPEND(caller->arena, bound->places, bound->place_count, named);
}

void wf_places_add(struct wf_bound_call *bound, const char *param, const struct wf_schema *schema,
                   bool guard_trusted, const struct wf_value *value) {
    struct wf_places found = {0};
    wf_schema_places(bound->caller->arena, schema, value, &found);
    for (size_t i = 0; i < found.count; i++)
        add_place(bound, (struct wf_named_place){.place = found.items[i],
                                                 .param = param,
                                                 .guard_trusted = guard_trusted});
}

void wf_places_add_plain(struct wf_bound_call *bound, const char *param, struct wf_str text) {
    add_place(bound, (struct wf_named_place){.place = {.text = text, .is_path = true},
                                             .param = param,
                                             .is_plain = true});
}

/* The length of the longest start of `path` in which an untrusted path may lie, or 0. It counts
 * `path` itself only if that was named in one of these `ways`. */
static size_t open_start(const struct wf_run *run, const char *cwd, const char *path,
                         unsigned ways) {
    struct wf_shared *shared = run->shared;
    const size_t length = strlen(path);
    size_t end = length;
    pthread_mutex_lock(&shared->mutex);
    for (; end > 0; end--) {
        const struct wf_str start = {path, end};
        if (end != length && end != 1 && path[end] != '/')
            continue;
        const struct wf_map_entry *named = wf_map_find(&shared->trusted_paths, start);
        if ((named && (end < length || ((unsigned)named->number & ways))) ||
            wf_str_equal(start, wf_str_of(run->folders.work)) ||
            (cwd && wf_str_equal(start, wf_str_of(cwd))))
            break;
    }
    pthread_mutex_unlock(&shared->mutex);
    return end;
}

const char *wf_places_real(const struct wf_bound_call *bound, const struct wf_named_place *named) {
    struct wf_arena *arena = bound->caller->arena;
    const char *written = wf_path_tidy(
        arena, wf_path_join(arena, wf_places_base(bound, named), named->place.text.ptr));
    if (strcmp(written, named->resolved) == 0)
        return written;
    const size_t length =
        open_start(bound->caller->run, bound->resolved_cwd, written, USED | OPENED);
    const char *start = wf_strndup(arena, written, length);
    const char *target = length > 1 ? wf_path_resolve(arena, start) : NULL;
    return target && wf_path_within(named->resolved, target)
               ? wf_format(arena, "%s%s", start, named->resolved + strlen(target))
               : named->resolved;
}

const char *wf_places_shown(const struct wf_run *run, const char *path) {
    const size_t length = strlen(run->folders.work);
    if (length == 1 || !wf_path_within(path, run->folders.work))
        return path;
    return path[length] ? path + length + 1 : ".";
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

static bool is_in_own_state(const struct wf_run *run, const char *resolved) {
    const char *state = wf_journal_folder(run->journal);
    /* A tenant's working folder may itself lie in the state folder. */
    const bool own_corner = wf_path_within(resolved, run->folders.work) &&
                            wf_path_within(run->folders.work, state) &&
                            strcmp(run->folders.work, state) != 0;
    return wf_path_within(resolved, state) && !own_corner;
}

/* An untrusted path on trial. */
struct claim {
    const struct wf_caller *caller;
    const char *param, *text;
    const char *cwd; /* a further folder that it may lie in, or NULL */
    bool writes, is_offered;
    bool may_lie_anywhere;
    struct wf_error *err;
};

static bool refuse(const struct claim *claim, const char *reason) {
    wf_error_set(claim->err, WF_ERR_GUARD, "%s: the untrusted path '%s' %s", claim->param,
                 claim->text, reason);
    wf_error_hint(claim->err,
                  "a path from a model, a tool or an API caller must lie in the working "
                  "folder, in a path that the author or the command line gave, or among this "
                  "run's artifacts");
    return false;
}

/* Only what lies below the last folder that the author named can be private. */
static bool is_public(const struct claim *claim, const char *path) {
    const struct wf_caller *caller = claim->caller;
    const struct wf_run *run = caller->run;
    if (claim->is_offered || wf_path_within(path, run->folders.artifacts))
        return true;
    struct stat status;
    const bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    const unsigned ways = caller->follows_model && !is_folder ? OPENED : USED | OPENED;
    const char *kind = NULL;
    const size_t end = wf_private_part(path, open_start(run, claim->cwd, path, ways), &kind);
    if (!end)
        return true;
    const char *part = wf_places_shown(run, wf_strndup(caller->arena, path, end));
    refuse(claim, strcmp(part, claim->text) == 0
                      ? wf_format(caller->arena, "is %s", kind)
                      : wf_format(caller->arena, "leads to '%s', which is %s", part, kind));
    wf_error_hint(claim->err, "hidden files, keys and state folders are closed unless the workflow "
                              "names them, as `within` does, or the command line does");
    return false;
}

static bool may_reach(const struct claim *claim, const char *path) {
    const struct wf_run *run = claim->caller->run;
    if (!path)
        return refuse(claim, "cannot be resolved");
    if (wf_path_within(path, run->folders.artifacts))
        return true;
    if (is_in_own_state(run, path))
        return refuse(claim, "lies in the state folder");
    if (claim->writes && defines_the_run(claim->caller, path))
        return refuse(claim, "is a file of this run's own definition");
    if (!claim->may_lie_anywhere && !open_start(run, claim->cwd, path, USED | OPENED))
        return refuse(claim, "lies outside the working folder");
    return is_public(claim, path);
}

/* A link is deleted where it lies, and one with a hidden name is itself hidden. */
static bool accept_path(const struct wf_bound_call *bound, const struct wf_named_place *named,
                        bool writes, struct wf_error *err) {
    struct wf_arena *arena = bound->caller->arena;
    /* An MCP server is given its folders in a way of its own. */
    const struct claim claim = {.caller = bound->caller,
                                .param = named->param,
                                .text = named->place.text.ptr,
                                .cwd = bound->resolved_cwd,
                                .writes = writes,
                                .is_offered = named->is_offered,
                                .may_lie_anywhere =
                                    named->is_plain && bound->tool->backend != WF_BACKEND_PROCESS,
                                .err = err};
    if (!may_reach(&claim, named->resolved) ||
        (writes && !wf_text_equal(named->entry, named->resolved) &&
         !may_reach(&claim, named->entry)))
        return false;
    const char *written =
        wf_path_tidy(arena, wf_path_join(arena, wf_places_base(bound, named), claim.text));
    return strcmp(written, named->resolved) == 0 ||
           !open_start(bound->caller->run, claim.cwd, written, USED | OPENED) ||
           is_public(&claim, written);
}

/* A built-in tool changes only its `path`: it just reads an attachment, for one. */
bool wf_places_may_change(const struct wf_toolspec *tool, const struct wf_named_place *named) {
    return tool->risk != WF_RISK_READ && (tool->folder || strcmp(named->param, "path") == 0) &&
           !wf_http_uploads(tool, named->param);
}

bool wf_places_confine(const struct wf_bound_call *bound, bool writes, struct wf_error *err) {
    const struct wf_caller *caller = bound->caller;
    const char *source =
        bound->cwd ? wf_untrusted_source(bound, wf_process_of(bound->tool)->cwd) : NULL;
    if (source &&
        !may_reach(
            &(struct claim){.caller = caller, .param = source, .text = bound->cwd, .err = err},
            bound->resolved_cwd))
        return false;
    for (size_t i = 0; i < bound->place_count; i++) {
        const struct wf_named_place *named = &bound->places[i];
        if (named->place.within && !lies_within(caller->arena, caller->run->folders.work,
                                                &named->place, named->resolved, named->param, err))
            return false;
        if (named->place.is_path && !named->trusted &&
            !accept_path(bound, named, writes && wf_places_may_change(bound->tool, named), err))
            return false;
    }
    return wf_spelling_fits_patterns(bound, err) &&
           (!bound->tool || wf_plain_stays_one_word(bound, err));
}

bool wf_places_guards_folder(const struct wf_bound_call *bound,
                             const struct wf_named_place *named) {
    if (!named->resolved || wf_path_within(named->resolved, bound->caller->run->folders.artifacts))
        return false;
    const struct wf_value *untrusted = bound->call->untrusted;
    if (!wf_get(bound->call->args, named->param))
        return wf_count(untrusted) || bound->caller->follows_model;
    return !named->trusted ||
           (!bound->tool->folder && (wf_count(untrusted) || bound->caller->is_lookup));
}

const struct wf_value *wf_places_checked(const struct wf_bound_call *bound) {
    struct wf_arena *arena = bound->caller->arena;
    struct wf_object_builder paths = {.arena = arena};
    bool is_needed = false;
    /* A worker's tool is given copies. */
    for (size_t i = 0; bound->caller->run->journal && i < bound->place_count; i++) {
        const struct wf_named_place *named = &bound->places[i];
        const bool guarded = wf_places_guards_folder(bound, named);
        is_needed |= guarded || !named->trusted || named->place.within;
        if (named->resolved && named->entry)
            wf_object_put_n(&paths, named->place.text,
                            WF_OBJECT_OF(arena, {"target", wf_string(arena, named->resolved)},
                                         {"entry", wf_string(arena, named->entry)},
                                         {"guarded", wf_bool(guarded)}));
    }
    return is_needed ? wf_object_done(&paths) : NULL;
}

const struct wf_value *wf_places_listed(const struct wf_bound_call *bound) {
    struct wf_arena *arena = bound->caller->arena;
    const struct wf_run *run = bound->caller->run;
    struct wf_list_builder paths = {.arena = arena};
    struct wf_map seen = {.arena = arena};
    for (size_t i = 0; i < bound->place_count && paths.count < MOST_LISTED; i++) {
        const char *path = bound->places[i].resolved;
        if (path && !wf_map_entry(&seen, wf_str_of(path))->number++)
            wf_list_add(&paths, wf_string(arena, wf_path_within(path, run->folders.artifacts)
                                                     ? wf_path_name(path)
                                                     : wf_places_shown(run, path)));
    }
    return paths.count ? wf_list_done(&paths) : NULL;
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
