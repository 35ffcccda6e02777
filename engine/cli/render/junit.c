#include "cli/render/junit.h"

#include "cli/render/difference.h"

static void put_escaped(struct wf_buf *out, struct wf_arena *arena, const char *text) {
    for (text = wf_text_printable(arena, text, true); *text; text++) {
        /* XML has no way to write U+FFFE and U+FFFF. */
        if (wf_starts_with(text, "\xEF\xBF\xBE") || wf_starts_with(text, "\xEF\xBF\xBF"))
            text += 2;
        else if (strchr("<>&\"", *text))
            wf_buf_printf(out, "&#%d;", *text);
        else
            wf_buf_putc(out, *text);
    }
}

static void put_attribute(struct wf_buf *out, struct wf_arena *arena, const char *name,
                          const char *text) {
    wf_buf_printf(out, " %s=\"", name);
    put_escaped(out, arena, text);
    wf_buf_putc(out, '"');
}

static void put_totals(struct wf_buf *out, const struct wf_value *results, size_t from, size_t to) {
    size_t failures = 0, errors = 0;
    int64_t ms = 0;
    for (size_t i = from; i < to; i++) {
        failures += strcmp(wf_field(results->items[i], "status"), "failed") == 0;
        errors += strcmp(wf_field(results->items[i], "status"), "error") == 0;
        ms += wf_get_int(results->items[i], "ms", 0);
    }
    wf_buf_printf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" time=\"%.3f\">\n", to - from,
                  failures, errors, (double)ms / 1000);
}

static void put_case(struct wf_buf *out, struct wf_arena *arena, const struct wf_value *result) {
    const struct wf_value *difference = wf_get(result, "difference");
    wf_buf_puts(out, "    <testcase");
    put_attribute(out, arena, "classname", wf_field(result, "file"));
    put_attribute(out, arena, "name", wf_field(result, "name"));
    wf_buf_printf(out, " time=\"%.3f\"%s>\n", (double)wf_get_int(result, "ms", 0) / 1000,
                  difference ? "" : "/");
    if (!difference)
        return;
    const char *element = strcmp(wf_field(result, "status"), "error") == 0 ? "error" : "failure";
    struct wf_page page = {.stream = &(struct wf_stream){.fd = -1}};
    wf_page_difference(&page, difference);
    wf_buf_printf(out, "      <%s", element);
    put_attribute(out, arena, "message", wf_field(difference, "message"));
    wf_buf_putc(out, '>');
    put_escaped(out, arena, wf_buf_finish(&page.text, arena));
    wf_arena_release(&page.scratch);
    wf_buf_printf(out, "</%s>\n    </testcase>\n", element);
}

const char *wf_junit(struct wf_arena *arena, const struct wf_value *results) {
    struct wf_buf out = {0};
    wf_buf_puts(&out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites");
    put_totals(&out, results, 0, results->count);
    for (size_t from = 0, to = 0; from < results->count; from = to) {
        const char *file = wf_field(results->items[from], "file");
        while (to < results->count && strcmp(wf_field(results->items[to], "file"), file) == 0)
            to++;
        wf_buf_puts(&out, "  <testsuite");
        put_attribute(&out, arena, "name", file);
        put_totals(&out, results, from, to);
        for (size_t i = from; i < to; i++)
            put_case(&out, arena, results->items[i]);
        wf_buf_puts(&out, "  </testsuite>\n");
    }
    wf_buf_puts(&out, "</testsuites>\n");
    return wf_buf_finish(&out, arena);
}
