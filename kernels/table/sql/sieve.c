#include "table/sql/sieve.h"

#include <endian.h>
#include <math.h>

static size_t sieve_numbers(const struct wf_sql_condition *condition,
                            struct wf_column_survey *column, struct wf_picks *picks) {
    double numbers[WF_BATCH_ROWS];
    wf_sql_doubles(column, picks, numbers);
    const size_t needed = condition->all ? condition->count : 1;
    size_t kept = 0;
    for (size_t i = 0; i < picks->count; i++) {
        size_t met = 0;
        for (size_t j = 0; j < condition->count; j++) {
            const double constant = condition->constants[j].real;
            met += condition->relations >> ((numbers[i] >= constant) + (numbers[i] > constant)) & 1;
        }
        picks->at[kept] = picks->at[i];
        kept += isnan(numbers[i]) ? condition->passes_null : met >= needed;
    }
    return kept;
}

/* A cell's first 8 bytes, as a number that sorts as they do. */
static inline uint64_t start_of(struct wf_str text) {
    uint64_t word;
    memcpy(&word, text.ptr, sizeof word);
    word = be64toh(word);
    return text.len < sizeof word ? word & ~(UINT64_MAX >> 8 * text.len) : word;
}

static size_t sieve_texts(const struct wf_sql_condition *condition, struct wf_column_survey *column,
                          struct wf_picks *picks) {
    char buffers[WF_BATCH_ROWS][WF_DATE_TEXT];
    struct wf_str texts[WF_BATCH_ROWS];
    uint8_t met[WF_BATCH_ROWS] = {0};
    const size_t count = picks->count, needed = condition->all ? condition->count : 1;
    for (size_t i = 0; i < count; i++) {
        const struct wf_row *row = &picks->rows[picks->at[i]];
        texts[i] = row->cells[condition->column];
        if (column->type != WF_COLUMN_TEXT) {
            const struct wf_sql_value value = wf_sql_cell(column, row, buffers[i]);
            texts[i] = value.type == SQLITE_TEXT ? value.text : (struct wf_str){texts[i].ptr, 0};
        }
    }
    for (size_t j = 0; j < condition->count; j++) {
        const struct wf_str constant = condition->constants[j].text;
        char padded[sizeof(uint64_t)] = {0};
        memcpy(padded, constant.ptr, constant.len < sizeof padded ? constant.len : sizeof padded);
        const uint64_t start = start_of((struct wf_str){padded, constant.len});
        const bool is_short = constant.len <= sizeof padded;
        for (size_t i = 0; i < count; i++) {
            const uint64_t own = start_of(texts[i]);
            const int by_length = (texts[i].len > constant.len) - (texts[i].len < constant.len);
            int order = 2 * ((own > start) - (own < start)) + by_length;
            if (!is_short && own == start)
                order = wf_str_compare(texts[i], constant);
            met[i] += condition->relations >> ((order >= 0) + (order > 0)) & 1;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        picks->at[kept] = picks->at[i];
        kept += texts[i].len ? met[i] >= needed : condition->passes_null;
    }
    return kept;
}

void wf_sql_sieve(const struct wf_sql_plan *plan, struct wf_column_survey *readers,
                  struct wf_picks *picks) {
    for (size_t i = 0; i < plan->condition_count && picks->count; i++) {
        const struct wf_sql_condition *condition = &plan->conditions[i];
        struct wf_column_survey *column = &readers[condition->column];
        picks->count = column->type == WF_COLUMN_NUMBER ? sieve_numbers(condition, column, picks)
                                                        : sieve_texts(condition, column, picks);
    }
}
