#include "journal/memories.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/json.h"
#include "base/map.h"
#include "journal/db.h"

#include <math.h>

enum { WORD_CANDIDATES = 200, MOST_QUERY_WORDS = 256 };

#define SELECT_MEMORIES                                                                            \
    "SELECT memories.id AS id, text, tags AS 'tags:json', importance, created AS 'created:time',"  \
    " run, nullif(model, '') AS model FROM memories CROSS JOIN shelves ON shelves.id = shelf "

static const char *join_words(struct wf_arena *arena, const struct wf_value *words, size_t most,
                              const char *quote, const char *between) {
    struct wf_buf out = {0};
    for (size_t i = 0; i < wf_count(words) && i < most; i++)
        wf_buf_printf(&out, "%s%s%s%s", i ? between : "", quote, wf_text(wf_at(words, i)), quote);
    return wf_buf_finish(&out, arena);
}

static void insert(struct wf_tx *tx, struct wf_arena *arena, const struct wf_cue *cue,
                   const char *digest, int64_t importance, const char *run) {
    const char *words = join_words(arena, cue->words, SIZE_MAX, "", " ");
    const struct wf_value *shelves = wf_tx_rows(
        tx, arena,
        SQL("INSERT INTO shelves(tenant, tags, model) VALUES (?, ?, coalesce(?, ''))"
            " ON CONFLICT DO UPDATE SET model = model RETURNING id",
            SQL_TEXT(cue->tenant), SQL_TEXT(wf_json(arena, cue->tags)), SQL_TEXT(cue->model)));
    const int64_t shelf = wf_get_int(wf_at(shelves, 0), "id", 0);
    const int64_t id = wf_tx_insert(
        tx, SQL("INSERT INTO memories(shelf, digest, text, words, importance, run, created)"
                " VALUES (?, ?, ?, ?, ?, ?, ?)",
                SQL_INT(shelf), SQL_TEXT(digest), SQL_TEXT(cue->text), SQL_TEXT(words),
                SQL_INT(importance), SQL_TEXT(run), SQL_INT(wf_wall_ms())));
    wf_tx_run(tx, SQL("INSERT INTO memory_words(rowid, words) VALUES (? << 32 | ?, ?)",
                      SQL_INT(shelf), SQL_INT(id), SQL_TEXT(words)));
    const struct wf_str bytes = {(const char *)cue->vector.bytes, cue->vector.length};
    if (cue->model)
        wf_tx_run(tx,
                  SQL("INSERT INTO memory_vectors(place, norm, vector) VALUES (? << 32 | ?, ?, ?)",
                      SQL_INT(shelf), SQL_INT(id), SQL_REAL(cue->vector.norm), SQL_BYTES(bytes)));
}

const struct wf_value *wf_journal_add_memory(struct wf_journal *journal, struct wf_arena *arena,
                                             const struct wf_cue *cue, int64_t importance,
                                             const char *run, bool *is_new, struct wf_error *err) {
    const struct wf_digest whole = wf_digest_value(
        WF_LIST_OF(arena, wf_string(arena, cue->tenant), cue->tags, wf_string(arena, cue->text)));
    const char *digest = wf_strndup(arena, whole.hex, 32);
    const struct wf_sql find = SQL(SELECT_MEMORIES "WHERE digest = ?", SQL_TEXT(digest));
    struct wf_tx tx = wf_tx_begin(journal, err);
    *is_new = wf_count(wf_tx_rows(&tx, arena, find)) == 0;
    if (*is_new)
        insert(&tx, arena, cue, digest, importance, run);
    const struct wf_value *memory = wf_at(wf_tx_rows(&tx, arena, find), 0);
    return wf_tx_commit(&tx, WF_SURVIVE_POWER_CUT) ? memory : NULL;
}

