#include "table/read/csv_chunk.h"

#include <stdlib.h>

enum { HELD_BACK_BLOCKS = 4 };

static size_t blocks_for(size_t length) { return (length + WF_CSV_BLOCK - 1) / WF_CSV_BLOCK; }

void wf_csv_chunk_reserve(struct wf_csv_chunk *chunk, size_t capacity) {
    if (!chunk->memory || capacity > chunk->capacity) {
        char *whole = wf_realloc(chunk->memory ? chunk->memory - WF_CSV_SLACK : NULL,
                                 capacity + (size_t)2 * WF_CSV_SLACK, 1);
        memset(whole, 0, WF_CSV_SLACK);
        chunk->memory = whole + WF_CSV_SLACK;
        chunk->capacity = capacity;
        chunk->blocks = wf_realloc(chunk->blocks, blocks_for(capacity + 1), sizeof *chunk->blocks);
    }
    chunk->text = chunk->memory;
}

void wf_csv_chunk_borrow(struct wf_csv_chunk *chunk, struct wf_str text) {
    wf_csv_chunk_reserve(chunk, text.len);
    chunk->text = (char *)text.ptr;
    chunk->length = text.len;
}

void wf_csv_chunk_own(struct wf_csv_chunk *chunk) {
    if (chunk->text == chunk->memory)
        return;
    memset(mempcpy(chunk->memory, chunk->text, chunk->length), 0, WF_CSV_BLOCK);
    chunk->text = chunk->memory;
}

void wf_csv_chunk_free(struct wf_csv_chunk *chunk) {
    if (chunk->memory)
        free(chunk->memory - WF_CSV_SLACK);
    free(chunk->blocks);
    free(chunk->offset_memory);
    free(chunk->outline.delimiters);
}

bool wf_csv_chunk_cut(struct wf_csv_chunk *chunk, char delimiter, bool last) {
    if (last)
        chunk->text[chunk->length++] = '\n';
    if (chunk->text == chunk->memory)
        memset(chunk->text + chunk->length, 0, WF_CSV_BLOCK);
    chunk->ascii = chunk->engine->index(chunk->text, chunk->length, delimiter, chunk->blocks);
    size_t count = blocks_for(chunk->length);
    if (last) {
        struct wf_csv_block *block = &chunk->blocks[count - 1];
        const uint64_t open = block->quoted_ends & (uint64_t)1 << (chunk->length - 1) % 64;
        chunk->unclosed = open;
        block->quoted_ends ^= open;
        block->ends |= open;
    } else {
        const size_t held_back = HELD_BACK_BLOCKS + blocks_for(chunk->extra_held_back);
        count = count > held_back ? count - held_back : 0;
        while (count && !chunk->blocks[count - 1].ends)
            count--;
        if (!count)
            return false;
        struct wf_csv_block *block = &chunk->blocks[count - 1];
        const int spare_bits = __builtin_clzll(block->ends);
        block->delimiters &= UINT64_MAX >> spare_bits;
        block->quoted_ends &= UINT64_MAX >> spare_bits;
        chunk->length = count * WF_CSV_BLOCK - (size_t)spare_bits;
        chunk->length += memcmp(chunk->text + chunk->length - 1, "\r\n", 2) == 0;
    }
    chunk->block_count = count;
    chunk->totals = chunk->engine->count(chunk->blocks, count);
    return true;
}

void wf_csv_chunk_list(struct wf_csv_chunk *chunk, size_t spare) {
    const size_t for_delimiters = 1 + chunk->totals.delimiters + spare + 1 + WF_CSV_BLOCK;
    const size_t needed = for_delimiters + chunk->totals.ends + WF_CSV_BLOCK;
    if (needed > chunk->offset_capacity) {
        chunk->offset_capacity = needed + needed / 8;
        chunk->offset_memory =
            wf_realloc(chunk->offset_memory, chunk->offset_capacity, sizeof(uint32_t));
    }
    chunk->offset_memory[0] = 0;
    chunk->offsets = (struct wf_csv_offsets){.delimiters = chunk->offset_memory + 1,
                                             .ends = chunk->offset_memory + for_delimiters};
    chunk->engine->list(chunk->blocks, chunk->block_count, &chunk->offsets);
    memset(chunk->offsets.delimiters + chunk->offsets.delimiter_count, 0xFF,
           (spare + 1) * sizeof(uint32_t));
}

void wf_csv_chunk_outline(struct wf_csv_chunk *chunk) {
    struct wf_csv_outline *outline = &chunk->outline;
    const size_t words = chunk->block_count + 1, rows = 1 + chunk->totals.ends + WF_CSV_BLOCK;
    const size_t needed =
        words * sizeof(uint64_t) + (rows + chunk->totals.delimiters) * sizeof(uint32_t);
    if (needed > outline->bytes) {
        outline->bytes = needed + needed / 8;
        outline->delimiters = wf_realloc(outline->delimiters, outline->bytes, 1);
    }
    outline->delimiters[chunk->block_count] = 0;
    outline->ends = (uint32_t *)(outline->delimiters + words) + 1;
    outline->ends[-1] = UINT32_MAX;
    outline->row_delimiters = outline->ends + rows - 1;
    chunk->engine->list_ends(chunk->blocks, chunk->block_count, outline->ends, outline->delimiters);
}

struct wf_csv_cursor wf_csv_outlined_row(const struct wf_csv_chunk *chunk, size_t number) {
    const struct wf_csv_outline *outline = &chunk->outline;
    struct wf_csv_cursor row = {.start = (outline->ends + number)[-1] + 1,
                                .end = outline->ends[number],
                                .delimiters = outline->row_delimiters,
                                .index = number + 1};
    row.start += chunk->text[row.start] == '\n' && row.start < row.end;
    for (uint32_t base = row.start - row.start % WF_CSV_BLOCK; base < row.end; base += WF_CSV_BLOCK)
        for (uint64_t bits = outline->delimiters[base / WF_CSV_BLOCK]; bits; bits &= bits - 1) {
            const uint32_t at = base + (uint32_t)__builtin_ctzll(bits);
            if (at >= row.start && at < row.end)
                outline->row_delimiters[row.delimiter_count++] = at;
        }
    return row;
}

int64_t wf_csv_inner_lines(const struct wf_csv_chunk *chunk, const struct wf_csv_cursor *row) {
    const char *const end = chunk->text + row->end;
    int64_t count = 0;
    for (const char *at = chunk->text + row->start; (at = memchr(at, '\n', (size_t)(end - at)));
         at++)
        count++;
    return count;
}
