#include "unit.h"

#include "table/cell/csv_cell.h"
#include "table/read/csv_chunk.h"
#include "table/read/sorter.h"

#include <stdlib.h>

static void index_text(struct wf_csv_chunk *chunk, struct wf_str text, char delimiter, bool last) {
    wf_csv_chunk_reserve(chunk, text.len);
    memcpy(chunk->text, text.ptr, text.len);
    chunk->length = text.len;
    if (!wf_csv_chunk_cut(chunk, delimiter, last))
        assert_true(wf_csv_chunk_cut(chunk, delimiter, true));
    wf_csv_chunk_list(chunk, 0);
}

/* Well-formed cells, with a stray byte at a rate that varies by round. */
static void add_noise(struct wf_buf *text, unsigned *seed, int round) {
    static const char *const cells[] = {"a,",      "12,",  "\"x,y\",", "\"a\"\"b\"\n",
                                        "\"\n\",", "\r\n", "\"\",",    "z\r"};
    static const char *const strays[] = {"\"", " ", "  \"", "\r", "\n", "é", ",", "q"};
    const size_t length = (size_t)rand_r(seed) % 700;
    for (int i = 0; round % 50 == 0 && i < round % 170; i++)
        wf_buf_putc(text, round % 100 ? ',' : '\n'); /* whole blocks of nothing else */
    while (text->length <= length)
        wf_buf_puts(text, (rand_r(seed) % (1 + round % 60) ? cells : strays)[rand_r(seed) % 8]);
}

static void compare_engines(const struct wf_csv_engine *engine,
                            const struct wf_csv_engine *portable) {
    struct wf_csv_chunk fast = {.engine = engine}, slow = {.engine = portable};
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        struct wf_buf noise = {0};
        add_noise(&noise, &seed, round);
        const struct wf_str text = {noise.data, noise.length};
        index_text(&fast, text, round % 7 ? ',' : ' ', round % 2);
        index_text(&slow, text, round % 7 ? ',' : ' ', round % 2);
        assert_int_equal(fast.ascii, slow.ascii);
        assert_int_equal(fast.length, slow.length);
        assert_memory_equal(&fast.totals, &slow.totals, sizeof fast.totals);
        assert_memory_equal(fast.blocks, slow.blocks, slow.block_count * sizeof *slow.blocks);
        assert_memory_equal(fast.offsets.ends, slow.offsets.ends,
                            slow.totals.ends * sizeof(uint32_t));
        assert_memory_equal(fast.offsets.delimiters, slow.offsets.delimiters,
                            slow.totals.delimiters * sizeof(uint32_t));
        wf_buf_free(&noise);
    }
    wf_csv_chunk_free(&fast);
    wf_csv_chunk_free(&slow);
}

static void test_engines_agree(void **state) {
    (void)state;
    const struct wf_csv_engine *portable = wf_csv_engines;
    while (portable->runs_here)
        portable++;
    if (wf_csv_engine() == portable)
        skip();
    for (const struct wf_csv_engine *engine = wf_csv_engine(); engine < portable; engine++)
        compare_engines(engine, portable);
}

static void test_cells_read_back_and_never_start_a_formula(void **state) {
    (void)state;
    static const char alphabet[] = "'\"=+-@ \t\r\n,;a1.e";
    struct wf_csv_chunk chunk = {.engine = wf_csv_engine()};
    unsigned seed = 2;
    for (int round = 0; round < 50000; round++) {
        char cell[7] = {0};
        for (int i = 0; i <= round % 6; i++)
            cell[i] = alphabet[rand_r(&seed) % (sizeof alphabet - 1)];
        struct wf_buf line = {0};
        wf_csv_encode(&line, wf_str_of(cell));
        const char *shown = line.data + (line.data[0] == '"');
        assert_null(strchr("=+@\t\r", shown[0]));
        if (shown[0] == '-')
            assert_int_equal(strspn(shown, "-+.e1"), strlen(shown));
        wf_buf_puts(&line, ",end");
        index_text(&chunk, (struct wf_str){line.data, line.length}, ',', true);
        struct wf_csv_cursor row = wf_csv_rows(&chunk);
        assert_true(wf_csv_next_row(&chunk, &row, 0));
        assert_int_equal(row.delimiter_count, 1);
        size_t length;
        char *field = wf_csv_field(&chunk, &row, 0, &length);
        assert_true(wf_str_equal(wf_csv_text(field, length), wf_str_of(cell)));
        wf_buf_free(&line);
    }
    wf_csv_chunk_free(&chunk);
}

static int compare_records(const void *left, const void *right) {
    const uint64_t *a = left, *b = right;
    for (int i = 0; i < 3; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

static void test_sorter_sorts_in_memory_and_past_it(void **state) {
    (void)state;
    enum { COUNT = 6000 };
    static const size_t capacities[] = {7, 100, 3000, COUNT, COUNT + 1};
    unsigned seed = 3;
    for (size_t i = 0; i < WF_COUNT(capacities); i++) {
        struct wf_arena arena = {0};
        struct wf_record *records = WF_NEW_ARRAY(&arena, struct wf_record, COUNT), record;
        struct wf_sorter *sorter = wf_sorter_new(&arena, capacities[i]);
        for (size_t at = 0; at < COUNT; at++) {
            records[at] =
                (struct wf_record){(uint64_t)(rand_r(&seed) % 4) << rand_r(&seed) % 62,
                                   (uint64_t)rand_r(&seed) % 3, (uint64_t)rand_r(&seed) % 500};
            wf_sorter_add(sorter, records[at]);
        }
        qsort(records, COUNT, sizeof *records, compare_records);
        for (int pass = 0; pass < 2; pass++) {
            wf_sorter_rewind(sorter);
            for (size_t at = 0; at < COUNT; at++) {
                assert_true(wf_sorter_next(sorter, &record));
                assert_memory_equal(&record, &records[at], sizeof record);
            }
            assert_false(wf_sorter_next(sorter, &record));
        }
        assert_true(wf_sorter_check(sorter, &(struct wf_error){0}));
        wf_arena_release(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_engines_agree),
        cmocka_unit_test(test_cells_read_back_and_never_start_a_formula),
        cmocka_unit_test(test_sorter_sorts_in_memory_and_past_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