/* [{id, model}] of the shelves that have at least `needed` of `tags`. */
static const struct wf_value *find_shelves(struct wf_journal *journal, struct wf_arena *arena,
                                           const char *tenant, const struct wf_value *tags,
                                           size_t needed, struct wf_error *err) {
    return wf_db_rows(
        journal, arena,
        SQL("SELECT id, model FROM shelves WHERE tenant = ?1 AND (?2 IS NULL OR ?3 <= (SELECT"
            " count(*) FROM json_each(tags) WHERE value IN (SELECT value FROM json_each(?2))))",
            SQL_TEXT(tenant), SQL_TEXT(wf_db_json(arena, tags)), SQL_INT((int64_t)needed)),
        err);
}

struct ranking {
    const struct wf_cue *cue;
    const struct wf_memory_search *search;
    struct wf_map words; /* of the cue */
    struct match {
        int64_t id;
        double score;
    } * best; /* in order, with room for one past the limit */
    size_t count;
};

/* Of two that are as similar, the newer comes first. */
static void rank(struct ranking *ranking, struct match match) {
    size_t at = ranking->count;
    for (; at > 0; at--) {
        const struct match above = ranking->best[at - 1];
        if (above.score > match.score || (above.score == match.score && above.id > match.id))
            break;
        ranking->best[at] = above;
    }
    ranking->best[at] = match;
    ranking->count += ranking->count < ranking->search->limit;
}

static void rank_vector(void *context, sqlite3_stmt *row) {
    struct ranking *ranking = context;
    struct wf_vector vector = {.bytes = sqlite3_column_blob(row, 2)};
    vector.length = (size_t)sqlite3_column_bytes(row, 2);
    vector.norm = sqlite3_column_double(row, 1);
    const double score = wf_vector_cosine(&ranking->cue->vector, &vector);
    if (score >= ranking->search->least_cosine)
        rank(ranking, (struct match){sqlite3_column_int64(row, 0) & UINT32_MAX, score});
}

static void rank_words(void *context, sqlite3_stmt *row) {
    struct ranking *ranking = context;
    double own = 0, common = 0;
    for (const char *at = (const char *)sqlite3_column_text(row, 1); at && *at; own++) {
        const size_t length = strcspn(at, " ");
        common += wf_map_find(&ranking->words, (struct wf_str){at, length}) != NULL;
        at += length + (at[length] == ' ');
    }
    const double asked = (double)ranking->words.count;
    const double score = common / (ranking->search->for_twin ? fmax(own, asked) : fmin(own, asked));
    if (score >= ranking->search->least_share)
        rank(ranking, (struct match){sqlite3_column_int64(row, 0), score});
}

static bool search_words(struct wf_journal *journal, struct wf_arena *arena,
                         struct ranking *ranking, const struct wf_value *shelves,
                         struct wf_error *err) {
    const struct wf_value *words = ranking->cue->words;
    if (shelves->count == 0 || words->count == 0)
        return true;
    for (size_t i = 0; i < words->count; i++)
        wf_map_entry(&ranking->words, words->items[i]->string);
    return wf_db_scan(journal,
                      SQL("SELECT id, words FROM memories WHERE id IN (SELECT rowid & 0xFFFFFFFF"
                          " FROM memory_words(?) WHERE rowid >> 32 IN (SELECT value FROM"
                          " json_each(?)) ORDER BY bm25(memory_words) LIMIT ?)",
                          SQL_TEXT(join_words(arena, words, MOST_QUERY_WORDS, "\"", " OR ")),
                          SQL_TEXT(wf_json(arena, shelves)),
                          SQL_INT(WORD_CANDIDATES + (int64_t)ranking->search->limit)),
                      rank_words, ranking, err);
}

