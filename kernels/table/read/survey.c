#include "table/read/survey.h"

#include "common/cpu.h"
#include "table/cell/spelling.h"
#include "table/read/reader.h"
#include "table/read/roles.h"

#include <stdlib.h>

const char *const wf_column_type_names[WF_COLUMN_DATE + 1] = {"empty", "text", "number", "date"};

enum { WIDE = 1000, EXACT_DIGITS = 15, PHONE_BYTES = 9, MEMOS = 16384, MEMOS_OF_COLUMN = 4096 };

/* What a cell counts as. */
enum { EMPTY = 1, MARKER = 2, NUMBER = 4, DATE = 8, ODD_NUMBER = 16, LETTERED_CODE = 32 };

/* A short cell that was looked at, and how often it has stood since. A cell shows nothing new the
 * second time, so these are only counted. */
struct memo {
    uint64_t words[3];
    uint8_t length, kinds;
    uint32_t times; /* zero in a free one */
};

struct surveyor {
    struct wf_columns columns;
    size_t width;
    wf_run_reader *read_run;
    struct wf_column_survey *seen;
    struct wf_frequent *values; /* one for each of `columns`, in `arena`; or NULL */
    struct memo *memos;         /* 2 to the `memo_bits` for each of `columns` */
    int memo_bits;
    wf_batch_visitor *visit_along;
    void *along;
    struct wf_arena arena;
    int64_t rows;
    char apart[64]; /* from the next thread's counter */
};

static bool has_digit(struct wf_str text) {
    for (size_t i = 0; i < text.len && text.len < WF_LONGEST_SPELLING; i++)
        if (wf_is_digit(text.ptr[i]) || text.ptr[i] == '\xEF') /* full-width ones start so */
            return true;
    return false;
}

/* Programs write 1e+03 or 1.2E3. */
static bool has_bare_exponent(struct wf_str text) {
    size_t at = 0;
    while (at < text.len && wf_is_digit(text.ptr[at]))
        at++;
    return at + 1 < text.len && (text.ptr[at] | 32) == 'e' && wf_is_digit(text.ptr[at + 1]);
}

static unsigned look_at_number(struct wf_column_survey *column, struct wf_str text,
                               struct wf_decimal number) {
    const bool padded = text.len > 1 && text.ptr[0] == '0' && wf_is_digit(text.ptr[1]);
    column->scales |= 1U << number.scale;
    if (number.scale) {
        column->has_fractions =
            column->has_fractions || number.units % wf_powers_of_ten[number.scale];
        column->ends_in_zeros |= text.ptr[text.len - 1] == '0';
        return NUMBER;
    }
    column->has_codes |= padded || number.units >= wf_powers_of_ten[EXACT_DIGITS];
    const bool is_phone = text.ptr[0] == '+' && text.len >= PHONE_BYTES;
    return padded || is_phone || has_bare_exponent(text) ? NUMBER | ODD_NUMBER : NUMBER;
}

/* Of a cell with a digit. "12 kg", "5g" and "10K" are amounts gone astray. */
static bool is_lettered_code(struct wf_str text) {
    const char last = text.ptr[text.len - 1];
    const bool has_suffix =
        text.len > 1 && last >= 'A' && last < 'K' && !wf_is_letter(text.ptr[text.len - 2]);
    return (wf_is_letter(text.ptr[0]) || has_suffix) && !memchr(text.ptr, ' ', text.len);
}

static inline bool is_quick_date(struct wf_column_survey *column, struct wf_str text) {
    int32_t days;
    if (!wf_date_quick(text, &days))
        return false;
    if (text.len > 10 && memcmp(text.ptr + 11, "00:00:00", 8) != 0)
        column->has_times = true;
    return true;
}

static unsigned look_at(struct wf_column_survey *column, const struct wf_row *row,
                        struct wf_str text) {
    struct wf_date date;
    struct wf_decimal number;
    if (!has_digit(text))
        return wf_cell_trim(text).len == 0 ? EMPTY : wf_is_missing(text) ? MARKER : 0;
    if (is_quick_date(column, text))
        return DATE;
    const unsigned kinds = wf_read_number(&column->number, row, &number) == WF_CELL_READ
                               ? look_at_number(column, text, number)
                               : 0;
    if ((!kinds || column->date.rules.numbers) &&
        wf_read_date(&column->date, row, &date) == WF_CELL_READ) {
        column->has_times |= date.seconds || date.rest[0];
        return kinds | DATE;
    }
    return kinds || !is_lettered_code(text) ? kinds : LETTERED_CODE;
}

