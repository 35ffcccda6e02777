#include "gate/spelling.h"

#include "base/file.h"
#include "base/json.h"
#include "base/map.h"
#include "gate/places.h"

enum style {
    AS_GIVEN, /* absolute, or with "./", if it was written so */
    SHORTEST, /* from the tool's folder */
    MARRED,   /* as given, after a start that no rule asks for */
};

static const char *spell(const struct wf_bound_call *bound, const struct wf_named_place *named,
                         enum style style) {
    struct wf_arena *arena = bound->caller->arena;
    const char *text = named->place.text.ptr, *base = wf_places_base(bound, named);
    const char *path = wf_places_real(bound, named), *start = "";
    if (wf_path_within(path, base) && (style == SHORTEST || text[0] != '/')) {
        path += strlen(base);
        path += path[0] == '/';
        start = path[0] && style != SHORTEST && wf_starts_with(text, "./") ? "./" : "";
        path = path[0] ? path : ".";
    } else if (text[0] != '/') {
        /* It was written to climb out of the folder, so it is spelt that way. */
        for (; !wf_path_within(path, base); base = wf_path_folder(arena, base))
            start = wf_format(arena, "%s../", start);
        path += strlen(base);
        path += path[0] == '/';
    }
    return wf_format(arena, "%s%s%s%s", style == MARRED ? "_/" : "", start, path,
                     wf_ends_with(text, "/") && !wf_ends_with(path, "/") ? "/" : "");
}

static const struct wf_value *replace_paths(void *spellings, const struct wf_value *value) {
    struct wf_map *map = spellings;
    if (!wf_is(value, WF_STRING))
        return wf_value_map(map->arena, value, replace_paths, map);
    const char *spelling = wf_map_get(map, wf_text(value));
    return spelling ? wf_string(map->arena, spelling) : value;
}

/* The call's own `args` when no spelling differs. */
static const struct wf_value *respelt(const struct wf_bound_call *bound, enum style style) {
    struct wf_arena *arena = bound->caller->arena;
    const struct wf_value *args = bound->args;
    struct wf_map spellings = {.arena = arena}, params = {.arena = arena};
    for (size_t i = 0; i < bound->place_count; i++) {
        const struct wf_named_place *named = &bound->places[i];
        const char *spelling = named->resolved && !named->trusted && !named->is_offered
                                   ? spell(bound, named, style)
                                   : NULL;
        if (!spelling || strcmp(spelling, named->place.text.ptr) == 0)
            continue;
        wf_map_put(&spellings, named->place.text.ptr, spelling);
        wf_map_entry(&params, wf_str_of(named->param));
    }
    for (size_t i = 0; i < params.capacity; i++) {
        const char *param = params.entries[i].key.ptr;
        if (param)
            args = wf_with(arena, args, param, replace_paths(&spellings, wf_get(args, param)));
    }
    return args;
}

/* A rule that demands "./" or an absolute path fails the shortest spelling, and the marred one too.
 * One that forbids "private/" fails only the shortest, and was dodged by writing "./private/". */
bool wf_spelling_passes(const struct wf_bound_call *bound, wf_arguments_test *test,
                        const void *context) {
    const struct wf_value *given = respelt(bound, AS_GIVEN), *shortest = respelt(bound, SHORTEST);
    return (given == bound->args || test(context, given)) &&
           (shortest == bound->args || test(context, shortest) ||
            !test(context, respelt(bound, MARRED)));
}

struct pattern_test {
    const struct wf_schema *schema;
    const char *param;
    struct wf_error *err;
};

static bool fits(const void *context, const struct wf_value *args) {
    const struct pattern_test *test = context;
    return wf_schema_check(test->schema, wf_get(args, test->param), test->param, test->err);
}

static bool has_pattern(struct wf_arena *arena, const struct wf_value *source) {
    return source && strstr(wf_json(arena, source), "\"pattern\"");
}

static bool fits_schema(const struct wf_bound_call *bound, const char *param,
                        const struct wf_schema *schema, struct wf_error *err) {
    struct wf_arena *arena = bound->caller->arena;
    if (!schema || !has_pattern(arena, wf_schema_source(schema)) ||
        wf_spelling_passes(bound, fits, &(struct pattern_test){schema, param, err}))
        return true;
    wf_error_prefix(err, "the untrusted path %s leads elsewhere than its text says: ",
                    wf_json_brief(arena, wf_get(bound->args, param), 200));
    wf_error_hint(err,
                  "write it without '..'; the guard `within` can name a folder that is a link");
    return false;
}

bool wf_spelling_fits_patterns(const struct wf_bound_call *bound, struct wf_error *err) {
    struct wf_arena *arena = bound->caller->arena;
    const char *done = NULL;
    for (size_t i = 0; i < bound->place_count; i++) {
        const struct wf_named_place *named = &bound->places[i];
        if (named->trusted || !named->resolved || named->param == done)
            continue;
        done = named->param;
        const struct wf_param *param = wf_params_find(bound->params, done);
        const struct wf_value *guard = wf_get(bound->call->guards, done);
        if (!fits_schema(bound, done, param->schema, err) ||
            !fits_schema(bound, done, param->authored, err) ||
            (has_pattern(arena, guard) &&
             !fits_schema(bound, done, wf_schema_load(arena, guard, WF_SCHEMA_AUTHORED, err), err)))
            return false;
    }
    return true;
}
