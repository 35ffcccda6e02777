#include "gate/plain.h"

#include "base/file.h"
#include "base/json.h"
#include "gate/places.h"
#include "lang/backends/process.h"

#include <limits.h>
#include <sys/stat.h>

static const char path_names[] = " path paths file files filename filenames file_name filepath dir"
                                 " dirs directory folder folders *_path *_paths *_file *_files"
                                 " *_filename *_dir *_directory *_folder infile outfile outdir ";

static bool is_path_name(const char *name) {
    return wf_name_matches(path_names, name) || wf_ends_with(name, "Path") ||
           wf_ends_with(name, "File") || wf_ends_with(name, "Dir");
}

static bool exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

/* A `path` may be "/v1/orders" or ".items[0]", which name nothing on this machine. */
static bool may_name_a_file(const struct wf_bound_call *bound, struct wf_str text) {
    struct wf_arena *arena = bound->caller->arena;
    if (!text.len || text.len >= PATH_MAX || strstr(text.ptr, "://"))
        return strstr(text.ptr, "/../") != NULL;
    if (strstr(wf_format(arena, "/%s/", text.ptr), "/../"))
        return true;
    const char *base = bound->resolved_cwd ? bound->resolved_cwd : bound->caller->run->folders.work;
    if (bound->tool->risk == WF_RISK_READ)
        return exists(wf_path_join(arena, base, text.ptr));
    const size_t top = strspn(text.ptr, "/");
    return !top || exists(wf_strndup(arena, text.ptr, top + strcspn(text.ptr + top, "/")));
}

/* `is_path` says whether the name that the value stands under is a path's. */
static void add_paths(struct wf_bound_call *bound, const char *param, const struct wf_value *value,
                      bool is_path) {
    if (wf_is(value, WF_STRING) && is_path && may_name_a_file(bound, value->string))
        wf_places_add_plain(bound, param, value->string);
    for (size_t i = 0; i < wf_count(value); i++)
        add_paths(bound, param, wf_child(value, i),
                  wf_is(value, WF_LIST) ? is_path : is_path_name(value->members[i].key.ptr));
}

void wf_plain_add_paths(struct wf_bound_call *bound, const struct wf_param *param,
                        const struct wf_value *value) {
    const struct wf_toolspec *tool = bound->tool;
    const struct wf_process_spec *spec = tool ? wf_process_of(tool) : NULL;
    /* Of a call that a worker makes, such a string names the worker's own file. */
    if (!spec || !tool->folder || (!spec->script && !spec->argv.count) || bound->caller->queue ||
        !bound->caller->run->journal || wf_bound_call_trusts(bound, param->name) ||
        (bound->place_count && bound->places[bound->place_count - 1].param == param->name))
        return;
    const bool is_path =
        is_path_name(param->name) || wf_list_has_text(spec->facts.path_params, param->name);
    if ((is_path || wf_count(value)) && !wf_schema_choices(bound->caller->arena, param->schema))
        add_paths(bound, param->name, value, is_path);
}

bool wf_plain_stays_one_word(const struct wf_bound_call *bound, struct wf_error *err) {
    struct wf_arena *arena = bound->caller->arena;
    const struct wf_script_facts *facts = &wf_process_of(bound->tool)->facts;
    for (size_t i = 0; i < facts->unquoted_count; i++) {
        const char *name = facts->unquoted[i].param;
        const struct wf_value *value = wf_get(bound->args, name);
        if (wf_is_nothing(value) || wf_is_number(value) || wf_bound_call_trusts(bound, name) ||
            wf_schema_choices(arena, wf_params_find(bound->params, name)->schema) ||
            !strpbrk(wf_value_text(arena, value).ptr, " \t\n*?["))
            continue;
        wf_error_set(err, WF_ERR_GUARD,
                     "%s: the untrusted value %s has a space or a wildcard, and %s leaves "
                     "$PARAM_%s unquoted",
                     name, wf_json_brief(arena, value, 80), bound->tool->name, name);
        wf_error_hint(err, "in the toolspec, write \"$PARAM_%s\"", name);
        return false;
    }
    return true;
}