static void count_cell(struct surveyor *surveyor, size_t at, struct wf_str text, unsigned kinds,
                       int64_t times) {
    struct wf_column_survey *column = &surveyor->seen[surveyor->columns.items[at]];
    column->empty += kinds & EMPTY ? times : 0;
    column->markers += kinds & MARKER ? times : 0;
    column->numbers += kinds & NUMBER ? times : 0;
    column->dates += kinds & DATE ? times : 0;
    column->odd_numbers += kinds & ODD_NUMBER ? times : 0;
    column->lettered_codes += kinds & LETTERED_CODE ? times : 0;
    if (surveyor->values && !surveyor->values[at].has_more)
        wf_frequent_add(&surveyor->values[at], text, times);
}

static void count_memo(struct surveyor *surveyor, size_t at, const struct memo *memo) {
    if (memo->times)
        count_cell(surveyor, at, (struct wf_str){(const char *)memo->words, memo->length},
                   memo->kinds, memo->times);
}

/* The cell's bytes from `from` on, and zeros past its end. */
static inline uint64_t word_of(struct wf_str text, size_t from) {
    static const char ones_then_zeros[48] = "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF"
                                            "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF";
    uint64_t word, mask;
    memcpy(&word, text.ptr + (from < text.len ? from : text.len), sizeof word);
    memcpy(&mask, ones_then_zeros + 24 - text.len + from, sizeof mask);
    return word & mask;
}

static inline void recall(struct surveyor *surveyor, size_t at, struct wf_column_survey *column,
                          const struct wf_row *row) {
    const struct wf_str text = row->cells[column->number.index];
    if (text.len > sizeof surveyor->memos->words) {
        count_cell(surveyor, at, text, look_at(column, row, text), 1);
        return;
    }
    const uint64_t a = word_of(text, 0), b = word_of(text, 8), c = word_of(text, 16);
    const uint64_t mixed = a * 0x9E3779B97F4A7C15U + (b ^ c >> 3 ^ c << 29) * 0xD6E8FEB86659FD93U;
    struct memo *memo =
        &surveyor->memos[at << surveyor->memo_bits | mixed >> (64 - surveyor->memo_bits)];
    if (!((memo->words[0] ^ a) | (memo->words[1] ^ b) | (memo->words[2] ^ c) |
          (memo->length ^ text.len)) &&
        memo->times - 1 < INT32_MAX) {
        memo->times++;
        return;
    }
    count_memo(surveyor, at, memo);
    *memo = (struct memo){{a, b, c}, (uint8_t)text.len, (uint8_t)look_at(column, row, text), 1};
}

/* Counts the plain numbers that can show nothing new, and lists the other rows. */
static size_t skim_numbers(const struct surveyor *surveyor, struct wf_column_survey *column,
                           const struct wf_row *rows, size_t count, uint8_t *others) {
    const struct wf_str *cell = rows->cells + column->number.index;
    struct wf_plain_number plain[WF_BATCH_ROWS];
    surveyor->read_run(cell, surveyor->width, count, plain);
    const uint32_t known = column->number.quick_scales & column->scales &
                           (column->has_fractions && column->ends_in_zeros ? UINT32_MAX : 1);
    const uint32_t unless_zero =
        column->number.quick_scales & column->scales & (column->has_fractions ? UINT32_MAX : 1);
    size_t left = 0;
    for (size_t i = 0; i < count; i++, cell += surveyor->width) {
        const uint32_t scale = plain[i].scale;
        const bool is_padded = (cell->ptr[0] == '0') & (cell->len > 1) & !scale;
        const bool is_known =
            known >> scale & 1 || (unless_zero >> scale & 1 && cell->ptr[cell->len - 1] != '0');
        others[left] = (uint8_t)i;
        left += !is_known | is_padded;
    }
    column->numbers += (int64_t)(count - left);
    return left;
}

static size_t skim_dates(const struct surveyor *surveyor, struct wf_column_survey *column,
                         const struct wf_row *rows, size_t count, uint8_t *others) {
    const struct wf_str *cell = rows->cells + column->number.index;
    size_t left = 0;
    for (size_t i = 0; i < count; i++, cell += surveyor->width)
        if (!is_quick_date(column, *cell))
            others[left++] = (uint8_t)i;
    column->dates += (int64_t)(count - left);
    return left;
}

