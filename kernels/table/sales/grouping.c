#include "table/sales/grouping.h"

#include "base/map.h"

struct wf_grouping wf_group_rows(const struct wf_sample *sample, size_t column,
                                 const struct wf_sales_columns *columns, struct wf_arena *arena) {
    const size_t date = columns->date;
    struct wf_grouping key = {.column = column,
                              .firsts = WF_NEW_ARRAY(arena, size_t, sample->rows + 1)};
    struct wf_map seen = {.arena = arena};
    uint64_t *hashes = WF_NEW_ARRAY(arena, uint64_t, sample->rows + 1);
    for (size_t row = 0; row < sample->rows; row++) {
        const struct wf_sampled *cell = wf_sample_cell(sample, row, column),
                                *when = wf_sample_cell(sample, row, date);
        key.firsts[row] = row;
        if (!cell->hash) {
            key.followers +=
                key.filled &&
                (!when->hash || when->hash == wf_sample_cell(sample, row - 1, date)->hash);
            continue;
        }
        key.filled++;
        key.codes += cell->is_code;
        hashes[row] = cell->hash;
        for (size_t i = 0; i < columns->scope_count; i++)
            hashes[row] = wf_scoped(hashes[row], wf_sample_scope(sample, row, columns->scopes[i]));
        struct wf_map_entry *entry =
            wf_map_entry(&seen, (struct wf_str){(const char *)&hashes[row], sizeof *hashes});
        if (!entry->number) {
            entry->number = (int64_t)row + 1;
            key.distinct++;
            key.splits_days |= row && when->number == wf_sample_number(sample, row - 1, date);
            continue;
        }
        key.firsts[row] = (size_t)entry->number - 1;
        const struct wf_sampled *first = wf_sample_cell(sample, key.firsts[row], date);
        key.same_day += !when->hash || !first->hash || when->number == first->number;
        key.same_moment += !when->hash || when->hash == first->hash;
    }
    return key;
}

bool wf_stands_once(const struct wf_sample *sample, const struct wf_grouping *key, size_t column) {
    size_t firsts = 0;
    for (size_t row = 0; row < sample->rows; row++) {
        const bool filled = wf_sample_cell(sample, row, column)->hash != 0;
        if (filled && key->firsts[row] != row)
            return false;
        firsts += filled;
    }
    return wf_repeating_rows(key) && firsts * 10 >= key->distinct * 8;
}

bool wf_heads_rows(const struct wf_sample *sample, const struct wf_grouping *key) {
    return key->distinct > 1 && !wf_repeating_rows(key) && key->followers > 1 &&
           key->followers * 20 >= sample->rows && key->filled + key->followers == sample->rows;
}
