#include "gate/closed.h"

#include "base/file.h"
#include "base/json.h"
#include "base/map.h"
#include "base/private.h"
#include "base/setting.h"
#include "gate/places.h"
#include "lang/backends/process.h"

#include <fts.h>
#include <sys/stat.h>

struct search {
    const struct wf_bound_call *bound;
    struct wf_arena *arena;
    struct wf_list_builder folders; /* to walk; links add to it */
    struct wf_map seen;
    struct wf_list_builder closed;
};

/* Whether `name` is a whole part of some path in `text`. */
static bool mentions(const char *text, const char *name) {
    for (const char *at = text; text && (at = strstr(at, name)); at++)
        if ((at == text || strchr("/=:\"", at[-1])) && strchr("/:\"", at[strlen(name)]))
            return true;
    return false;
}

static bool is_named(const struct search *search, const char *path) {
    const struct wf_bound_call *bound = search->bound;
    const struct wf_process_spec *spec = wf_process_of(bound->tool);
    const char *name = wf_path_name(path);
    for (size_t i = 0; i < bound->place_count; i++) {
        const char *given = bound->places[i].resolved;
        if (given && wf_path_within(given, path) &&
            !wf_path_within(given, bound->caller->run->folders.artifacts))
            return true;
    }
    for (size_t i = 0; i < wf_count(spec->facts.words); i++) {
        const char *word = wf_text(wf_at(spec->facts.words, i));
        if (mentions(word, name) ||
            (strcmp(name, ".git") == 0 && strcmp(wf_path_name(word), "git") == 0))
            return true;
    }
    const struct wf_value *sandbox = wf_get(bound->tool->source, "sandbox");
    return (sandbox && mentions(wf_json(search->arena, sandbox), name)) ||
           wf_path_within(bound->caller->run->folders.work, path) ||
           mentions(wf_setting("PATH", ""), path);
}

static void add_closed(struct search *search, const char *path) {
    if (!wf_map_entry(&search->seen, wf_str_of(path))->number++ && !is_named(search, path))
        wf_list_add(&search->closed,
                    wf_string_borrowed(search->arena, wf_str_of(wf_strdup(search->arena, path))));
}

static void add_folder(struct search *search, const char *path) {
    struct stat status;
    if (path && stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
        !wf_map_entry(&search->seen, wf_str_of(path))->number++)
        wf_list_add(&search->folders, wf_string_borrowed(search->arena, wf_str_of(path)));
}

static void follow_link(struct search *search, const char *link) {
    const struct wf_run *run = search->bound->caller->run;
    const char *target = wf_path_resolve(search->arena, link), *kind;
    if (!target || wf_path_within(target, run->folders.artifacts))
        return;
    const bool is_inside = wf_path_within(target, run->folders.work);
    const size_t end = wf_private_part(target, is_inside ? strlen(run->folders.work) : 0, &kind);
    if (end && is_inside)
        add_closed(search, wf_strndup(search->arena, target, end));
    else if (end || (!is_inside && wf_private_kind(link) && !is_named(search, link)))
        add_closed(search, target);
    else if (is_inside)
        add_folder(search, target);
}

static void walk_folder(struct search *search, const char *folder) {
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_level == FTS_ROOTLEVEL || entry->fts_info == FTS_DP)
            continue;
        if (entry->fts_info == FTS_SL) {
            follow_link(search, entry->fts_path);
        } else if (wf_private_kind(entry->fts_path)) {
            add_closed(search, entry->fts_path);
            fts_set(walk, entry, FTS_SKIP);
        }
    }
    if (walk)
        fts_close(walk);
}

const struct wf_value *wf_closed_paths(const struct wf_bound_call *bound) {
    struct wf_arena *arena = bound->caller->arena;
    struct search search = {bound, arena, {.arena = arena}, {.arena = arena}, {.arena = arena}};
    /* A worker is sent nothing that is private. */
    if (!bound->tool->folder || !bound->caller->run->journal)
        return wf_empty_list();
    if (bound->cwd && wf_untrusted_source(bound, wf_process_of(bound->tool)->cwd))
        add_folder(&search, bound->resolved_cwd);
    for (size_t i = 0; i < bound->place_count; i++)
        if (wf_places_guards_folder(bound, &bound->places[i]))
            add_folder(&search, bound->places[i].resolved);
    for (size_t i = 0; i < search.folders.count; i++)
        walk_folder(&search, wf_text(search.folders.items[i]));
    return wf_list_done(&search.closed);
}
