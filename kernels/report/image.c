/* An image goes into an <img> as a data URL, where even an SVG can neither script nor fetch. */
#include "report/report.h"

#include "common/paths.h"

enum { MAX_TOTAL_BYTES = 32 << 20, SVG_HEAD_BYTES = 4096 };

static const struct image_format {
    const char *extension, *type, *signature;
    size_t offset;
} formats[] = {
    {".png", "image/png", "\x89PNG", 0}, {".jpg", "image/jpeg", "\xFF\xD8\xFF", 0},
    {".gif", "image/gif", "GIF8", 0},    {".webp", "image/webp", "WEBP", 8},
    {".svg", "image/svg+xml", NULL, 0},
};

static bool is_svg(struct wf_str bytes) {
    const char *start = bytes.ptr + strspn(bytes.ptr, "\xEF\xBB\xBF \t\r\n");
    return *start == '<' &&
           memmem(bytes.ptr, bytes.len < SVG_HEAD_BYTES ? bytes.len : SVG_HEAD_BYTES, "<svg", 4);
}

static const struct image_format *format_of(struct wf_str bytes) {
    for (const struct image_format *format = formats; format < formats + WF_COUNT(formats);
         format++)
        if (format->signature ? bytes.len > format->offset &&
                                    wf_starts_with(bytes.ptr + format->offset, format->signature)
                              : is_svg(bytes))
            return format;
    return NULL;
}

/* Takes a chart's drawing for phones out of `svg` and offers it to narrow screens. */
static struct wf_str offer_narrow(struct wf_report *report, struct wf_str svg) {
    const char *tag = strstr(svg.ptr, WF_CHART_NARROW_TAG);
    if (!tag)
        return svg;
    const char *start = tag + strlen(WF_CHART_NARROW_TAG);
    const size_t length =
        strspn(start, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=");
    wf_buf_printf(&report->html,
                  "<source media=\"screen and (max-width: 560px)\" "
                  "srcset=\"data:image/svg+xml;base64,%.*s\">",
                  (int)length, start);
    return wf_str_of(
        wf_format(report->arena, "%.*s%s", (int)(start - svg.ptr), svg.ptr, start + length));
}

/* An SVG's own title, still escaped, if it is safe in an attribute. */
static struct wf_str title_of(struct wf_str svg) {
    const char *title = strstr(svg.ptr, "<title>");
    if (!title)
        return wf_str_of("Image");
    title += strlen("<title>");
    return (struct wf_str){title,
                           wf_utf8_valid_length((struct wf_str){title, strcspn(title, "<>\"")})};
}

static void write_link(struct wf_buf *out, const char *name) {
    for (const unsigned char *byte = (const unsigned char *)name; *byte; byte++)
        if (*byte <= ' ' || strchr("%()<>[]#?\\&:", *byte))
            wf_buf_printf(out, "%%%02X", *byte);
        else
            wf_buf_putc(out, (char)*byte);
}

bool wf_report_image(struct wf_report *report, const struct wf_value *image, struct wf_error *err) {
    const char *path = wf_is(image, WF_STRING) ? wf_text(image) : wf_get_text(image, "path");
    const char *caption = wf_get_text(image, "caption");
    struct wf_str bytes;
    if (!path)
        return true; /* the step that draws it was skipped */
    if (!wf_paths_read(report->arena, path, MAX_TOTAL_BYTES, &bytes, err))
        return false;
    report->image_bytes += bytes.len;
    if (report->image_bytes > MAX_TOTAL_BYTES)
        return WF_FAIL(err, WF_ERR_INPUT, "with '%s' the images pass the limit of 32 MiB", path);
    const struct image_format *format = format_of(bytes);
    if (!format) {
        wf_error_set(err, WF_ERR_INPUT, "'%s' is not an SVG, PNG, JPEG, GIF or WebP image", path);
        wf_error_hint(err, "chart.render draws rows as an SVG; pass data as `tables`");
        return false;
    }
    const char *name =
        wf_format(report->arena, "%s-%zu", report->name, report->image_paths.count + 1);
    const char *copy = wf_artifact_write(report->call, name, format->extension, bytes, err);
    if (!copy)
        return false;
    wf_list_add(&report->image_paths, wf_string(report->arena, copy));

    const bool svg = !format->signature;
    wf_buf_puts(&report->html, "<figure><picture>");
    if (svg)
        bytes = offer_narrow(report, bytes);
    wf_report_markup(report, "<img alt=\"", "![");
    if (caption || !svg) {
        wf_report_text(report, wf_str_of(caption ? caption : wf_path_name(path)));
    } else {
        const struct wf_str title = title_of(bytes);
        wf_buf_add(&report->html, title.ptr, title.len);
        wf_buf_puts(&report->markdown, "Chart");
    }
    wf_report_markup(report, wf_format(report->arena, "\" src=\"data:%s;base64,", format->type),
                     "](");
    wf_markup_base64(&report->html, bytes);
    write_link(&report->markdown, wf_path_name(copy));
    wf_report_markup(report, "\"></picture>\n", ")\n\n");
    wf_report_note(report, "note", caption);
    wf_buf_puts(&report->html, "</figure>\n");
    return true;
}
