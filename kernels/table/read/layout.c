/* Finds the delimiter and the header in a table's first rows. */
#include "table/read/reader.h"

#include "table/cell/csv_cell.h"
#include "table/cell/date.h"
#include "table/cell/number.h"
#include "table/cell/spelling.h"
#include "table/read/csv_chunk.h"
#include "table/read/roles.h"

#include <stdlib.h>
#include <strings.h>

enum { MAX_ROWS = 200, MAX_CELLS = 200000, TITLE_ROWS = 30 };

struct sample_row {
    int64_t line;
    const struct wf_str *cells;
    size_t count, filled;
    bool after_gap; /* an empty row lies just above */
};

/* The rows that are not empty. */
struct sample {
    struct sample_row rows[MAX_ROWS];
    size_t count;
    struct wf_arena arena;
    struct wf_csv_chunk chunk;
};

static void split(struct sample *sample, const struct wf_table *table, struct wf_str text,
                  bool whole, char delimiter, int64_t first_line) {
    struct wf_csv_chunk *chunk = &sample->chunk;
    wf_arena_release(&sample->arena);
    sample->count = 0;
    wf_csv_chunk_reserve(chunk, text.len);
    memcpy(chunk->text, text.ptr, text.len);
    chunk->length = text.len;
    if (!wf_csv_chunk_cut(chunk, delimiter, whole))
        wf_csv_chunk_cut(chunk, delimiter, true);
    wf_csv_chunk_list(chunk, 0);
    int64_t next_line = 1, expected_line = 1;
    size_t total = 0;
    for (struct wf_csv_cursor raw = wf_csv_rows(chunk);
         sample->count < MAX_ROWS && total < MAX_CELLS && wf_csv_next_row(chunk, &raw, 0);) {
        const int64_t line =
            table->spooled ? strtoll(chunk->text + raw.start, NULL, 10) : next_line;
        next_line = line + 1 + (table->spooled ? 0 : wf_csv_inner_lines(chunk, &raw));
        if (line < first_line || raw.delimiter_count < table->skipped_fields)
            continue;
        struct sample_row row = {.line = line,
                                 .after_gap = line > expected_line,
                                 .count = raw.delimiter_count + 1 - table->skipped_fields};
        row.count = row.count > WF_MAX_COLUMNS ? WF_MAX_COLUMNS + 1 : row.count;
        struct wf_str *cells = WF_NEW_ARRAY(&sample->arena, struct wf_str, row.count);
        total += row.count;
        for (size_t i = 0, length; i < row.count; i++) {
            char *field = wf_csv_field(chunk, &raw, i + table->skipped_fields, &length);
            cells[i] = wf_csv_text(field, length);
            row.filled += cells[i].len > 0;
        }
        row.cells = cells;
        if (row.filled) {
            sample->rows[sample->count++] = row;
            expected_line = next_line;
        }
    }
}

static size_t rows_with(const struct sample *sample, size_t cells) {
    size_t count = 0;
    for (size_t i = 0; i < sample->count; i++)
        count += sample->rows[i].count == cells;
    return count;
}

/* The count of cells, above one, that accounts for the most cells. */
static size_t usual_count(const struct sample *sample) {
    size_t best = 1, best_weight = 0;
    for (size_t i = 0; i < sample->count; i++) {
        const size_t cells = sample->rows[i].count;
        const size_t weight = cells > 1 && cells != best ? rows_with(sample, cells) * cells : 0;
        if (weight > best_weight) {
            best = cells;
            best_weight = weight;
        }
    }
    return best;
}

enum cell_kind { EMPTY, TEXT, NUMBER, DATE };

static enum cell_kind kind_at(const struct sample_row *row, size_t column) {
    struct wf_number number;
    struct wf_date date;
    if (column >= row->count || !row->cells[column].len)
        return EMPTY;
    if (wf_number_parse(row->cells[column], WF_MARK_POINT, &number))
        return NUMBER;
    return wf_date_parse(row->cells[column], (struct wf_date_rules){0}, &date) ? DATE : TEXT;
}

static bool is_all_text(const struct sample_row *row) {
    for (size_t i = 0; i < row->count; i++)
        if (kind_at(row, i) > TEXT)
            return false;
    return true;
}

/* One column of sentences, or of decimal commas, splits here and there, but not its header. */
static bool splits_by_accident(const struct sample *sample, size_t cells) {
    size_t top = 0, split_rows = 0;
    while (sample->rows[top].count == 1)
        top++;
    for (size_t i = top; i < sample->count; i++)
        split_rows += sample->rows[i].count > 1;
    if (top == 0)
        return split_rows == 1 && sample->count > 1;
    const size_t below = sample->count - top;
    return top >= TITLE_ROWS || (!sample->rows[top].after_gap && cells <= 3 &&
                                 (split_rows * 5 < below * 4 || !is_all_text(&sample->rows[top])));
}

