#include "base/columns.h"

#include <locale.h>
#include <wchar.h>

struct wf_fit wf_fit_columns(const char *text, size_t max_columns) {
    const size_t plain = wf_plain_length(text), start = plain < max_columns ? plain : max_columns;
    const struct wf_str all = {text, plain + (text[plain] ? strlen(text + plain) : 0)};
    struct wf_fit fit = {start, start};
    locale_t utf8 = 0, previous = 0;
    while (fit.bytes < all.len) {
        uint32_t code;
        const size_t length =
            wf_utf8_decode((struct wf_str){text + fit.bytes, all.len - fit.bytes}, &code);
        /* wcwidth needs a UTF-8 locale, and the process must keep the C one. */
        if (length > 1 && !utf8) {
            utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", 0);
            previous = uselocale(utf8);
        }
        const int width = length > 1 ? wcwidth((wchar_t)code) : 1;
        const size_t columns = fit.columns + (width < 0 ? 1 : (size_t)width);
        if (columns > max_columns)
            break;
        fit = (struct wf_fit){fit.bytes + (length ? length : 1), columns};
    }
    if (utf8) {
        uselocale(previous);
        freelocale(utf8);
    }
    return fit;
}
