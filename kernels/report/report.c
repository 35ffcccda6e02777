#include "report/report.h"

#include "base/json.h"

static const char PAGE_START[] =
    "<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
    "style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'\">\n"
    "<meta http-equiv=\"x-dns-prefetch-control\" content=\"off\">\n"
    "<meta name=\"referrer\" content=\"no-referrer\">\n";

static void write_figure(struct wf_report *report, const struct wf_value *figure) {
    const struct wf_value *value = wf_get(figure, "value");
    const char *label = wf_get_text(figure, "label"), *note = wf_get_text(figure, "note");
    const char *tone = wf_get_text(figure, "tone"), *text = "–";
    if (wf_is_number(value))
        text =
            wf_number_text(report->arena, value,
                           wf_report_number_style(figure, wf_number_decimals(wf_number(value, 0))));
    else if (!wf_is_nothing(value))
        text = wf_value_text(report->arena, value).ptr;
    wf_buf_printf(&report->html, "<div class=\"figure%s%s\">",
                  wf_text_equal(tone, "good")  ? " up"
                  : wf_text_equal(tone, "bad") ? " down"
                                               : "",
                  wf_utf8_count(wf_str_of(text)) > 11 ? " long" : "");
    wf_report_markup(report, "<dt>", "- ");
    wf_report_text(report, wf_str_trim(wf_str_of(label ? label : "")));
    wf_report_markup(report, "</dt><dd>", ": **");
    wf_report_text(report, wf_str_trim(wf_str_of(text)));
    wf_report_markup(report, "</dd>", "**");
    if (note && *note) {
        wf_report_markup(report, "<dd class=\"note\">", " (");
        wf_report_text(report, wf_str_of(note));
        wf_report_markup(report, "</dd>", ")");
    }
    wf_report_markup(report, "</div>\n", "\n");
}

static void write_figures(struct wf_report *report, const struct wf_value *figures) {
    if (!wf_count(figures))
        return;
    wf_buf_puts(&report->html, "<dl class=\"figures\">\n");
    for (size_t i = 0; i < figures->count; i++)
        if (!wf_is_nothing(wf_at(figures, i)))
            write_figure(report, wf_at(figures, i));
    wf_report_markup(report, "</dl>\n", "\n");
}

/* The report's own parts, or a section's. */
static bool write_parts(struct wf_report *report, const struct wf_value *parts,
                        struct wf_error *err) {
    const struct wf_value *images = wf_get(parts, "images"), *tables = wf_get(parts, "tables");
    write_figures(report, wf_get(parts, "figures"));
    if (!wf_report_prose(report, wf_get(parts, "markdown"), err))
        return false;
    wf_report_note(report, "note", wf_get_text(parts, "note"));
    for (size_t i = 0; i < wf_count(images); i++)
        if (!wf_report_image(report, wf_at(images, i), err))
            return false;
    for (size_t i = 0; i < wf_count(tables); i++)
        if (!wf_report_table(report, wf_at(tables, i), err))
            return false;
    return true;
}

static void write_head(struct wf_report *report, const struct wf_value *args) {
    const char *language = wf_get_text(args, "language");
    wf_buf_puts(&report->html, "<!doctype html>\n<html lang=\"");
    wf_markup_escape(&report->html, wf_str_of(language ? language : "en"));
    wf_buf_printf(&report->html, "\">\n<head>\n%s<title>", PAGE_START);
    wf_markup_escape(&report->html, wf_str_of(report->title));
    wf_buf_printf(&report->html,
                  "</title>\n<style>\n%s</style>\n</head>\n<body>\n<main>\n<header>\n",
                  wf_embedded_find(wf_kernel_files, "kernels/report/assets/report.css").ptr);
    wf_report_heading(report, 1, report->title);
    wf_report_note(report, "subtitle", wf_get_text(args, "subtitle"));
    wf_buf_puts(&report->html, "</header>\n");
}

static bool write_body(struct wf_report *report, const struct wf_value *args,
                       struct wf_error *err) {
    const struct wf_value *sections = wf_get(args, "sections"),
                          *footnote = wf_get(args, "footnote");
    report->level = 2;
    if (!write_parts(report, args, err))
        return false;
    for (size_t i = 0; i < wf_count(sections); i++) {
        const struct wf_value *section = wf_at(sections, i);
        if (wf_is_nothing(section) || !wf_get_bool(section, "show", true))
            continue;
        const char *title = wf_get_text(section, "title");
        wf_buf_puts(&report->html, "<section>\n");
        wf_report_heading(report, 2, title);
        if (title) {
            report->title = title;
            report->level = 3;
        }
        if (!write_parts(report, section, err))
            return false;
        wf_buf_puts(&report->html, "</section>\n");
    }
    if (wf_text(footnote) && footnote->string.len) {
        wf_report_markup(report, "<footer>\n", "---\n\n");
        if (!wf_report_prose(report, footnote, err))
            return false;
        wf_buf_puts(&report->html, "</footer>\n");
    }
    wf_buf_puts(&report->html, "</main>\n</body>\n</html>\n");
    return true;
}

static const char *save(const struct wf_report *report, const struct wf_buf *text,
                        const char *extension, struct wf_error *err) {
    return wf_artifact_write(report->call, report->name, extension,
                             (struct wf_str){text->data, text->length}, err);
}

const struct wf_value *wf_report_generate(struct wf_kernel_call *call, struct wf_error *err) {
    struct wf_arena *arena = call->arena;
    const char *name = wf_get_text(call->args, "name"), *title = wf_get_text(call->args, "title");
    if (name && wf_ends_with(name, ".html"))
        name = wf_strndup(arena, name, strlen(name) - strlen(".html"));
    struct wf_report report = {.call = call,
                               .arena = arena,
                               .name = name ? name : "report",
                               .title = title ? title : "Report",
                               .image_paths = {.arena = arena}};
    write_head(&report, call->args);
    const char *path =
        write_body(&report, call->args, err) ? save(&report, &report.html, ".html", err) : NULL;
    const char *markdown_path = path ? save(&report, &report.markdown, ".md", err) : NULL;
    wf_buf_free(&report.html);
    wf_buf_free(&report.markdown);
    if (!markdown_path)
        return NULL;
    return WF_OBJECT_OF(arena, {"path", wf_string(arena, path)},
                        {"markdown_path", wf_string(arena, markdown_path)},
                        {"image_paths", wf_list_done(&report.image_paths)});
}
