#include "mcp/wire.h"
#include "unit.h"

enum { LIMIT = 20 };

/* `want` has each frame and a bar, and a "!" for one that is too long. */
static const struct row {
    const char *name;
    bool of_events;
    const char *bytes, *want;
} rows[] = {
    {"lines", false, "a\n\n \nb c\r\nunfinished", "a|b c|"},
    {"a_cr_ends_no_line", false, "a\rb\n", "a\rb|"},
    {"at_the_limit", false, "12345678901234567890\n", "12345678901234567890|"},
    {"past_the_limit", false, "a\n123456789012345678901234\nb\n", "a|!b|"},
    {"events", true, "data: a\n\ndata:b\n\ndata: unfinished\n", "a|b|"},
    {"data_is_joined", true, "data:a\nid: 1\ndata:b\n\n", "a\nb|"},
    {"each_line_ending", true, "data: a\r\n\r\ndata: b\r\rdata: c\n\n", "a|b|c|"},
    {"comments_and_empty_events", true, ": hi\n\ndata:\n\nretry: 1\n\ndata: a\n\n", "a|"},
    {"other_events", true, "event: x\ndata: a\n\nevent: message\ndata: b\n\n", "b|"},
    {"bom", true, "\357\273\277data: a\n\n", "a|"},
    {"a_long_event_of_short_lines", true, "data:1234567\ndata:1234567\ndata:1\n\n", "!"},
};

static void test_frames(void **state) {
    const struct row *row = *state;
    const size_t length = strlen(row->bytes);
    for (size_t piece = 1; piece <= length; piece++) {
        struct wf_frames frames = {.of_events = row->of_events, .max_bytes = LIMIT};
        struct wf_buf got = {0};
        for (size_t at = 0; at < length; at += piece) {
            struct wf_str bytes = {row->bytes + at, length - at < piece ? length - at : piece};
            struct wf_str frame;
            for (enum wf_frame kind; (kind = wf_frames_next(&frames, &bytes, &frame));) {
                if (kind == WF_FRAME_WHOLE)
                    wf_buf_add(&got, frame.ptr, frame.len);
                wf_buf_putc(&got, kind == WF_FRAME_WHOLE ? '|' : '!');
            }
        }
        assert_string_equal(wf_buf_text(&got), row->want);
        wf_buf_free(&got);
        wf_frames_free(&frames);
    }
}

int main(void) {
    ROW_TESTS(tests, rows, test_frames);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
