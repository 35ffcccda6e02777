#include "base/compose.h"

#include "base/dynlib.h"

#include <unicode/unorm2.h>
#include <unicode/ustring.h>

struct icu {
    __typeof__(unorm2_getNFCInstance) *nfc;
    __typeof__(unorm2_normalize) *normalize;
    __typeof__(u_strFromUTF8) *from_utf8;
    __typeof__(u_strToUTF8) *to_utf8;
};

/* ICU's headers add its version to each name. */
#define QUOTED(name) #name
#define SYMBOL(name, field)                                                                        \
    { QUOTED(name), offsetof(struct icu, field) }

/* Combining accents, kana voicing marks and Hangul vowels. ICU is loaded for nothing else. */
static bool has_loose_marks(struct wf_str text) {
    const unsigned char *bytes = (const unsigned char *)text.ptr;
    for (size_t i = 0; i + 1 < text.len; i++)
        if (bytes[i] >= 0xCC && (bytes[i] <= 0xCD || (bytes[i] == 0xE1 && bytes[i + 1] == 0x85) ||
                                 (bytes[i] == 0xE3 && bytes[i + 1] == 0x82 && i + 2 < text.len &&
                                  (bytes[i + 2] == 0x99 || bytes[i + 2] == 0x9A))))
            return true;
    return false;
}

struct wf_str wf_composed(struct wf_str text, char buffer[WF_COMPOSED_BYTES]) {
    static const struct wf_symbol symbols[] = {
        SYMBOL(unorm2_getNFCInstance, nfc), SYMBOL(unorm2_normalize, normalize),
        SYMBOL(u_strFromUTF8, from_utf8), SYMBOL(u_strToUTF8, to_utf8)};
    struct icu icu;
    struct wf_error err;
    if (text.len >= WF_COMPOSED_BYTES || !has_loose_marks(text) ||
        !wf_dynlib_load("libicuuc.so." U_ICU_VERSION_SHORT, symbols, WF_COUNT(symbols), &icu, &err))
        return text;
    UChar loose[WF_COMPOSED_BYTES], joined[WF_COMPOSED_BYTES];
    UErrorCode status = U_ZERO_ERROR;
    int32_t length = 0;
    icu.from_utf8(loose, WF_COMPOSED_BYTES, &length, text.ptr, (int32_t)text.len, &status);
    length = icu.normalize(icu.nfc(&status), loose, length, joined, WF_COMPOSED_BYTES, &status);
    icu.to_utf8(buffer, WF_COMPOSED_BYTES, &length, joined, length, &status);
    return U_SUCCESS(status) ? (struct wf_str){buffer, (size_t)length} : text;
}
