/* Runs of ordinary rows are split a column at a time; any other row is examined on its own. */
#include "table/read/rows.h"

#include "table/cell/csv_cell.h"
#include "table/cell/spelling.h"
#include "table/read/skim.h"
#include "table/read/totals.h"

#include <stdlib.h>

enum { BATCH_CELLS = 16384, SHORT_RUN = 8, ANY_SECOND_BYTE = 1, SPARE_CELLS = 8 };
/* After a skim that left more than one row in so many, some chunks are not skimmed. */
enum { WORTHWHILE_SHARE = 4, LONGEST_PAUSE = 64 };

/* The way through one chunk. */
struct walk {
    struct wf_splitter *splitter;
    const struct wf_table *table;
    const struct wf_csv_chunk *chunk;
    struct wf_csv_cursor raw; /* the last row taken */
    size_t expected;          /* delimiters in a row */
    size_t last_row;          /* the cursor's index at the table's last row; 0 when not here */
    int64_t line;             /* of the next row */
    size_t count;             /* in the batch */
};

static void mark_byte(uint32_t marks[256], char byte, uint32_t bit) {
    marks[(unsigned char)byte] |= bit;
    if (wf_is_letter(byte))
        marks[(unsigned char)byte ^ 32] |= bit;
}

static void mark_word(struct wf_splitter *splitter, const char *word, size_t number) {
    const bool short_word = (unsigned char)word[1] <= '"';
    const uint32_t bit = short_word ? ANY_SECOND_BYTE : 2U << number % 31;
    mark_byte(splitter->first_bytes, word[0], bit);
    mark_byte(splitter->second_bytes, word[1], bit);
}

void wf_splitter_prepare(struct wf_splitter *splitter, struct wf_arena *arena) {
    const struct wf_table *table = splitter->table;
    for (size_t byte = 0; byte < 256; byte++) {
        splitter->first_bytes[byte] =
            byte <= ' ' || byte == '"' || (char)byte == table->delimiter ? ANY_SECOND_BYTE : 0;
        splitter->second_bytes[byte] = ANY_SECOND_BYTE;
    }
    for (size_t i = 0; wf_total_words[i]; i++)
        mark_word(splitter, wf_total_words[i], i + 1);
    if (table->width)
        mark_word(splitter, table->names[0], 0);

    splitter->skims = splitter->scan->skim && !table->skipped_fields && wf_can_skim();
    const size_t fitting = BATCH_CELLS / (table->width + 1) + 1;
    splitter->capacity = fitting < WF_BATCH_ROWS ? fitting : WF_BATCH_ROWS;
    /* The spare cells keep two threads off one cache line. */
    splitter->cells =
        WF_NEW_ARRAY(arena, struct wf_str, splitter->capacity * table->width + SPARE_CELLS);
    for (size_t i = 0; i < splitter->capacity; i++)
        splitter->batch[i] = (struct wf_row){.cells = splitter->cells + i * table->width,
                                             .problems = &splitter->unreadable};
}

static bool repeats_header(const struct wf_table *table, const struct wf_str *cells) {
    for (size_t i = 0; i < table->width; i++)
        if (!wf_str_equal(cells[i], wf_str_of(table->names[i])))
            return false;
    return table->width > 1;
}

/* A stray quote swallows the lines after it, and leaves a cell that is not properly quoted. */
static bool has_runaway_quote(const struct wf_csv_chunk *chunk, const struct wf_csv_cursor *raw) {
    for (size_t i = 0, length; i <= raw->delimiter_count; i++) {
        const char *field = wf_csv_field(chunk, raw, i, &length);
        if (memchr(field, '\n', length) && !wf_csv_is_quoted((struct wf_str){field, length}))
            return true;
    }
    return chunk->unclosed && raw->index == chunk->offsets.end_count;
}

static void reject_runaway(const struct walk *walk, const struct wf_row *row, int64_t inner_lines) {
    inner_lines -= walk->raw.end && walk->chunk->text[walk->raw.end - 1] == '\n';
    wf_row_reject(row, "a quote is not closed, and takes in everything up to line %lld",
                  (long long)row->line + inner_lines);
    row->problems->count += inner_lines;
}

static bool is_left_out(const struct walk *walk, const struct wf_row *row) {
    struct wf_splitter *splitter = walk->splitter;
    const char *reason =
        repeats_header(walk->table, row->cells)
            ? "repeats the header"
            : wf_totals_reason(splitter->table, row, walk->raw.index == walk->last_row);
    if (reason)
        wf_problems_add(&splitter->left_out, row->line, reason);
    return reason != NULL;
}

