/* Writes a MIME message. Whatever a caller wrote is checked or encoded, so none of it can become a
 * header, a recipient or a part of its own. */
#include "email/email.h"

#include "base/digest.h"
#include "base/media_type.h"
#include "common/crlf.h"
#include "common/paths.h"

#include <ctype.h>
#include <nettle/base64.h>
#include <strings.h>
#include <sys/stat.h>
#include <time.h>

enum {
    MAX_CONTENT_BYTES = 25 << 20,
    MAX_ADDRESS_BYTES = 254,
    MAX_PLAIN_HEADER_BYTES = 900,
    BASE64_LINE_BYTES = 57,
    ENCODED_WORD_BYTES = 39,
};

struct mailbox {
    struct wf_str name;
    const char *address;
};

static bool has_control(struct wf_str text) {
    for (size_t i = 0; i < text.len; i++)
        if (iscntrl((unsigned char)text.ptr[i]) && text.ptr[i] != '\t')
            return true;
    return false;
}

static bool is_made_of(const char *start, const char *end, const char *punctuation) {
    for (const char *at = start; at < end; at++)
        if (!isalnum((unsigned char)*at) && (!*at || !strchr(punctuation, *at)))
            return false;
    return start < end;
}

/* "ana@example.com" or "Ana Ruiz <ana@example.com>". A list in one string is refused, as is a name
 * that looks like an address: either could slip a recipient past a guard's pattern. */
static bool parse_mailbox(struct wf_arena *arena, const char *field, struct wf_str written,
                          struct mailbox *mailbox, struct wf_error *err) {
    struct wf_str address = wf_str_trim(written), name = {address.ptr, 0};
    const char *open = memchr(address.ptr, '<', address.len);
    if (open && address.ptr[address.len - 1] == '>') {
        name = wf_str_trim((struct wf_str){address.ptr, (size_t)(open - address.ptr)});
        address = (struct wf_str){open + 1, (size_t)(address.ptr + address.len - open - 2)};
    }
    if (name.len >= 2 && name.ptr[0] == '"' && name.ptr[name.len - 1] == '"')
        name = (struct wf_str){name.ptr + 1, name.len - 2};
    const char *at = memchr(address.ptr, '@', address.len);
    if (at && address.len <= MAX_ADDRESS_BYTES && !has_control(written) &&
        !memchr(name.ptr, '@', name.len) && is_made_of(address.ptr, at, ".#$&'*+/=?^_`{|}~-") &&
        is_made_of(at + 1, address.ptr + address.len, ".-")) {
        *mailbox = (struct mailbox){name, wf_strndup(arena, address.ptr, address.len)};
        return true;
    }
    wf_error_set(err, WF_ERR_INPUT, "%s is not one e-mail address: '%s'", field,
                 wf_text_printable(arena, written.ptr, false));
    wf_error_hint(err, "write ana@example.com or Ana Ruiz <ana@example.com>, with the address in "
                       "ASCII; several addresses go in a list");
    return false;
}

static void add_base64(struct wf_buf *out, struct wf_str bytes) {
    char encoded[BASE64_ENCODE_RAW_LENGTH(BASE64_LINE_BYTES)];
    base64_encode_raw(encoded, bytes.len, (const uint8_t *)bytes.ptr);
    wf_buf_add(out, encoded, BASE64_ENCODE_RAW_LENGTH(bytes.len));
}

static void add_content(struct wf_buf *out, struct wf_str bytes) {
    wf_buf_puts(out, "Content-Transfer-Encoding: base64\r\n\r\n");
    for (size_t done = 0; done < bytes.len; done += BASE64_LINE_BYTES) {
        const size_t left = bytes.len - done;
        add_base64(out, (struct wf_str){bytes.ptr + done,
                                        left < BASE64_LINE_BYTES ? left : BASE64_LINE_BYTES});
        wf_buf_puts(out, "\r\n");
    }
}

/* Whether `text` means itself in a header, inside quotes or out. */
static bool is_plain(struct wf_str text) {
    for (size_t i = 0; i < text.len; i++)
        if (!isprint((unsigned char)text.ptr[i]) || text.ptr[i] == '"' || text.ptr[i] == '\\')
            return false;
    return text.len <= MAX_PLAIN_HEADER_BYTES && !memmem(text.ptr, text.len, "=?", 2);
}

