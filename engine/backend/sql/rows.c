#include "backend/sql/rows.h"

#include "base/map.h"
#include "base/memory.h"
#include "lang/backends/sql.h"

enum { PUNCTUATION_BYTES = 4 };

void wf_rows_name(struct wf_rows *rows, const char *const *names, size_t count) {
    struct wf_arena *arena = rows->call->arena;
    const struct wf_value **unique = WF_NEW_ARRAY(arena, const struct wf_value *, count + 1);
    struct wf_map uses = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        unique[i] = wf_string(arena, names[i]);
        wf_map_entry(&uses, unique[i]->string);
    }
    rows->bytes_of_names = PUNCTUATION_BYTES;
    for (size_t i = 0; i < count; i++) {
        const struct wf_str written = unique[i]->string;
        for (long long copy; (copy = ++wf_map_entry(&uses, written)->number) > 1;) {
            unique[i] = wf_stringf(arena, "%s_%lld", written.ptr, copy);
            if (!wf_map_find(&uses, unique[i]->string))
                break;
        }
        rows->bytes_of_names += unique[i]->string.len + PUNCTUATION_BYTES;
    }
    rows->columns = wf_list(arena, unique, count);
}

bool wf_rows_refuse_size(const struct wf_sql_call *call) {
    wf_error_set(call->err, WF_ERR_OUTPUT, "the result is larger than its `max_output` of %s",
                 wf_format_size(call->arena, (int64_t)call->tool->max_output));
    wf_error_hint(call->err, "let SQL do the sums, select fewer rows or columns, or raise "
                             "`max_output`");
    return false;
}

bool wf_rows_afford(struct wf_rows *rows, size_t bytes) {
    rows->bytes += rows->bytes_of_names + bytes;
    if (rows->bytes > rows->call->tool->max_output)
        return wf_rows_refuse_size(rows->call);
    return wf_memory_allows(bytes) || wf_memory_refuse(rows->call->err);
}

void wf_rows_add(struct wf_rows *rows, const struct wf_value *const *cells) {
    struct wf_arena *arena = rows->call->arena;
    const size_t count = rows->columns->count;
    struct wf_object_builder row = {.arena = arena,
                                    .members = WF_NEW_ARRAY(arena, struct wf_member, count + 1),
                                    .count = count,
                                    .similar = rows->count ? rows->items[0] : NULL};
    for (size_t i = 0; i < count; i++)
        row.members[i] = (struct wf_member){rows->columns->items[i]->string, cells[i]};
    WF_APPEND(arena, rows->items, rows->count, wf_object_done(&row));
}

bool wf_rows_blame(const struct wf_rows *rows, size_t column) {
    struct wf_error *err = rows->call->err;
    if (!wf_memory_refused(err)) {
        err->kind = WF_ERR_OUTPUT;
        wf_error_prefix(err, "row %zu, column '%s': ", rows->count + 1,
                        wf_text(wf_at(rows->columns, column)));
    }
    return false;
}

const struct wf_value *wf_rows_output(const struct wf_rows *rows) {
    struct wf_arena *arena = rows->call->arena;
    const struct wf_value *list =
        rows->count ? wf_list(arena, rows->items, rows->count) : wf_empty_list();
    if (rows->call->tool->sql->gives_rows)
        return list;
    return WF_OBJECT_OF(
        arena, {"columns", rows->columns ? rows->columns : wf_empty_list()}, {"rows", list},
        {"count", wf_int(arena, rows->columns ? (int64_t)rows->count : rows->changed)});
}
