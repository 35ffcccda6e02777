#include "journal/backlog.h"

enum { MOST_STATEMENTS = 2000, RIDE_EVERY_MS = 50, RIDES_IN_A_BURST = 64 };

void wf_backlog_add(struct wf_backlog *backlog, struct wf_sql sql) {
    struct wf_arena *arena = &backlog->arena;
    struct wf_sql_arg *args = WF_NEW_ARRAY(arena, struct wf_sql_arg, sql.count);
    for (size_t i = 0; i < sql.count; i++) {
        args[i] = sql.args[i];
        if (args[i].type == WF_SQL_TEXT)
            args[i].text = wf_strdup(arena, args[i].text);
        else if (args[i].type == WF_SQL_BYTES)
            args[i].bytes.ptr = wf_strndup(arena, args[i].bytes.ptr, args[i].bytes.len);
    }
    sql.args = args;
    WF_APPEND(arena, backlog->statements, backlog->count, sql);
}

void wf_backlog_move(struct wf_backlog *backlog, struct wf_backlog *from) {
    wf_arena_adopt(&backlog->arena, &from->arena);
    if (backlog->count) {
        for (size_t i = 0; i < from->count; i++)
            WF_APPEND(&backlog->arena, backlog->statements, backlog->count, from->statements[i]);
    } else {
        backlog->statements = from->statements;
        backlog->count = from->count;
    }
    wf_backlog_clear(from);
}

void wf_backlog_clear(struct wf_backlog *backlog) {
    wf_arena_release(&backlog->arena);
    *backlog = (struct wf_backlog){.paid_until_ms = backlog->paid_until_ms};
}

bool wf_backlog_is_full(const struct wf_backlog *backlog) {
    return backlog->count >= MOST_STATEMENTS;
}

bool wf_backlog_takes_ride(struct wf_backlog *backlog, int64_t now_ms) {
    if (backlog->is_urgent || !backlog->count)
        return backlog->is_urgent;
    if (backlog->paid_until_ms < now_ms)
        backlog->paid_until_ms = now_ms;
    if (backlog->paid_until_ms - now_ms >= (int64_t)RIDES_IN_A_BURST * RIDE_EVERY_MS)
        return false;
    backlog->paid_until_ms += RIDE_EVERY_MS;
    return true;
}
