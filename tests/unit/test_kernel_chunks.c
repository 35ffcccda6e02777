#include "unit.h"

#include "base/calendar.h"
#include "base/file.h"
#include "common/chunks.h"
#include "common/cpu.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void test_byte_finders_agree(void **state) {
    (void)state;
    enum { LONGEST = 300 };
    if (!wf_cpu_has_avx2())
        skip();
    char text[LONGEST];
    uint32_t fast[LONGEST + WF_FIND_SLACK], portable[LONGEST + WF_FIND_SLACK];
    unsigned seed = 1;
    for (int round = 0; round < 3000; round++) {
        const size_t length = (size_t)round % (LONGEST + 1);
        for (size_t i = 0; i < length; i++)
            text[i] = rand_r(&seed) % (1 + round % 97) ? (char)rand_r(&seed) : '\n';
        const size_t count = wf_find_bytes_portable(text, length, '\n', portable);
        assert_int_equal(wf_best_byte_finder()(text, length, '\n', fast), count);
        assert_memory_equal(fast, portable, count * sizeof *fast);
    }
}

static void keep_lines(const void *context, void *part, struct wf_str lines) {
    (void)context;
    wf_buf_add(part, lines.ptr, lines.len);
}

static bool join_lines(void *context, void *object, struct wf_error *err) {
    (void)err;
    struct wf_buf *part = object;
    wf_buf_add(context, part->data, part->length);
    wf_buf_free(part);
    return true;
}

/* An `encoding` makes the file a stream. */
static void assert_read_whole(const char *path, const char *encoding, struct wf_str expected) {
    struct wf_arena arena = {0};
    struct wf_error err;
    struct wf_buf joined = {0};
    const struct wf_chunk_job job = {.context = &joined,
                                     .newline = '\n',
                                     .threads = 3,
                                     .part_size = sizeof joined,
                                     .scan = keep_lines,
                                     .merge = join_lines};
    assert_true(wf_chunks_run(wf_source_open(&arena, path, encoding, &err), &job, &err));
    assert_true(wf_str_equal((struct wf_str){joined.data, joined.length}, expected));
    wf_buf_free(&joined);
    wf_arena_release(&arena);
}

static void test_each_line_is_read_once_at_any_boundary(void **state) {
    (void)state;
    char path[] = "/tmp/wfrun-chunks-XXXXXX";
    const int fd = mkstemp(path);
    assert_true(fd >= 0);
    char *text = wf_calloc(2 * WF_CHUNK_BYTES + 8, 1);
    for (int first = -2; first <= 1; first++)
        for (int last = -1; last <= 2; last++) {
            const size_t length = 2 * WF_CHUNK_BYTES + last;
            memset(text, 'x', length);
            text[WF_CHUNK_BYTES + first] = text[length - 3] = text[length - 1] = '\n';
            assert_int_equal(pwrite(fd, text, length, 0), length);
            for (size_t cut = 0; cut <= 1; cut++) {
                assert_int_equal(ftruncate(fd, (off_t)(length - cut)), 0);
                assert_read_whole(path, NULL, (struct wf_str){text, length});
                assert_read_whole(path, "ASCII", (struct wf_str){text, length});
            }
        }
    free(text);
    close(fd);
    unlink(path);
}

static void test_dates_agree_with_the_c_library(void **state) {
    (void)state;
    for (int32_t days = -719162; days < 2932896; days += 13) {
        const struct wf_civil date = wf_civil_from_days(days);
        struct tm parts = {
            .tm_year = date.year - 1900, .tm_mon = date.month - 1, .tm_mday = date.day};
        assert_int_equal(timegm(&parts), (int64_t)days * WF_DAY_SECONDS);
        assert_true(wf_civil_exists(date));
        assert_int_equal(wf_civil_to_days(date), days);
    }
    assert_false(wf_civil_exists(wf_civil_date(1900, 2, 29)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_byte_finders_agree),
        cmocka_unit_test(test_each_line_is_read_once_at_any_boundary),
        cmocka_unit_test(test_dates_agree_with_the_c_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
