/* file.text: tells what kind of document a file is, and has it read. */
#include "file/file_tools.h"

#include "common/paths.h"
#include "common/source.h"
#include "file/document.h"

#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 64 << 10,
    HEAD_BYTES = 1024,
    DECLARATION_BYTES = 4096,
    MAX_PAGE_BYTES = 32 << 20
};

static bool read_all(struct wf_arena *arena, struct wf_source *source, struct wf_str *text,
                     struct wf_error *err) {
    struct wf_buf all = {0};
    bool ok = source != NULL;
    for (size_t length = BLOCK_BYTES;
         ok && length == BLOCK_BYTES && all.length <= MAX_PAGE_BYTES;) {
        ok = wf_source_read(source, wf_buf_reserve(&all, BLOCK_BYTES), BLOCK_BYTES, &length, err);
        all.length += ok ? length : 0;
        all.data[all.length] = '\0';
    }
    *text = wf_buf_finish_str(&all, arena);
    return ok && (text->len <= MAX_PAGE_BYTES ||
                  WF_FAIL(err, WF_ERR_INPUT, "'%s' is larger than the limit of %s",
                          wf_source_path(source), wf_format_size(arena, MAX_PAGE_BYTES)));
}

static bool is_text(struct wf_str text) {
    return strnlen(text.ptr, wf_utf8_valid_length(text)) == text.len;
}

/* The word after `key=` in the first tag of `head` that starts with `tag` and has one; or NULL. */
static const char *setting_in(struct wf_arena *arena, const char *head, const char *tag,
                              const char *key) {
    for (const char *at = head; (at = strcasestr(at, tag)); at++) {
        const char *found = strcasestr(wf_strndup(arena, at, strcspn(at, ">")), key);
        found = found ? found + strlen(key) + strspn(found + strlen(key), " =\"'") : "";
        if (wf_word_length(found, "-"))
            return wf_strndup(arena, found, wf_word_length(found, "-"));
    }
    return NULL;
}

/* What a page says of itself, as browsers take those names; or NULL. */
static const char *declared_encoding(struct wf_arena *arena, struct wf_str page) {
    const char *head =
        wf_strndup(arena, page.ptr, page.len < DECLARATION_BYTES ? page.len : DECLARATION_BYTES);
    const char *name = setting_in(arena, head, "<meta", "charset");
    name = name ? name : setting_in(arena, head, "<?xml", "encoding");
    static const char *const wider[][2] = {{"iso-8859-1 latin1 us-ascii", "windows-1252"},
                                           {"shift_jis", "cp932"},
                                           {"gb2312 gbk", "gb18030"},
                                           {"euc-kr ks_c_5601-1987", "cp949"}};
    for (size_t i = 0; name && i < WF_COUNT(wider); i++)
        if (wf_name_matches(wider[i][0], name))
            return wider[i][1];
    return name;
}

/* Markdown and XML have tags too, and would lose their words or their meaning. */
static bool is_html(const char *path, struct wf_str text) {
    const char *name = wf_path_name(path);
    text = wf_str_trim(text);
    if (wf_name_matches("*.html *.htm *.xhtml", name))
        return true;
    if (!wf_str_starts_with(text, wf_str_of("<")) || wf_name_matches("*.md *.markdown", name))
        return false;
    if (wf_starts_with(text.ptr, "<?xml") || wf_name_matches("*.xml", name))
        return strstr(text.ptr, "<!DOCTYPE html") || strstr(text.ptr, "<html xmlns");
    return strcasestr(text.ptr, "<html") || strcasestr(text.ptr, "<!doctype html") ||
           strcasestr(text.ptr, "<body") || strcasestr(text.ptr, "</p>") ||
           strcasestr(text.ptr, "</div>");
}

static bool refuse_kind(const char *path, const char *what, struct wf_error *err) {
    wf_error_set(err, WF_ERR_INPUT, "'%s' is %s", path, what);
    wf_error_hint(
        err,
        "file.text reads PDFs, HTML and text; `attach` shows an image to a model that can see");
    return false;
}

