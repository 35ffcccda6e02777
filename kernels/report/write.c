#include "report/report.h"

#include "common/prose.h"

#include <ctype.h>

static bool needs_backslash(struct wf_str text, size_t at) {
    const char byte = text.ptr[at], next = at + 1 < text.len ? text.ptr[at + 1] : ' ';
    if (byte == '_') /* inside a word it is no emphasis */
        return at == 0 || !isalnum((unsigned char)text.ptr[at - 1]) ||
               !isalnum((unsigned char)next);
    return strchr("\\`*[]|~#$", byte) != NULL;
}

void wf_report_text(struct wf_report *report, struct wf_str text) {
    wf_markup_escape(&report->html, text);
    for (size_t i = 0; i < text.len; i++) {
        const char byte = text.ptr[i];
        if ((unsigned char)byte < ' ')
            wf_buf_putc(&report->markdown, ' ');
        else if (strchr("<>&", byte)) /* not every reader of Markdown honours a backslash here */
            wf_markup_escape(&report->markdown, (struct wf_str){&byte, 1});
        else if (needs_backslash(text, i))
            wf_buf_printf(&report->markdown, "\\%c", byte);
        else
            wf_buf_putc(&report->markdown, byte);
    }
}

void wf_report_markup(struct wf_report *report, const char *html, const char *markdown) {
    wf_buf_puts(&report->html, html);
    wf_buf_puts(&report->markdown, markdown);
}

void wf_report_heading(struct wf_report *report, int level, const char *text) {
    if (!text || !*text)
        return;
    wf_buf_printf(&report->html, "<h%d>", level);
    wf_buf_printf(&report->markdown, "%.*s ", level, "######");
    wf_report_text(report, wf_str_of(text));
    wf_report_markup(report, wf_format(report->arena, "</h%d>\n", level), "\n\n");
}

void wf_report_note(struct wf_report *report, const char *class_name, const char *text) {
    const struct wf_str trimmed = wf_str_trim(wf_str_of(text ? text : ""));
    if (!trimmed.len)
        return;
    wf_report_markup(report, wf_format(report->arena, "<p class=\"%s\">", class_name), "*");
    wf_report_text(report, trimmed);
    wf_report_markup(report, "</p>\n", "*\n\n");
}

struct wf_number_style wf_report_number_style(const struct wf_value *spec, int decimals) {
    return (struct wf_number_style){.decimals = (int)wf_get_int(spec, "decimals", decimals),
                                    .prefix = wf_get_text(spec, "prefix"),
                                    .suffix = wf_get_text(spec, "suffix"),
                                    .plain = wf_get_bool(spec, "plain", false),
                                    .plus = wf_get_bool(spec, "signed", false)};
}

bool wf_report_prose(struct wf_report *report, const struct wf_value *markdown,
                     struct wf_error *err) {
    if (!wf_is(markdown, WF_STRING) || !wf_str_trim(markdown->string).len)
        return true;
    const struct wf_prose prose = {report->arena, markdown->string, report->title,
                                   report->level, &report->html,    &report->markdown};
    wf_report_markup(report, "<div class=\"prose\">\n", "");
    const bool is_written = wf_prose_write(&prose, err);
    wf_report_markup(report, "</div>\n", "\n");
    if (markdown->string.len > WF_MAX_PROSE_BYTES)
        wf_error_hint(err, "pass data as `tables`, or split the text into `sections`");
    return is_written;
}