/* Decodes every cell of the row at the cursor into the batch; true when it holds data. */
static bool examine_row(struct walk *walk) {
    const struct wf_table *table = walk->table;
    const struct wf_csv_chunk *chunk = walk->chunk;
    const struct wf_csv_cursor *raw = &walk->raw;
    struct wf_row *row = &walk->splitter->batch[walk->count];
    struct wf_str *cells = walk->splitter->cells + walk->count * table->width;
    const int64_t inner_lines = chunk->totals.quoted_ends ? wf_csv_inner_lines(chunk, raw) : 0;
    row->line = table->spooled ? strtoll(chunk->text + raw->start, NULL, 10) : walk->line;
    walk->line += 1 + inner_lines;
    if (row->line < table->first_line || raw->start == raw->end)
        return false;
    if ((inner_lines || chunk->unclosed) && has_runaway_quote(chunk, raw)) {
        reject_runaway(walk, row, inner_lines);
        return false;
    }
    size_t count = 0, used = 0;
    for (size_t i = table->skipped_fields, length; i <= raw->delimiter_count; i++, count++) {
        char *field = wf_csv_field(chunk, raw, i, &length);
        const struct wf_str cell = wf_csv_text(field, length);
        if (count < table->width)
            cells[count] = cell;
        if (cell.len)
            used = count + 1;
    }
    for (size_t i = count; i < table->width; i++)
        cells[i] = (struct wf_str){chunk->text, 0};
    if (!used)
        return !table->is_sheet;
    if (used <= table->width && table->is_sheet && is_left_out(walk, row))
        return false;
    if (used <= table->width && (count >= table->width || table->pads))
        return true;
    if (used == 1 && walk->last_row && raw->index > walk->last_row && wf_is_remark(cells[0])) {
        wf_problems_add(&walk->splitter->left_out, row->line, "is a remark under the table");
        return false;
    }
    wf_row_reject(row, "it has %zu cell%s where the header has %zu", count, count == 1 ? "" : "s",
                  table->width);
    return false;
}

/* How many of the next rows, up to `most`, need no examining. Sets the offset before each. */
static size_t measure_run(const struct walk *walk, size_t most, uint32_t *befores) {
    const struct wf_splitter *splitter = walk->splitter;
    const char *const text = walk->chunk->text;
    const uint32_t *const ends = walk->chunk->offsets.ends + walk->raw.index;
    const size_t expected = walk->expected;
    const uint32_t *next = walk->raw.delimiters + walk->raw.delimiter_count + expected;
    uint32_t start = wf_csv_next_start(walk->chunk, &walk->raw);
    size_t count = 0;
    for (; count < most; count++, next += expected) {
        const uint32_t end = ends[count];
        if (next[-1] >= end || next[0] < end || wf_splitter_doubts(splitter, text + start))
            break;
        befores[count] = start - 1;
        start = end + 1 + (memcmp(text + end, "\r\n", 2) == 0);
    }
    return count;
}

static size_t without_inner_lines(const struct walk *walk, size_t count, const uint32_t *befores) {
    const uint32_t *const ends = walk->chunk->offsets.ends + walk->raw.index;
    for (size_t i = 0; i < count; i++)
        if (memchr(walk->chunk->text + (befores[i] + 1), '\n', ends[i] - befores[i] - 1))
            return i;
    return count;
}

static void split_column(const struct walk *walk, size_t column, size_t count,
                         const uint32_t *befores) {
    const size_t width = walk->table->width, expected = walk->expected;
    const uint32_t *const own = walk->raw.delimiters + walk->raw.delimiter_count + column;
    const uint32_t *before = column ? own - 1 : befores;
    const uint32_t *after = column < expected ? own : walk->chunk->offsets.ends + walk->raw.index;
    const size_t before_step = column ? expected : 1, after_step = column < expected ? expected : 1;
    char *const text = walk->chunk->text;
    struct wf_str *cell = walk->splitter->cells + walk->count * width + column;
    for (; count; count--, before += before_step, after += after_step, cell += width)
        *cell = wf_csv_text(text + (*before + 1), *after - *before - 1);
}

/* Adds the ordinary rows that come next to the batch, as far as it has room. */
static void take_run(struct walk *walk) {
    struct wf_splitter *splitter = walk->splitter;
    const struct wf_csv_chunk *chunk = walk->chunk;
    struct wf_csv_cursor *raw = &walk->raw;
    if (walk->table->spooled || chunk->unclosed || walk->line < walk->table->first_line)
        return;
    const size_t stop = raw->index < walk->last_row ? walk->last_row - 1 : chunk->offsets.end_count;
    const size_t left = stop - raw->index, room = splitter->capacity - walk->count;
    uint32_t befores[WF_BATCH_ROWS];
    /* Where rows may span lines, a long run would often be measured in vain. */
    const size_t longest = chunk->totals.quoted_ends && room > SHORT_RUN ? SHORT_RUN : room;
    size_t count = measure_run(walk, left < longest ? left : longest, befores);
    if (chunk->totals.quoted_ends)
        count = without_inner_lines(walk, count, befores);
    if (!count)
        return;
    for (size_t i = 0; i < splitter->scan->columns.count; i++)
        split_column(walk, splitter->scan->columns.items[i], count, befores);
    struct wf_row *const rows = splitter->batch + walk->count;
    const int64_t line = walk->line;
    for (size_t i = 0; i < count; i++)
        rows[i].line = line + (int64_t)i;
    walk->line += (int64_t)count;
    walk->count += count;
    wf_csv_skip_rows(chunk, raw, count, walk->expected);
}

