#include "journal/effects.h"

#include "journal/db.h"

struct reading {
    struct wf_arena *arena;
    struct wf_effects *effects;
};

static void read_effect(void *context, sqlite3_stmt *row) {
    const struct reading *reading = context;
    const char *texts[5];
    for (int i = 0; i < (int)WF_COUNT(texts); i++)
        texts[i] = wf_strdup(reading->arena, (const char *)sqlite3_column_text(row, i + 2));
    const struct wf_effect effect = {.call = sqlite3_column_int64(row, 0),
                                     .is_certain = sqlite3_column_int(row, 1),
                                     .key = {texts[0]},
                                     .step = texts[1],
                                     .tool = texts[2],
                                     .digest = texts[3],
                                     .summary = texts[4]};
    WF_APPEND(reading->arena, reading->effects->items, reading->effects->count, effect);
}

/* clang-format off */
#define SELECT_EFFECTS(index, condition)                                                           \
    SQL("SELECT id, status = 'succeeded', key, step, name, effect, summary FROM calls INDEXED BY " \
        index " WHERE run = ?1 AND " KEY_WITHIN("?2") " AND id <= ?3 AND " condition               \
        " AND (status = 'succeeded' OR unanswered AND NOT EXISTS (SELECT 1 FROM calls AS later"    \
        " WHERE calls.idempotent AND later.run = ?1 AND later.effect = calls.effect AND"           \
        " later.id > calls.id AND later.idempotency_key = calls.idempotency_key AND"               \
        " (later.status = 'succeeded' OR later.unanswered))) ORDER BY id",                         \
        SQL_INT(query.run), SQL_TEXT(query.within.text),                                           \
        SQL_INT(query.last_call ? query.last_call : INT64_MAX), SQL_TEXT(query.digest))
/* clang-format on */

bool wf_journal_effects(struct wf_journal *journal, struct wf_arena *arena,
                        struct wf_effect_query query, struct wf_effects *effects,
                        struct wf_error *err) {
    *effects = (struct wf_effects){0};
    return wf_db_scan(journal,
                      query.digest ? SELECT_EFFECTS("calls_by_effect", "effect = ?4")
                                   : SELECT_EFFECTS("calls_by_key", "effect NOTNULL AND ?4 ISNULL"),
                      read_effect, &(struct reading){arena, effects}, err);
}

bool wf_journal_has_effect(struct wf_journal *journal, int64_t run, struct wf_call_key within,
                           bool *has, struct wf_error *err) {
    int64_t found = 0;
    /* clang-format off */
    const bool ok = wf_db_number(journal, SQL(
        "SELECT EXISTS (SELECT 1 FROM calls INDEXED BY calls_by_key WHERE run = ?1 AND "
        KEY_WITHIN("?2") " AND effect NOTNULL AND (status = 'succeeded' OR unanswered))",
        SQL_INT(run), SQL_TEXT(within.text)), &found, err);
    /* clang-format on */
    *has = found != 0;
    return ok;
}