const struct wf_value *wf_journal_find_memories(struct wf_journal *journal, struct wf_arena *arena,
                                                const struct wf_cue *cue,
                                                const struct wf_memory_search *search,
                                                struct wf_error *err) {
    struct ranking ranking = {
        cue, search, {.arena = arena}, WF_NEW_ARRAY(arena, struct match, search->limit + 1), 0};
    const struct wf_value *shelves = find_shelves(journal, arena, cue->tenant, cue->tags,
                                                  search->for_twin ? wf_count(cue->tags) : 1, err);
    struct wf_list_builder by_words = {.arena = arena}, found = {.arena = arena};
    for (size_t i = 0; i < wf_count(shelves); i++) {
        const struct wf_value *shelf = wf_get(wf_at(shelves, i), "id");
        if (!wf_text_equal(wf_get_text(wf_at(shelves, i), "model"), cue->model))
            wf_list_add(&by_words, shelf);
        else if (!wf_db_scan(journal,
                             SQL("SELECT place, norm, vector FROM memory_vectors"
                                 " WHERE place BETWEEN ?1 << 32 AND ?1 << 32 | 0xFFFFFFFF",
                                 SQL_INT(shelf->integer)),
                             rank_vector, &ranking, err))
            return NULL;
    }
    if (!shelves || !search_words(journal, arena, &ranking, wf_list_done(&by_words), err))
        return NULL;
    for (size_t i = 0; i < ranking.count; i++) {
        const struct match *match = &ranking.best[i];
        const struct wf_value *rows = wf_db_rows(
            journal, arena, SQL(SELECT_MEMORIES "WHERE memories.id = ?", SQL_INT(match->id)), err);
        if (!rows)
            return NULL;
        if (rows->count) /* else it was forgotten meanwhile */
            wf_list_add(&found, wf_with(arena, rows->items[0], "score",
                                        wf_float(arena, round(match->score * 1000) / 1000)));
    }
    return wf_list_done(&found);
}

const struct wf_value *wf_journal_list_memories(struct wf_journal *journal, struct wf_arena *arena,
                                                const char *tenant, const struct wf_value *tags,
                                                int64_t limit, struct wf_error *err) {
    const struct wf_value *shelves = find_shelves(journal, arena, tenant, tags, 1, err);
    return shelves ? wf_db_rows(journal, arena,
                                SQL(SELECT_MEMORIES "WHERE shelf IN (SELECT value ->> 'id' FROM"
                                                    " json_each(?)) ORDER BY 1 DESC LIMIT ?",
                                    SQL_TEXT(wf_json(arena, shelves)), SQL_INT(limit)),
                                err)
                   : NULL;
}

void wf_tx_forget_memory(struct wf_tx *tx, struct wf_arena *arena, const char *tenant,
                         const struct wf_value *id) {
    const struct wf_value *rows =
        wf_tx_rows(tx, arena,
                   SQL("DELETE FROM memories WHERE id = ? AND (SELECT tenant FROM shelves WHERE"
                       " shelves.id = shelf) = ? RETURNING shelf << 32 | id AS place, words",
                       SQL_INT(id->integer), SQL_TEXT(tenant)));
    if (rows && rows->count == 0)
        tx->ok = WF_FAIL(tx->err, WF_ERR_NOT_FOUND, "there is no memory %s", wf_json(arena, id));
    const int64_t place = wf_get_int(wf_at(rows, 0), "place", 0);
    wf_tx_run(tx, SQL("DELETE FROM memory_vectors WHERE place = ?", SQL_INT(place)));
    wf_tx_run(tx,
              SQL("INSERT INTO memory_words(memory_words, rowid, words) VALUES ('delete', ?, ?)",
                  SQL_INT(place), SQL_TEXT(wf_get_text(wf_at(rows, 0), "words"))));
}

void wf_tx_purge_memories(struct wf_tx *tx) {
    wf_tx_run(tx, (struct wf_sql){
                      .text = "DELETE FROM shelves WHERE id NOT IN (SELECT shelf FROM memories)"});
    wf_tx_run(
        tx, (struct wf_sql){.text = "INSERT INTO memory_words(memory_words) VALUES ('optimize')"});
}

bool wf_journal_forget_memories(struct wf_journal *journal, const char *tenant,
                                const struct wf_value *ids, struct wf_error *err) {
    struct wf_arena scratch = {0};
    struct wf_tx tx = wf_tx_begin(journal, err);
    for (size_t i = 0; tx.ok && i < wf_count(ids); i++)
        wf_tx_forget_memory(&tx, &scratch, tenant, wf_at(ids, i));
    wf_arena_release(&scratch);
    return wf_tx_commit(&tx, WF_SURVIVE_POWER_CUT);
}