/* RFC 2047 */
static void add_encoded_words(struct wf_buf *out, struct wf_str text) {
    while (text.len) {
        const size_t length = wf_utf8_cut(text, ENCODED_WORD_BYTES);
        wf_buf_puts(out, "=?UTF-8?B?");
        add_base64(out, (struct wf_str){text.ptr, length});
        text = (struct wf_str){text.ptr + length, text.len - length};
        wf_buf_puts(out, text.len ? "?=\r\n " : "?=");
    }
}

static void add_mailbox(struct wf_buf *out, struct mailbox mailbox) {
    if (!mailbox.name.len) {
        wf_buf_puts(out, mailbox.address);
        return;
    }
    if (is_plain(mailbox.name))
        wf_buf_printf(out, "\"%.*s\"", (int)mailbox.name.len, mailbox.name.ptr);
    else
        add_encoded_words(out, mailbox.name);
    wf_buf_printf(out, " <%s>", mailbox.address);
}

static const struct wf_value *as_list(struct wf_arena *arena, const struct wf_value *value) {
    return wf_is(value, WF_STRING) ? WF_LIST_OF(arena, value) : value;
}

static bool add_recipients(struct wf_list_builder *recipients, struct wf_buf *out,
                           const struct wf_value *args, struct wf_error *err) {
    static const struct { const char *param, *header; } fields[] = {{"to", "To"}, {"cc", "Cc"}};
    struct wf_arena *arena = recipients->arena;
    for (size_t field = 0; field < WF_COUNT(fields); field++) {
        const struct wf_value *list = as_list(arena, wf_get(args, fields[field].param));
        for (size_t i = 0; i < wf_count(list); i++) {
            struct mailbox mailbox;
            if (!parse_mailbox(arena, wf_format(arena, "`%s`", fields[field].param),
                               list->items[i]->string, &mailbox, err))
                return false;
            wf_buf_puts(out, i ? " " : wf_format(arena, "%s: ", fields[field].header));
            add_mailbox(out, mailbox);
            wf_buf_puts(out, i + 1 < list->count ? ",\r\n" : "\r\n");
            bool repeated = false;
            for (size_t seen = 0; seen < recipients->count; seen++)
                repeated |= strcasecmp(wf_text(recipients->items[seen]), mailbox.address) == 0;
            wf_list_add(recipients, repeated ? NULL : wf_string(arena, mailbox.address));
        }
    }
    return recipients->count || WF_FAIL(err, WF_ERR_INPUT, "`to` names no recipient");
}

static bool add_subject(struct wf_buf *out, struct wf_str subject, struct wf_error *err) {
    subject = wf_str_trim(subject);
    if (has_control(subject)) {
        wf_error_set(err, WF_ERR_INPUT, "`subject` holds a line break or a control character");
        wf_error_hint(err, "keep it to one line, and put the rest in `body`");
        return false;
    }
    wf_buf_puts(out, "Subject: ");
    if (is_plain(subject))
        wf_buf_add(out, subject.ptr, subject.len);
    else
        add_encoded_words(out, subject);
    wf_buf_puts(out, "\r\n");
    return true;
}

static void add_text(struct wf_arena *arena, struct wf_buf *out, const char *subtype,
                     struct wf_str text) {
    wf_buf_printf(out, "Content-Type: text/%s; charset=utf-8\r\n", subtype);
    add_content(out, wf_with_crlf(arena, text));
}

/* A reader shows the last form that it can. */
static bool add_body(struct wf_arena *arena, struct wf_buf *out, const struct wf_value *args,
                     struct wf_error *err) {
    const struct wf_value *markdown = wf_get(args, "markdown"), *written = wf_get(args, "html");
    const struct wf_str body = wf_get(args, "body")->string;
    struct wf_str html = written ? written->string : wf_str_of("");
    if (markdown && written)
        return WF_FAIL(err, WF_ERR_INPUT, "give `markdown` or `html`, not both");
    if (markdown && !wf_mail_render(arena, markdown, &html, err))
        return false;
    if (!html.len) {
        add_text(arena, out, "plain", body);
        return true;
    }
    wf_buf_puts(out,
                "Content-Type: multipart/alternative; boundary=\"=_form\"\r\n\r\n--=_form\r\n");
    add_text(arena, out, "plain", body.len ? body : wf_mail_text_of(arena, html.ptr));
    wf_buf_puts(out, "\r\n--=_form\r\n");
    add_text(arena, out, "html", html);
    wf_buf_puts(out, "\r\n--=_form--\r\n");
    return true;
}

