/* Content types, and the charsets of text. */
#include "backend/http/http.h"

#include "base/file.h"
#include "base/media_type.h"

#include <ctype.h>
#include <iconv.h>

enum { LONGEST_NAME = 128, PROLOGUE_BYTES = 1024 };

static void copy_name(char name[LONGEST_NAME], const char *type) {
    size_t length = 0;
    for (; type && !strchr("; ,", type[length]) && length + 1 < LONGEST_NAME; length++)
        name[length] = (char)tolower((unsigned char)type[length]);
    name[length] = '\0';
}

const char *wf_media_name(struct wf_arena *arena, const char *type) {
    char name[LONGEST_NAME];
    copy_name(name, type);
    return name[0] ? wf_strdup(arena, name) : "application/octet-stream";
}

enum wf_media wf_media_of(const char *type) {
    char name[LONGEST_NAME];
    copy_name(name, type);
    if (wf_name_matches(" *ndjson *jsonl *jsonlines *json-seq *stream+json ", name))
        return WF_MEDIA_TEXT;
    if (strstr(name, "json"))
        return WF_MEDIA_JSON;
    if (wf_name_matches(" text/* */xml *+xml *yaml *javascript */csv " WF_FORM_TYPE " ", name))
        return WF_MEDIA_TEXT;
    /* Some frameworks give every type a charset, so that says nothing of these. */
    return wf_media_ending(name)[0] || wf_name_matches(" image/* audio/* video/* font/* ", name)
               ? WF_MEDIA_BINARY
               : WF_MEDIA_UNKNOWN;
}

static const char *value_after(struct wf_arena *arena, const char *text, const char *lead) {
    const char *value = text ? strcasestr(text, lead) : NULL;
    if (!value)
        return NULL;
    value += strlen(lead);
    value += strspn(value, "\"' ");
    const size_t length = wf_word_length(value, "-.:");
    return length ? wf_strndup(arena, value, length) : NULL;
}

/* By a byte order mark, by the header, or else by the start of a page or of XML. */
static const char *declared_charset(struct wf_arena *arena, struct wf_str body, const char *type) {
    if (wf_str_starts_with(body, wf_str_of("\xFF\xFE")) ||
        wf_str_starts_with(body, wf_str_of("\xFE\xFF")))
        return "UTF-16";
    const char *charset = value_after(arena, type, "charset=");
    if (charset || !type || wf_utf8_valid_length(body) == body.len)
        return charset;
    const char *start =
        wf_strndup(arena, body.ptr, body.len < PROLOGUE_BYTES ? body.len : PROLOGUE_BYTES);
    return wf_starts_with(start, "<?xml") ? value_after(arena, start, "encoding=")
           : strcasestr(type, "html")     ? value_after(arena, start, "charset=")
                                          : NULL;
}

static struct wf_str convert(struct wf_arena *arena, struct wf_str body, const char *charset,
                             const char *declared, struct wf_error *err) {
    iconv_t converter = iconv_open("UTF-8", charset);
    if ((intptr_t)converter == -1) {
        wf_error_set(err, WF_ERR_OUTPUT, "is not UTF-8, and its charset '%s' is unknown", declared);
        return (struct wf_str){0};
    }
    struct wf_buf text = {0};
    size_t room = 4 * body.len, left = body.len;
    char *from = (char *)body.ptr, *to = wf_buf_reserve(&text, room);
    /* The second call gives a last letter that was held back for an accent. */
    const bool converted = iconv(converter, &from, &left, &to, &room) != (size_t)-1 &&
                           iconv(converter, NULL, NULL, &to, &room) != (size_t)-1;
    iconv_close(converter);
    *to = '\0';
    text.length = (size_t)(to - text.data);
    if (converted)
        return wf_buf_finish_str(&text, arena);
    wf_buf_free(&text);
    wf_error_set(err, WF_ERR_OUTPUT, "is not in its charset '%s', at byte %zu", declared,
                 body.len - left + 1);
    return (struct wf_str){0};
}

/* Servers give the name of a charset when they send its later, larger form. */
static const char *in_practice(const char *charset) {
    return wf_name_matches(" iso-8859-1 iso8859-1 latin1 latin-1 us-ascii ascii windows-1252 ",
                           charset)
               ? "CP1252"
           : wf_name_matches(" shift_jis shift-jis sjis x-sjis ", charset) ? "CP932"
           : wf_name_matches(" gb2312 gbk ", charset)                      ? "GB18030"
           : wf_name_matches(" euc-kr ks_c_5601-1987 ", charset)           ? "CP949"
                                                                           : charset;
}

struct wf_str wf_media_decode(struct wf_arena *arena, struct wf_str body, const char *type,
                              struct wf_error *err) {
    const struct wf_str unmarked = wf_without_bom(body);
    const bool is_marked = unmarked.len < body.len;
    const char *declared = is_marked ? NULL : declared_charset(arena, body, type);
    const char *charset = declared ? in_practice(declared) : NULL;
    const size_t valid = wf_utf8_valid_length(body);
    if (is_marked && valid == body.len)
        return unmarked;
    /* Latin-1 is the label that servers give by default. Real text in it is never UTF-8 too. */
    if (valid == body.len && (!charset || strcmp(charset, "CP1252") == 0))
        return body;
    if (!charset || wf_name_matches(" utf-8 utf8 ", charset)) {
        if (valid == body.len)
            return body;
        wf_error_set(err, WF_ERR_OUTPUT, "is not UTF-8 text, at byte %zu", valid + 1);
        return (struct wf_str){0};
    }
    const struct wf_str text = convert(arena, body, charset, declared, err);
    return text.ptr || wf_ascii_length(body) != body.len ? text : body;
}
