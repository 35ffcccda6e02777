/* Makes another program's schema usable, by leaving out each keyword that cannot be read. */
#include "lang/schema/private.h"

enum { MOST_ROUNDS = 8, MOST_MENDED_IN_A_ROUND = 1000 };

/* `source` without what the first `length` steps of `path` lead to. A property keeps its name. */
static const struct wf_value *without(struct wf_arena *arena, const struct wf_value *source,
                                      const struct wf_value *const *path, size_t length,
                                      bool holds_schemas) {
    const char *key = wf_text(path[0]);
    const struct wf_value *child =
        key ? wf_get(source, key) : wf_at(source, (size_t)path[0]->integer);
    if (!child)
        return source;
    const struct wf_keyword *keyword =
        key && !holds_schemas ? wf_keyword_find(wf_str_of(key)) : NULL;
    if (length == 1 || (keyword && keyword->holds == WF_HOLDS_DATA))
        child = holds_schemas || !key ? wf_empty_object() : NULL;
    else
        child = without(arena, child, path + 1, length - 1,
                        keyword && keyword->holds == WF_HOLDS_NAMED_SCHEMAS);
    if (key)
        return wf_with(arena, source, key, child);
    struct wf_list_builder items = {.arena = arena};
    for (size_t i = 0; i < source->count; i++)
        wf_list_add(&items, (int64_t)i == path[0]->integer ? child : source->items[i]);
    return wf_list_done(&items);
}

const struct wf_schema *wf_schema_load_mended(struct wf_arena *arena, const struct wf_value *source,
                                              struct wf_error *err) {
    for (int round = 0; round < MOST_ROUNDS; round++) {
        struct wf_schema_problems problems = {0};
        const struct wf_schema *schema =
            wf_schema_compile(arena, source, WF_SCHEMA_FOREIGN, &problems);
        if (schema)
            return schema;
        for (size_t i = 0; i < problems.count && i < MOST_MENDED_IN_A_ROUND; i++) {
            const struct wf_value *path = problems.items[i].path;
            if (!problems.items[i].is_warning && path->count)
                source = without(arena, source, path->items, path->count, false);
        }
    }
    return wf_schema_load(arena, source, WF_SCHEMA_FOREIGN, err);
}