static void visit_column(struct surveyor *surveyor, size_t at, const struct wf_row *rows,
                         size_t count) {
    struct wf_column_survey *column = &surveyor->seen[surveyor->columns.items[at]];
    const bool may_skim = !surveyor->values || surveyor->values[at].has_more;
    const bool skims_numbers = may_skim && column->scales && !column->date.rules.numbers;
    if (!skims_numbers && !(may_skim && column->dates)) {
        for (size_t i = 0; i < count; i++)
            recall(surveyor, at, column, &rows[i]);
        return;
    }
    uint8_t others[WF_BATCH_ROWS];
    const size_t left = skims_numbers ? skim_numbers(surveyor, column, rows, count, others)
                                      : skim_dates(surveyor, column, rows, count, others);
    for (size_t i = 0; i < left; i++)
        recall(surveyor, at, column, &rows[others[i]]);
}

static bool visit(void *context, const struct wf_row *rows, size_t count, struct wf_error *err) {
    struct surveyor *surveyor = context;
    surveyor->rows += (int64_t)count;
    for (size_t at = 0; at < surveyor->columns.count; at++)
        visit_column(surveyor, at, rows, count);
    return !surveyor->visit_along || surveyor->visit_along(surveyor->along, rows, count, err);
}

static void begin_memos(struct surveyor *surveyor, bool sample) {
    const size_t share = MEMOS / (surveyor->columns.count + 1) / (sample ? 64 : 1);
    surveyor->memo_bits = 1;
    while (2U << surveyor->memo_bits <= (share < MEMOS_OF_COLUMN ? share : MEMOS_OF_COLUMN))
        surveyor->memo_bits++;
    surveyor->memos =
        wf_calloc((surveyor->columns.count + 1) << surveyor->memo_bits, sizeof *surveyor->memos);
}

static void end_memos(struct surveyor *surveyor) {
    for (size_t i = 0; i < surveyor->columns.count << surveyor->memo_bits; i++)
        count_memo(surveyor, i >> surveyor->memo_bits, &surveyor->memos[i]);
    free(surveyor->memos);
}

static void merge(struct wf_column_survey *into, const struct wf_column_survey *from) {
    wf_number_column_merge(&into->number, &from->number);
    wf_date_column_merge(&into->date, &from->date);
    into->empty += from->empty;
    into->markers += from->markers;
    into->numbers += from->numbers;
    into->dates += from->dates;
    into->has_fractions |= from->has_fractions;
    into->has_times |= from->has_times;
    into->has_codes |= from->has_codes;
    into->odd_numbers += from->odd_numbers;
    into->lettered_codes += from->lettered_codes;
    into->scales |= from->scales;
    into->ends_in_zeros |= from->ends_in_zeros;
}

static enum wf_column_type type_of(const struct wf_column_survey *column, int64_t rows) {
    const int64_t values = rows - column->empty - column->markers;
    if (values == 0)
        return WF_COLUMN_EMPTY;
    if (column->dates * 3 >= values * 2)
        return WF_COLUMN_DATE;
    /* An invoice number such as C536379 is no mistake among 536365 and 536366. */
    const bool has_other_codes =
        column->numbers < values && wf_role_score(column->number.name, WF_ROLE_IDENTIFIER) > 0;
    const bool is_code = (column->has_codes && !column->has_fractions) || has_other_codes;
    return column->numbers * 3 >= values * 2 && !is_code ? WF_COLUMN_NUMBER : WF_COLUMN_TEXT;
}

static struct wf_column_survey *blank_columns(const struct wf_table *table,
                                              const struct wf_survey *survey) {
    struct wf_column_survey *columns =
        WF_NEW_ARRAY(table->arena, struct wf_column_survey, table->width + 1);
    for (size_t i = 0; i < table->width; i++) {
        columns[i].number = wf_number_column(table, i);
        columns[i].date =
            wf_date_column(table, i, wf_role_score(table->names[i], WF_ROLE_DATE) > 0);
    }
    for (size_t i = 0; i < survey->dates.count; i++)
        columns[survey->dates.items[i]].date.rules.numbers = true;
    return columns;
}

static void begin_values(struct surveyor *surveyor, size_t most) {
    surveyor->values =
        WF_NEW_ARRAY(&surveyor->arena, struct wf_frequent, surveyor->columns.count + 1);
    for (size_t i = 0; i < surveyor->columns.count; i++)
        surveyor->values[i] = wf_frequent_new(&surveyor->arena, most);
}

static const struct wf_value *all_values(struct wf_arena *arena, struct surveyor *surveyors,
                                         int threads, size_t at) {
    struct wf_frequent *values = &surveyors->values[at];
    for (int thread = 1; thread < threads; thread++)
        wf_frequent_merge(values, &surveyors[thread].values[at]);
    return values->has_more ? NULL : wf_frequent_list(arena, values);
}

