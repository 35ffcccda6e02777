/* What is refused under `attach` as cut short or locked, and what is not. */
#include "model/damage.h"
#include "unit.h"

#define BYTES(text)                                                                                \
    { text, sizeof(text) - 1 }

static void test_a_file_is_cut_short_only_before_its_end(void **state) {
    static const struct {
        struct wf_str bytes;
        size_t first, last; /* the lengths at which it is cut */
    } rows[] = {{BYTES("\x89PNG\r\n\x1A\n\0\0\0\4IDATIEND....\0\0\0\0IEND....more"), 8, 31},
                {BYTES("\xFF\xD8\xFF\xE1\0\4\xFF\xD9\xFF\xFF\xDA\0\2scan\xFF\xD9more"), 3, 18},
                {BYTES("GIF89a\1\0\1\0\0\0\0,\0\0\0\0\1\0\1\0\x80rgbrgb\2\2D\1\0;more"), 14, 33},
                {BYTES("RIFF\x0C\0\0\0WEBPVP8 ....more"), 12, 18},
                {BYTES("%PDF-1.4\n%%EOF\nmore"), 5, 13}};
    (void)state;
    for (size_t i = 0; i < WF_COUNT(rows); i++) {
        for (size_t length = rows[i].first; length <= rows[i].bytes.len; length++) {
            const struct wf_str part = {rows[i].bytes.ptr, length};
            if (wf_is_cut_short(wf_showable_of(part), part) != (length <= rows[i].last))
                fail_msg("row %zu, with %zu bytes", i, length);
        }
    }
}

static void test_only_a_password_to_open_locks_a_pdf(void **state) {
    /* These open with none. Other permissions, or another salt, make each a lock. */
    static const char *const rows[][3] = {
        {"/R 2 /O (oooooooooooooooooooooooooooooooo) "
         "/U <39939d1db32f44bbf9d0225b568ed423937992224c0f58226cc9b6cd3044e910>",
         "/P -4", "/P -8"},
        {"/R 4 /O (oooooooooooooooooooooooooooooooo) "
         "/U <0362fb64b3c3678fc4f76be6404fcce028bf4e5e4e758a4164004e56fffa0108>",
         "/P -4", "/P -8"},
        {"/R 5 /O (oooooooooooooooooooooooooooooooo) "
         "/U <766edcd872bc061516ae2c8cd27773e4466e9961ccf7041db4e61118e86a657c",
         "73616c7473616c74>", "73616c7473616c65>"},
        {"/R 6 /O (oooooooooooooooooooooooooooooooo) "
         "/U <f383e1cdcd8e7e67f45a599473d3f5a7bd181c381364391074cafe0713e3331d",
         "73616c7473616c74>", "73616c7473616c65>"},
    };
    struct wf_arena arena = {0};
    (void)state;
    for (size_t i = 0; i < WF_COUNT(rows); i++) {
        for (int is_locked = 0; is_locked < 2; is_locked++) {
            const char *file = wf_format(
                &arena,
                "%%PDF-1.7\n17 0 obj null endobj\n7 0 obj << /Filter /Standard %s%s >> endobj\n"
                "trailer << /ID [(a\\(\\142) ()] /Encrypt 7 0 R >>\nstartxref\n9\n%%%%EOF",
                rows[i][0], rows[i][1 + is_locked]);
            assert_int_equal(wf_pdf_needs_password(wf_str_of(file)), is_locked);
        }
    }
    wf_arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_file_is_cut_short_only_before_its_end),
        cmocka_unit_test(test_only_a_password_to_open_locks_a_pdf)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
