#include "table/cell/frequent.h"

#include "base/compose.h"
#include "table/cell/spelling.h"

#include <stdlib.h>

static bool is_short(struct wf_str text) {
    size_t characters = 0;
    for (size_t i = 0; i < text.len && characters <= WF_SHORT_VALUE_CHARACTERS; i++)
        characters += (text.ptr[i] & 0xC0) != 0x80;
    return characters <= WF_SHORT_VALUE_CHARACTERS;
}

static bool count_known(struct wf_frequent *values, struct wf_str text, int64_t times) {
    struct wf_map_entry *entry = (struct wf_map_entry *)wf_map_find(&values->counts, text);
    if (entry)
        entry->number += times;
    return entry != NULL;
}

void wf_frequent_add(struct wf_frequent *values, struct wf_str text, int64_t times) {
    text = wf_cell_trim(text);
    if (!text.len || count_known(values, text, times))
        return;
    char buffer[WF_COMPOSED_BYTES];
    const struct wf_str composed = wf_composed(text, buffer);
    if (composed.ptr != text.ptr && count_known(values, composed, times))
        return;
    if (values->counts.count == values->most || !is_short(composed))
        values->has_more = true;
    else
        wf_map_entry(&values->counts, composed)->number = times;
}

void wf_frequent_merge(struct wf_frequent *into, const struct wf_frequent *from) {
    into->has_more |= from->has_more;
    for (size_t i = 0; i < from->counts.capacity; i++)
        if (from->counts.entries[i].key.ptr)
            wf_frequent_add(into, from->counts.entries[i].key, from->counts.entries[i].number);
}

static int commonest_first(const void *left, const void *right) {
    const struct wf_map_entry *a = left, *b = right;
    return a->number != b->number ? (a->number < b->number) - (a->number > b->number)
                                  : strcmp(a->key.ptr, b->key.ptr);
}

const struct wf_value *wf_frequent_list(struct wf_arena *arena, const struct wf_frequent *values) {
    const struct wf_map *counts = &values->counts;
    struct wf_map_entry *sorted = wf_calloc(counts->count + 1, sizeof *sorted);
    size_t count = 0;
    for (size_t i = 0; i < counts->capacity; i++)
        if (counts->entries[i].key.ptr)
            sorted[count++] = counts->entries[i];
    qsort(sorted, count, sizeof *sorted, commonest_first);
    struct wf_list_builder list = {.arena = arena};
    for (size_t i = 0; i < count; i++)
        wf_list_add(&list, wf_string_n(arena, sorted[i].key));
    free(sorted);
    return wf_list_done(&list);
}
