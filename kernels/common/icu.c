#include "common/icu.h"

#include "base/dynlib.h"

#include <stdlib.h>
#include <unicode/ubrk.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>
#include <unicode/utext.h>

/* ICU's headers define each of these names as a macro that adds the version: ubrk_open_72. */
#define FUNCTIONS(X)                                                                               \
    X(u_errorName)                                                                                 \
    X(u_strFromUTF8WithSub)                                                                        \
    X(u_strToUTF8)                                                                                 \
    X(ubrk_close)                                                                                  \
    X(ubrk_getRuleStatus)                                                                          \
    X(ubrk_next)                                                                                   \
    X(ubrk_open)                                                                                   \
    X(ubrk_setUText)                                                                               \
    X(unorm2_getNFKCCasefoldInstance)                                                              \
    X(unorm2_normalize)                                                                            \
    X(utext_close)                                                                                 \
    X(utext_openUTF8)
#define QUOTED(name) #name
#define FIELD(name) __typeof__(name) *(name);
#define SYMBOL(name) {QUOTED(name), offsetof(struct wf_icu, name)},

struct wf_icu {
    FUNCTIONS(FIELD)
    const UNormalizer2 *folder;
    UBreakIterator *breaks;
    UText *text;
    struct wf_buf wide, folded; /* UTF-16 */
};

static bool check(const struct wf_icu *icu, UErrorCode status, struct wf_error *err) {
    return U_SUCCESS(status) ||
           WF_FAIL(err, WF_ERR_TOOL, "ICU cannot split the text: %s", icu->u_errorName(status));
}

struct wf_icu *wf_icu_open(struct wf_error *err) {
    static const struct wf_symbol symbols[] = {FUNCTIONS(SYMBOL)};
    struct wf_icu *icu = wf_calloc(1, sizeof *icu);
    if (wf_dynlib_load("libicuuc.so." U_ICU_VERSION_SHORT, symbols, WF_COUNT(symbols), icu, err)) {
        UErrorCode status = U_ZERO_ERROR;
        icu->folder = icu->unorm2_getNFKCCasefoldInstance(&status);
        icu->breaks = icu->ubrk_open(UBRK_WORD, "", NULL, 0, &status);
        if (check(icu, status, err))
            return icu;
    }
    wf_icu_close(icu);
    return NULL;
}

void wf_icu_close(struct wf_icu *icu) {
    if (!icu)
        return;
    if (icu->breaks)
        icu->ubrk_close(icu->breaks);
    if (icu->text)
        icu->utext_close(icu->text);
    wf_buf_free(&icu->wide);
    wf_buf_free(&icu->folded);
    free(icu);
}

static UChar *room_for(struct wf_buf *buf, int32_t units) {
    return (UChar *)wf_buf_reserve(buf, (size_t)units * sizeof(UChar));
}

bool wf_icu_fold(struct wf_icu *icu, struct wf_str text, struct wf_buf *out, struct wf_error *err) {
    UErrorCode status = U_ZERO_ERROR;
    int32_t length = 0, needed = (int32_t)text.len + 1, capacity;
    UChar *wide = room_for(&icu->wide, needed), *folded;
    icu->u_strFromUTF8WithSub(wide, needed, &length, text.ptr, (int32_t)text.len, ' ', NULL,
                              &status);
    if (!check(icu, status, err))
        return false;
    do {
        status = U_ZERO_ERROR;
        capacity = needed;
        folded = room_for(&icu->folded, capacity);
        needed = icu->unorm2_normalize(icu->folder, wide, length, folded, capacity, &status);
    } while (status == U_BUFFER_OVERFLOW_ERROR && needed > capacity);
    wf_buf_truncate(out, 0);
    icu->u_strToUTF8(wf_buf_reserve(out, (size_t)needed * 3), needed * 3 + 1, &length, folded,
                     needed, &status);
    out->length = U_SUCCESS(status) ? (size_t)length : 0;
    return check(icu, status, err);
}

bool wf_icu_break(struct wf_icu *icu, struct wf_str text, wf_piece_visitor *visit, void *context,
                  struct wf_error *err) {
    UErrorCode status = U_ZERO_ERROR;
    icu->text = icu->utext_openUTF8(icu->text, text.ptr, (int64_t)text.len, &status);
    icu->ubrk_setUText(icu->breaks, icu->text, &status);
    if (!check(icu, status, err))
        return false;
    for (int32_t start = 0, end; (end = icu->ubrk_next(icu->breaks)) != UBRK_DONE; start = end)
        visit(context, (struct wf_str){text.ptr + start, (size_t)(end - start)},
              icu->ubrk_getRuleStatus(icu->breaks) >= UBRK_WORD_NONE_LIMIT);
    return true;
}
