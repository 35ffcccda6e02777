/* cmark-gfm takes time or memory by the square of each thing that is counted here: it pads every
 * row of a table, and copies a link's definition to each use, so 40 KB can take gigabytes. The
 * counts go by the look of the lines, and err on the high side. */
#include "report/prose_limits.h"

#include <ctype.h>

enum {
    MAX_BYTES = 1 << 20,
    MAX_NESTING = 64,
    MAX_COLUMNS = 1000,
    MAX_CELLS = 250000,
    MAX_BRACKETS = 20000,
    MAX_NUMBERED_ITEMS = 10000,
    MAX_LINK_BYTES = 32 << 20,
};

struct counts {
    size_t nesting, columns, cells, brackets, numbered_items, longest_definition;
    struct block {
        size_t widest_row, columns, definition_bytes;
    } block; /* of the lines since the last blank one */
};

static size_t larger(size_t a, size_t b) { return a > b ? a : b; }

static size_t count_of(struct wf_str line, const char *bytes) {
    size_t count = 0;
    for (size_t i = 0; i < line.len; i++)
        count += line.ptr[i] && strchr(bytes, line.ptr[i]);
    return count;
}

/* Counts the quotes and list items that `line` opens, and returns what follows their marks. */
static const char *count_openings(struct counts *counts, struct wf_str line) {
    const char *end = line.ptr + strspn(line.ptr, " \t>-+*0123456789.)");
    const bool is_rule = end == line.ptr + line.len && count_of(line, " -*") == line.len;
    size_t depth = 0;
    for (const char *at = line.ptr; at < end && !is_rule; at++) {
        const bool numbered = strchr(".)", *at) && isspace((unsigned char)at[1]) && at > line.ptr &&
                              isdigit((unsigned char)at[-1]);
        const bool bullet = strchr("-+*", *at) && isblank((unsigned char)at[1]);
        counts->numbered_items += numbered;
        depth += numbered || bullet || *at == '>';
    }
    counts->nesting = larger(counts->nesting, depth);
    return end;
}

/* Of the rule under a table's header; 0 for any other line. */
static size_t columns_ruled(struct wf_str line) {
    size_t columns = 0;
    for (size_t i = 0; i < line.len; i++)
        columns += line.ptr[i] == '-' && line.ptr[i + 1] != '-';
    return count_of(line, " \t>|:-") == line.len ? columns : 0;
}

static void count_line(struct counts *counts, struct wf_str line) {
    struct block *block = &counts->block;
    if (count_of(line, " \t") == line.len)
        *block = (struct block){0};
    const size_t pipes = count_of(line, "|");
    block->widest_row = larger(block->widest_row, pipes);
    block->columns = larger(block->columns, pipes ? columns_ruled(line) : 0);
    counts->cells += block->columns;
    counts->columns = larger(counts->columns, block->columns ? block->widest_row : 0);

    if (*count_openings(counts, line) == '[' && memmem(line.ptr, line.len, "]:", 2))
        block->definition_bytes = line.len;
    else if (block->definition_bytes)
        block->definition_bytes += line.len;
    counts->longest_definition = larger(counts->longest_definition, block->definition_bytes);
    counts->brackets += count_of(line, "[");
}

static bool is_within(size_t count, size_t most, const char *things, struct wf_error *err) {
    if (count <= most)
        return true;
    wf_error_set(err, WF_ERR_INPUT, "the Markdown has more than the limit of %zu %s", most, things);
    wf_error_hint(err, "pass data as `tables`, or split the text into `sections`");
    return false;
}

bool wf_prose_is_shallow(size_t nesting, struct wf_error *err) {
    return nesting <= MAX_NESTING ||
           WF_FAIL(err, WF_ERR_INPUT, "the Markdown is nested more than %d levels deep",
                   MAX_NESTING);
}

bool wf_prose_is_bounded(struct wf_str text, struct wf_error *err) {
    if (!is_within(text.len, MAX_BYTES, "bytes", err))
        return false;
    struct counts counts = {0};
    for (const char *at = text.ptr, *end = at + text.len; at < end;) {
        const char *line = at;
        while (at < end && *at != '\n' && *at != '\r')
            at++;
        count_line(&counts, (struct wf_str){line, (size_t)(at - line)});
        at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
    }
    /* A banner of `>` in a code block nests nothing, so only far deeper text is refused here. */
    return wf_prose_is_shallow(counts.nesting / 4, err) &&
           is_within(counts.columns, MAX_COLUMNS, "columns in a table", err) &&
           is_within(counts.cells, MAX_CELLS, "cells in tables", err) &&
           is_within(counts.brackets, MAX_BRACKETS, "opening brackets", err) &&
           is_within(counts.numbered_items, MAX_NUMBERED_ITEMS, "numbered items", err) &&
           is_within(counts.brackets * counts.longest_definition, MAX_LINK_BYTES,
                     "bytes of links, when their definitions are copied in", err);
}
