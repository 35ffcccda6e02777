#include "base/spelling.h"

#include <strings.h>

/* 0 for a character that has no plain twin. */
static char ascii_twin(uint32_t character) {
    if (character >= 0xFF01 && character <= 0xFF5E)
        return (char)(character - 0xFF01 + '!');
    if (character == 0xA0 || character == 0x2009 || character == 0x202F || character == 0x3000)
        return ' ';
    if (character == 0x2212 || character == 0x2013)
        return '-';
    return character == 0x2019 ? '\'' : '\0';
}

bool wf_spelling_fold(struct wf_str text, char out[WF_LONGEST_SPELLING]) {
    text = wf_cell_trim(text);
    if (text.len >= WF_LONGEST_SPELLING)
        return false;
    size_t length = 0;
    for (size_t at = 0; at < text.len;) {
        char byte = text.ptr[at];
        size_t size = 1;
        if (byte & 0x80) {
            uint32_t character = 0;
            const size_t whole =
                wf_utf8_decode((struct wf_str){text.ptr + at, text.len - at}, &character);
            if (whole && ascii_twin(character)) {
                byte = ascii_twin(character);
                size = whole;
            }
        }
        if (byte == '\0')
            return false;
        if (length || byte != ' ')
            out[length++] = byte;
        at += size;
    }
    while (length && out[length - 1] == ' ')
        length--;
    out[length] = '\0';
    return true;
}

bool wf_is_one_of(struct wf_str text, const char *const *words) {
    for (; text.len && *words; words++)
        if (((*words)[0] | 32) == (text.ptr[0] | 32) && strlen(*words) == text.len &&
            strncasecmp(*words, text.ptr, text.len) == 0)
            return true;
    return false;
}
