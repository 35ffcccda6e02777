#include "common/markup.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <nettle/base64.h>
#include <unistd.h>

void wf_markup_escape(struct wf_buf *out, struct wf_str text) {
    static const char *const entities[128] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;"};
    for (size_t at = 0; at < text.len;) {
        uint32_t code = 0;
        const size_t length = wf_utf8_decode((struct wf_str){text.ptr + at, text.len - at}, &code);
        const bool outside_xml = code == 0xFFFE || code == 0xFFFF;
        if (!length || (code < ' ' && code != '\n') || code == 0x7F || outside_xml)
            wf_buf_putc(out, ' ');
        else if (code < WF_COUNT(entities) && entities[code])
            wf_buf_puts(out, entities[code]);
        else
            wf_buf_add(out, text.ptr + at, length);
        at += length ? length : 1;
    }
}

void wf_markup_base64(struct wf_buf *out, struct wf_str bytes) {
    const size_t length = BASE64_ENCODE_RAW_LENGTH(bytes.len);
    base64_encode_raw(wf_buf_reserve(out, length), bytes.len, (const uint8_t *)bytes.ptr);
    out->length += length;
    out->data[out->length] = '\0';
}

static const char *digits_of(struct wf_arena *arena, const struct wf_value *number, int decimals) {
    if (number->type == WF_INT)
        return wf_format(arena, "%" PRId64 "%s%.*d", number->integer, decimals ? "." : "", decimals,
                         0);
    if (fabs(number->number) >= 1e18 || decimals > 12)
        return wf_format(arena, "%.6g", number->number);
    /* People round 2.675 up, though the nearest double lies just below it. */
    const double away = nextafter(number->number, number->number * 2);
    const bool has_room = fabs(number->number) * pow(10, decimals) < 1e14;
    return wf_format(arena, "%.*f", decimals, has_room ? away : number->number);
}

const char *wf_number_text(struct wf_arena *arena, const struct wf_value *number,
                           struct wf_number_style style) {
    const char *digits = digits_of(arena, number, style.decimals);
    const bool negative = *digits == '-';
    digits += negative;
    struct wf_buf out = {0};
    if (strpbrk(digits, "123456789") && (negative || style.plus))
        wf_buf_putc(&out, negative ? '-' : '+');
    wf_buf_puts(&out, style.prefix ? style.prefix : "");
    const size_t whole = strspn(digits, "0123456789");
    for (size_t i = 0; digits[i]; i++) {
        if (!style.plain && i > 0 && i < whole && (whole - i) % 3 == 0)
            wf_buf_putc(&out, ',');
        wf_buf_putc(&out, digits[i]);
    }
    wf_buf_puts(&out, style.suffix ? style.suffix : "");
    return wf_buf_finish(&out, arena);
}

int wf_number_decimals(double number) {
    number = fabs(number);
    const int most = number > 0 && number < 0.1 ? 1 - (int)floor(log10(number)) : 2;
    for (int decimals = 0; decimals < most; decimals++) {
        const double scaled = number * pow(10, decimals);
        if (fabs(scaled - round(scaled)) <= scaled * 1e-14)
            return decimals;
    }
    return most;
}

bool wf_rows_have_field(const struct wf_value *rows, const char *field, struct wf_error *err) {
    for (size_t i = 0; i < wf_count(rows); i++)
        if (wf_get(wf_at(rows, i), field))
            return true;
    const struct wf_value *first = wf_at(rows, 0);
    if (!first)
        return true;
    struct wf_buf names = {0};
    for (size_t i = 0; wf_is(first, WF_OBJECT) && i < first->count; i++)
        wf_buf_printf(&names, "%s'%s'", i ? ", " : "", first->members[i].key.ptr);
    wf_error_set(err, WF_ERR_INPUT, "no row has a field '%s'", field);
    if (names.length)
        wf_error_hint(err, "the fields of the first row are %s", names.data);
    else
        wf_error_hint(err, "give the rows as objects, such as {\"%s\": 1}", field);
    wf_buf_free(&names);
    return false;
}

const char *wf_artifact_write(const struct wf_kernel_call *call, const char *name,
                              const char *extension, struct wf_str contents, struct wf_error *err) {
    if (!*name || *name == '.' || strchr(name, '/')) {
        wf_error_set(err, WF_ERR_INPUT, "'%s' is not a plain file name", name);
        wf_error_hint(err, "give `name` without a folder; `--out DIR` chooses where files go");
        return NULL;
    }
    const char *path = wf_format(call->arena, "%s/%s%s", call->artifacts, name,
                                 wf_ends_with(name, extension) ? "" : extension);
    const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    const bool written = fd >= 0 && wf_fd_write(fd, contents);
    if (fd >= 0 && close(fd) == 0 && written)
        return path;
    wf_file_error(err, "write", path);
    return NULL;
}