static bool hand_out(struct walk *walk, struct wf_error *err) {
    const struct wf_splitter *splitter = walk->splitter;
    const struct wf_scan *scan = splitter->scan;
    const size_t count = walk->count;
    walk->count = 0;
    if (scan->visit_batch)
        return scan->visit_batch(splitter->context, splitter->batch, count, err);
    for (size_t i = 0; i < count; i++)
        if (!scan->visit(splitter->context, &splitter->batch[i], err))
            return false;
    return true;
}

/* Empty, or a remark under the table: text in the first cell alone. */
static bool is_trailer(const struct walk *walk, const struct wf_csv_cursor *raw) {
    const size_t first = walk->table->skipped_fields;
    for (size_t i = first, length; i <= raw->delimiter_count; i++) {
        const char *field = wf_csv_field(walk->chunk, raw, i, &length);
        const size_t quotes = strspn(field, " \"");
        if (quotes >= length)
            continue;
        const struct wf_str text = {field + quotes, length - quotes - (field[length - 1] == '"')};
        if (i > first || wf_number_parse(text, WF_MARK_POINT, &(struct wf_number){0}))
            return false;
    }
    return true;
}

static size_t find_last_row(const struct walk *walk) {
    size_t last = 0;
    for (struct wf_csv_cursor raw = wf_csv_rows(walk->chunk);
         wf_csv_next_row(walk->chunk, &raw, walk->expected);)
        last = is_trailer(walk, &raw) ? last : raw.index;
    return last;
}

static bool is_skimmable(const struct walk *walk, bool ends_table) {
    const struct wf_table *table = walk->table;
    struct wf_splitter *splitter = walk->splitter;
    if (!splitter->skims || ends_table || table->spooled || walk->chunk->totals.quoted_ends ||
        walk->line < table->first_line)
        return false;
    if (!splitter->pause_left)
        return true;
    splitter->pause_left--;
    return false;
}

/* Offers the chunk to the skimmer, and examines the rows that it leaves. */
static bool skim_chunk(struct walk *walk, struct wf_csv_chunk *chunk, struct wf_error *err) {
    struct wf_splitter *splitter = walk->splitter;
    wf_csv_chunk_outline(chunk);
    const int64_t first_line = walk->line;
    const size_t rows = chunk->totals.ends;
    size_t left = 0;
    struct wf_skim skim;
    for (size_t first = 0; first < rows; first += skim.count) {
        skim.count = rows - first < splitter->capacity ? rows - first : splitter->capacity;
        wf_skim_fill(splitter, chunk, first, &skim);
        splitter->scan->skim(splitter->context, &skim);
        for (size_t i = 0; i < skim.left_count; i++) {
            wf_csv_chunk_own(chunk);
            walk->raw = wf_csv_outlined_row(chunk, first + skim.left[i]);
            walk->line = first_line + (int64_t)(first + skim.left[i]);
            walk->count += examine_row(walk);
        }
        /* At once, so that the skimmer gains from what these rows teach. */
        if (walk->count && !hand_out(walk, err))
            return false;
        left += skim.left_count;
    }
    const size_t longer =
        splitter->pause < LONGEST_PAUSE ? splitter->pause * 2 + 1 : splitter->pause;
    splitter->pause_left = splitter->pause = left * WORTHWHILE_SHARE > rows ? longer : 0;
    return true;
}

bool wf_splitter_visit(struct wf_splitter *splitter, struct wf_csv_chunk *chunk, int64_t line,
                       bool ends_table, struct wf_error *err) {
    const struct wf_table *table = splitter->table;
    const size_t expected = table->skipped_fields + table->width - (table->width > 0);
    struct walk walk = {
        .splitter = splitter, .table = table, .chunk = chunk, .expected = expected, .line = line};
    if (is_skimmable(&walk, ends_table))
        return skim_chunk(&walk, chunk, err);
    wf_csv_chunk_own(chunk);
    wf_csv_chunk_list(chunk, expected);
    walk.raw = wf_csv_rows(chunk);
    walk.last_row = ends_table ? find_last_row(&walk) : 0;
    while (walk.raw.index < chunk->offsets.end_count) {
        take_run(&walk);
        if (walk.count < splitter->capacity && wf_csv_next_row(chunk, &walk.raw, expected) &&
            examine_row(&walk))
            walk.count++;
        if (walk.count == splitter->capacity && !hand_out(&walk, err))
            return false;
    }
    return hand_out(&walk, err);
}