bool wf_survey_run(struct wf_table *table, struct wf_survey *survey, struct wf_error *err) {
    const struct wf_columns columns = wf_columns_once(table->arena, table->width, survey->only);
    const struct wf_scan *along = survey->along;
    const int most_threads = along ? along->threads : wf_cpu_threads();
    const int threads = survey->sample || table->width > WIDE ? 1 : most_threads;
    struct surveyor surveyors[WF_MAX_THREADS] = {0};
    survey->columns = blank_columns(table, survey);
    for (int i = 0; i < threads; i++) {
        surveyors[i].columns = columns;
        surveyors[i].seen = i ? blank_columns(table, survey) : survey->columns;
        surveyors[i].width = table->width;
        surveyors[i].read_run = wf_best_run_reader();
        begin_memos(&surveyors[i], survey->sample);
        if (along) {
            surveyors[i].visit_along = along->visit_batch;
            surveyors[i].along = (char *)along->contexts + (size_t)i * along->context_size;
        }
        if (survey->most_values)
            begin_values(&surveyors[i], survey->most_values);
    }
    const struct wf_scan scan = {.visit_batch = visit,
                                 .contexts = surveyors,
                                 .context_size = sizeof *surveyors,
                                 .threads = threads,
                                 .columns = columns,
                                 .sample = survey->sample};
    const bool done = wf_table_scan(table, &scan, err);
    survey->rows = 0;
    for (int i = 0; i < threads; i++) {
        end_memos(&surveyors[i]);
        survey->rows += surveyors[i].rows;
    }
    for (size_t i = 0; done && i < columns.count; i++) {
        struct wf_column_survey *column = &survey->columns[columns.items[i]];
        for (int thread = 1; thread < threads; thread++)
            merge(column, &surveyors[thread].seen[columns.items[i]]);
        column->type = type_of(column, survey->rows);
        if (survey->most_values && column->type == WF_COLUMN_TEXT)
            column->values = all_values(table->arena, surveyors, threads, i);
        else if (survey->most_values && column->type == WF_COLUMN_NUMBER)
            column->codes = all_values(table->arena, surveyors, threads, i);
    }
    for (int i = 0; i < threads; i++)
        wf_arena_release(&surveyors[i].arena);
    return done;
}

/* What the first rows of the number columns agree on. */
static enum wf_mark mark_of_table(struct wf_table *table) {
    if (table->mark_is_known)
        return table->mark;
    const struct wf_problems unreadable = table->unreadable, left_out = table->left_out;
    struct wf_survey survey = {.sample = true};
    const bool surveyed = wf_survey_run(table, &survey, &(struct wf_error){0});
    table->unreadable = unreadable;
    table->left_out = left_out;
    bool point = false, comma = false;
    for (size_t i = 0; surveyed && i < table->width; i++) {
        const struct wf_column_survey *column = &survey.columns[i];
        if (column->type == WF_COLUMN_NUMBER && column->has_fractions) {
            point |= column->number.clues[WF_MARK_POINT].line != 0;
            comma |= column->number.clues[WF_MARK_COMMA].line != 0;
        }
    }
    table->mark_is_known = true;
    return table->mark = point == comma ? WF_MARK_NONE : point ? WF_MARK_POINT : WF_MARK_COMMA;
}

bool wf_settle_numbers(struct wf_table *table, struct wf_number_column *column,
                       struct wf_error *err) {
    const bool silent = wf_number_column_is_silent(column);
    if (!wf_number_column_settle(column, table, silent ? mark_of_table(table) : WF_MARK_NONE, err))
        return false;
    if (silent)
        wf_table_note(table,
                      "'%s' in column '%s' was read with a decimal %s; `decimal` changes that",
                      column->clues[WF_MARK_EITHER].text, column->name,
                      column->mark == WF_MARK_POINT ? "point" : "comma");
    wf_note_currencies(table, column);
    return true;
}

bool wf_settle_column(struct wf_table *table, struct wf_column_survey *column,
                      struct wf_error *err) {
    if (column->type == WF_COLUMN_DATE)
        return wf_date_column_settle(&column->date, err);
    return column->type != WF_COLUMN_NUMBER || wf_settle_numbers(table, &column->number, err);
}

int64_t wf_survey_missing(const struct wf_column_survey *column) {
    return column->empty + (column->type == WF_COLUMN_TEXT ? 0 : column->markers);
}

int64_t wf_survey_invalid(const struct wf_column_survey *column, int64_t rows) {
    if (column->type < WF_COLUMN_NUMBER)
        return 0;
    return rows - wf_survey_missing(column) -
           (column->type == WF_COLUMN_DATE ? column->dates : column->numbers);
}