/* Gives its kind, or NULL. */
static const char *read_page(const struct wf_kernel_call *call, struct wf_source *source,
                             struct wf_document *document, struct wf_error *err) {
    const char *path = wf_source_path(source);
    struct wf_str *text = &document->text;
    if (!read_all(call->arena, source, text, err))
        return NULL;
    const bool is_page = is_html(path, *text);
    /* ISO-2022-JP passes for UTF-8, but for its escapes. */
    const bool is_foreign = !is_text(*text) || strstr(text->ptr, "\x1B$");
    const char *declared = is_page && is_foreign && !wf_get(call->args, "encoding")
                               ? declared_encoding(call->arena, *text)
                               : NULL;
    if (declared) {
        source = wf_source_open(call->arena, path, declared, err);
        if (!read_all(call->arena, source, text, err))
            return NULL;
    }
    if (!is_page && strlen(text->ptr) < text->len)
        refuse_kind(path, "neither a PDF nor text", err);
    else if (!is_text(*text))
        wf_source_undecodable(source, 0, err);
    else if (wf_get(call->args, "first_page") || wf_get(call->args, "last_page"))
        wf_error_set(err, WF_ERR_INPUT,
                     "'%s' is not a PDF, so it has no `first_page` or `last_page`", path);
    else if (!is_page || wf_read_html(call, *text, document, err))
        return is_page ? "html" : "text";
    return NULL;
}

static const char *read_document(const struct wf_kernel_call *call, struct wf_document *document,
                                 struct wf_error *err) {
    const char *path = wf_get_text(call->args, "path"), *kind = NULL;
    struct wf_source *source =
        wf_source_open(call->arena, path, wf_get_text(call->args, "encoding"), err);
    if (!source)
        return NULL;
    const int fd = wf_paths_open(path, O_RDONLY | O_NONBLOCK);
    char head[HEAD_BYTES + 1] = "";
    const ssize_t length = fd < 0 ? -1 : pread(fd, head, HEAD_BYTES, 0);
    const bool is_named_pdf = wf_name_matches("*.pdf", wf_path_name(path));
    const char *mark = length > 0 ? memmem(head, (size_t)length, "%PDF-", strlen("%PDF-")) : NULL;
    if (length < 0)
        wf_file_error(err, "read", path);
    else if (mark && (is_named_pdf || mark == head + strspn(head, "\xEF\xBB\xBF \r\n")))
        kind = wf_read_pdf(call, fd, document, err) ? "pdf" : NULL;
    else if (is_named_pdf)
        refuse_kind(path, length ? "not a PDF, though it is named like one" : "empty", err);
    else
        kind = read_page(call, source, document, err);
    if (fd >= 0)
        close(fd);
    return kind;
}

const struct wf_value *wf_kernel_file_text(struct wf_kernel_call *call, struct wf_error *err) {
    struct wf_arena *arena = call->arena;
    struct wf_document document = {.skipped.arena = arena};
    const char *kind = read_document(call, &document, err), *path = wf_get_text(call->args, "path");
    if (!kind)
        return NULL;
    const char *amount =
        document.pages ? wf_counted(arena, document.pages, "page")
                       : wf_counted(arena, (int64_t)wf_utf8_count(document.text), "character");
    const char *gap = document.skipped.count
                          ? wf_format(arena, " Left out: %s with only pictures.",
                                      wf_counted(arena, (int64_t)document.skipped.count, "page"))
                          : "";
    return WF_OBJECT_OF(arena, {"path", wf_string(arena, path)}, {"kind", wf_string(arena, kind)},
                        {"content", wf_string_n(arena, document.text)},
                        {"title", wf_or_null(wf_string(arena, document.title))},
                        {"pages", document.pages ? wf_int(arena, document.pages) : wf_null()},
                        {"skipped_pages", wf_list_done(&document.skipped)},
                        {"summary", wf_stringf(arena, "Read %s of %s.%s", amount, path, gap)});
}