static char best_delimiter(struct sample *sample, const struct wf_table *table, struct wf_str text,
                           bool whole) {
    char best = (char)WF_NO_DELIMITER;
    size_t best_score = 0;
    /* Commas are the likeliest to be mere text, so they lose a tie. */
    for (const char *candidate = "\t;|,"; *candidate; candidate++) {
        if (!memchr(text.ptr, *candidate, text.len))
            continue;
        split(sample, table, text, whole, *candidate, table->header_line);
        const size_t cells = usual_count(sample);
        if (cells == 1 || splits_by_accident(sample, cells))
            continue;
        size_t score = rows_with(sample, cells);
        for (size_t i = 0; i < sample->count; i++)
            score += sample->rows[i].count > 1;
        if (score > best_score) {
            best = *candidate;
            best_score = score;
        }
    }
    return best;
}

static int by_size(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

static size_t well_filled(const struct sample *sample) {
    size_t filled[MAX_ROWS];
    for (size_t i = 0; i < sample->count; i++)
        filled[i] = sample->rows[i].filled;
    qsort(filled, sample->count, sizeof *filled, by_size);
    return filled[sample->count * 3 / 4];
}

/* A header may leave a few columns unnamed, such as the index that pandas writes first. */
static bool spans_table(const struct sample_row *row, size_t full) {
    return row->filled * 4 > full * 3 || (row->filled + 1 == full && !row->cells[0].len);
}

static bool has_twin_neighbours(const struct sample_row *row) {
    for (size_t i = 1; i < row->count; i++)
        if (row->cells[i].len && wf_str_equal(row->cells[i], row->cells[i - 1]))
            return true;
    return false;
}

/* Numbers above numbers, or dates above dates; but years, and 1, 2, 3, can name columns. */
static bool looks_like_data(const struct sample_row *row, const struct sample_row *below) {
    size_t alike = 0, years = 0, steps = 0;
    long previous = 0;
    for (size_t i = 0; i < row->count; i++) {
        const enum cell_kind kind = kind_at(row, i);
        if (kind <= TEXT || kind != kind_at(below, i))
            continue;
        char *end;
        const long number = strtol(row->cells[i].ptr, &end, 10);
        const bool integer = end == row->cells[i].ptr + row->cells[i].len;
        years += integer && number >= 1900 && number <= 2100;
        steps += integer && (alike ? number - 1 == previous : true);
        previous = number;
        alike++;
    }
    return alike > years && (alike > steps || alike == 1);
}

static size_t familiar_names(const struct sample_row *row) {
    size_t count = 0;
    for (size_t i = 0; i < row->count; i++) {
        char name[WF_LONGEST_SPELLING];
        if (wf_spelling_fold(row->cells[i], name))
            count +=
                wf_role_score(name, WF_ROLE_DATE) > 0 || wf_role_score(name, WF_ROLE_AMOUNT) > 0;
    }
    return count;
}

static bool is_preamble(const struct sample *sample, size_t index, size_t full) {
    const struct sample_row *row = &sample->rows[index], *next = row + 1;
    if (index + 1 == sample->count)
        return false;
    const struct wf_str first = row->cells[0];
    if (!spans_table(row, full) ||
        (first.len && first.ptr[first.len - 1] == ':' && !is_all_text(row)))
        return true;
    /* Names of groups of columns. */
    const bool names_less = has_twin_neighbours(row) || row->filled < next->filled ||
                            (next->filled >= full && familiar_names(row) < familiar_names(next));
    return names_less && index + 2 < sample->count && is_all_text(next) &&
           !has_twin_neighbours(next) && !is_all_text(next + 1);
}

static size_t find_header(const struct sample *sample) {
    const size_t full = well_filled(sample);
    size_t index = 0;
    while (is_preamble(sample, index, full))
        index++;
    /* In a narrow table, export details are as wide as the header. A gap sets them apart. */
    for (size_t i = index + 1; full <= 3 && i + 1 < sample->count && i <= index + 8; i++) {
        const struct sample_row *row = &sample->rows[i];
        if (row->after_gap)
            return row->filled >= full && is_all_text(row) && !is_all_text(row + 1) ? i : index;
    }
    return index;
}

/* Without the empty column that a separator at the end of each line makes. */
static size_t used_width(const struct sample *sample, size_t header) {
    size_t width = sample->rows[header].count;
    for (; width > 1; width--)
        for (size_t i = header; i < sample->count; i++)
            if (width <= sample->rows[i].count && sample->rows[i].cells[width - 1].len)
                return width;
    return width;
}

/* Some programs leave out the empty cells at the end of a row, and then do so often. */
static void allow_short_rows(struct wf_table *table, const struct sample *sample, size_t first) {
    size_t short_rows = 0;
    for (size_t i = first; i < sample->count; i++)
        short_rows += sample->rows[i].count < table->width && sample->rows[i].count > 1;
    if (!table->pads && short_rows >= 3 && short_rows * 4 >= sample->count - first) {
        table->pads = true;
        wf_table_note(table,
                      "many rows are shorter than the header; their last cells count as empty");
    }
}

/* It may as well be a row with a bad number, so it stays. */
static void note_units(struct wf_table *table, const struct sample *sample, size_t first) {
    if (first + 1 >= sample->count || table->width < 2 || !is_all_text(&sample->rows[first]))
        return;
    const struct sample_row *row = &sample->rows[first];
    for (size_t i = 0; i < row->count; i++) {
        if (!wf_is_missing(row->cells[i]) && kind_at(row + 1, i) == NUMBER) {
            wf_table_note(table,
                          "line %lld has no numbers and may be a row of units, but was read as "
                          "data; if it is one, remove it",
                          (long long)row->line);
            return;
        }
    }
}

static bool take_header(struct wf_table *table, const struct sample *sample, int64_t asked,
                        struct wf_error *err) {
    const char *name = table->path ? table->path : "rows";
    if (sample->count == 0) {
        wf_error_set(err, WF_ERR_INPUT, "'%s' is empty%s", name,
                     asked > 1 ? " from `header_row` on" : "");
        wf_error_hint(err, "a table needs at least a header; check the export that made it");
        return false;
    }
    const size_t index = asked < 0 ? find_header(sample) : 0;
    const struct sample_row *header = &sample->rows[index];
    const bool unnamed = asked == 0 || (asked < 0 && index + 1 < sample->count &&
                                        looks_like_data(header, header + 1));
    const size_t width = table->spooled ? table->width : used_width(sample, index);
    if (width > WF_MAX_COLUMNS)
        return WF_FAIL(err, WF_ERR_INPUT, "'%s' has more than %d columns", name, WF_MAX_COLUMNS);
    if (index)
        wf_table_note(table,
                      "the table starts on line %lld, and what is above it was left out; "
                      "`header_row` sets another line",
                      (long long)header->line);
    if (unnamed && asked < 0)
        wf_table_note(table,
                      "line %lld looks like data, so the columns are numbered; set "
                      "`header_row` if it is a header",
                      (long long)header->line);
    struct wf_str *names = WF_NEW_ARRAY(table->arena, struct wf_str, width);
    for (size_t i = 0; i < width; i++)
        names[i] = !unnamed && i < header->count ? header->cells[i] : wf_str_of("");
    wf_table_set_names(table, names, width);
    table->header_line = unnamed ? 0 : header->line;
    table->first_line = header->line + !unnamed;
    allow_short_rows(table, sample, index + 1);
    if (!unnamed)
        note_units(table, sample, index + 1);
    return true;
}

static bool given_delimiter(struct wf_table *table, struct wf_str text, struct wf_error *err) {
    static const char *const words[] = {"tab", "\\t", "comma", "semicolon", "pipe", "space"};
    const char *given = wf_get_text(table->args, "delimiter");
    const char *sep = text.ptr + (text.ptr[0] == '"'); /* Excel's own way to say it */
    if (strncasecmp(sep, "sep=", 4) == 0 && sep[4] && sep[5] && strchr("\"\r\n", sep[5])) {
        table->delimiter = strchr("\"\r\n", sep[4]) ? '\0' : sep[4];
        table->header_line = table->header_line > 2 ? table->header_line : 2;
    }
    if (!given)
        return true;
    const int word = wf_name_index(given, words, WF_COUNT(words));
    if (word < 0 && (strlen(given) != 1 || strchr("\"\r\n", *given))) {
        wf_error_set(err, WF_ERR_INPUT, "`delimiter` is '%s'", given);
        wf_error_hint(err, "give one ASCII character, or tab, comma, semicolon, pipe or space");
        return false;
    }
    table->delimiter = word < 0 ? *given : "\t\t,;| "[word];
    return true;
}

bool wf_layout_detect(struct wf_table *table, struct wf_str text, bool whole,
                      struct wf_error *err) {
    const int64_t asked = wf_get_int(table->args, "header_row", -1);
    table->header_line = asked;
    table->is_sheet = true;
    if (!table->spooled && !given_delimiter(table, text, err))
        return false;
    struct sample sample = {.chunk = {.engine = wf_csv_engine()}};
    if (!table->delimiter)
        table->delimiter = best_delimiter(&sample, table, text, whole);
    split(&sample, table, text, whole, table->delimiter, table->header_line);
    const bool found = take_header(table, &sample, asked, err);
    wf_csv_chunk_free(&sample.chunk);
    wf_arena_release(&sample.arena);
    return found;
}