static void add_attachment(struct wf_buf *out, const char *name, struct wf_str contents) {
    const char *type = wf_media_type_of_file(name);
    if (wf_starts_with(type, "text/") && wf_utf8_valid_length(contents) < contents.len)
        type = "application/octet-stream";
    wf_buf_printf(out, "Content-Type: %s%s\r\nContent-Disposition: attachment;\r\n ", type,
                  wf_starts_with(type, "text/") ? "; charset=utf-8" : "");
    if (is_plain(wf_str_of(name))) {
        wf_buf_printf(out, "filename=\"%s\"", name);
    } else {
        wf_buf_puts(out, "filename*=UTF-8''"); /* RFC 2231 */
        wf_url_encode(out, wf_str_of(name), "");
    }
    wf_buf_puts(out, "\r\n");
    add_content(out, contents);
}

static bool read_attachment(struct wf_arena *arena, const char *path, size_t *room,
                            struct wf_str *contents, struct wf_error *err) {
    struct stat status;
    if (stat(path, &status) != 0)
        return wf_file_error(err, "attach", path);
    if (!S_ISREG(status.st_mode))
        return WF_FAIL(err, WF_ERR_INPUT, "cannot attach '%s': it is not an ordinary file", path);
    if ((size_t)status.st_size > *room) {
        wf_error_set(err, WF_ERR_INPUT, "with '%s', the attachments pass the limit of %s", path,
                     wf_format_size(arena, MAX_CONTENT_BYTES));
        wf_error_hint(err, "compress it, or send a link to it");
        return false;
    }
    if (!wf_paths_read(arena, path, *room, contents, err))
        return false;
    *room -= contents->len;
    return true;
}

static bool add_parts(struct wf_arena *arena, struct wf_buf *out, const struct wf_value *args,
                      struct wf_error *err) {
    const struct wf_value *paths = wf_get(args, "attachments");
    if (!wf_count(paths))
        return add_body(arena, out, args, err);
    /* No line of base64 can start with a dash. */
    wf_buf_puts(out, "Content-Type: multipart/mixed; boundary=\"=_part\"\r\n\r\n--=_part\r\n");
    if (!add_body(arena, out, args, err))
        return false;
    size_t room = MAX_CONTENT_BYTES;
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = wf_text(paths->items[i]);
        struct wf_str contents = {0};
        if (!read_attachment(arena, path, &room, &contents, err))
            return false;
        wf_buf_puts(out, "\r\n--=_part\r\n");
        add_attachment(out, wf_path_name(path), contents);
    }
    wf_buf_puts(out, "\r\n--=_part--\r\n");
    return true;
}

bool wf_mail_compose(struct wf_arena *arena, const struct wf_value *args, const char *default_from,
                     const char *key, struct wf_mail *mail, struct wf_error *err) {
    const struct wf_value *given = wf_get(args, "from");
    const struct wf_value *from = given ? given : wf_string(arena, default_from);
    if (!from) {
        wf_error_set(err, WF_ERR_INPUT, "the message has no sender");
        wf_error_hint(err, "set SMTP_FROM to an address, or give `from`");
        return false;
    }
    struct mailbox sender;
    if (!parse_mailbox(arena, given ? "`from`" : "SMTP_FROM", from->string, &sender, err))
        return false;
    mail->sender = sender.address;
    mail->id = wf_format(arena, "<%.32s%s>", wf_digest_bytes(wf_str_of(key)).hex,
                         strchr(sender.address, '@'));
    const time_t now = time(NULL);
    struct tm parts;
    char date[64];
    strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S +0000", gmtime_r(&now, &parts));

    struct wf_buf *out = &mail->text;
    wf_buf_printf(out, "Date: %s\r\nMessage-ID: %s\r\nMIME-Version: 1.0\r\nFrom: ", date, mail->id);
    add_mailbox(out, sender);
    wf_buf_puts(out, "\r\n");
    struct wf_list_builder recipients = {.arena = arena};
    if (!add_recipients(&recipients, out, args, err))
        return false;
    mail->recipients = wf_list_done(&recipients);
    return add_subject(out, wf_get(args, "subject")->string, err) &&
           add_parts(arena, out, args, err);
}
