#include "base/needles.h"

#include "base/buf.h"

#include <ctype.h>
#include <stdlib.h>

enum { BLOCK_BYTES = 8, SHORTEST_PART = 16, FIRST_CAPACITY = 1024, ESCAPE_LAYERS = 2 };
enum { SHORTEST_BEGINNING = 3 };

struct wf_needle_block {
    uint64_t key;
    const struct wf_needle *needle; /* NULL in a free slot */
    size_t offset;
};

static unsigned char fold(char byte) {
    return byte == '-' || byte == ' '    ? '+'
           : byte == '_'                 ? '/'
           : (unsigned)(byte - 'A') < 26 ? (unsigned char)(byte | 0x20)
                                         : (unsigned char)byte;
}

static uint64_t key_of(const char *bytes, size_t length) {
    uint64_t key = 0;
    for (size_t i = 0; i < length; i++)
        key = key << 8 | fold(bytes[i]);
    return key;
}

static size_t slot_of(const struct wf_needles *needles, uint64_t key) {
    return (size_t)(key * 0x9E3779B97F4A7C15U >> 32) & (needles->capacity - 1);
}

static size_t next_slot(const struct wf_needles *needles, size_t slot) {
    return (slot + 1) & (needles->capacity - 1);
}

static void put(struct wf_needles *needles, struct wf_needle_block block) {
    size_t slot = slot_of(needles, block.key);
    while (needles->blocks[slot].needle)
        slot = next_slot(needles, slot);
    needles->blocks[slot] = block;
    needles->count++;
}

/* Nearly every probe is a miss, so the table is kept sparse. */
static void make_room(struct wf_needles *needles) {
    if (needles->count * 4 < needles->capacity)
        return;
    const struct wf_needles old = *needles;
    needles->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
    needles->blocks = wf_calloc(needles->capacity, sizeof *needles->blocks);
    needles->count = 0;
    for (size_t byte = 0; byte < sizeof needles->folded; byte++)
        needles->folded[byte] = fold((char)byte);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.blocks[i].needle)
            put(needles, old.blocks[i]);
    free(old.blocks);
}

static bool put_if_new(struct wf_needles *needles, const struct wf_needle *needle, size_t offset) {
    make_room(needles);
    const uint64_t key = key_of(needle->text.ptr + offset, BLOCK_BYTES);
    for (size_t slot = slot_of(needles, key); needles->blocks[slot].needle;
         slot = next_slot(needles, slot))
        if (needles->blocks[slot].key == key)
            return false;
    put(needles, (struct wf_needle_block){key, needle, offset});
    return true;
}

/* Tokens share their first bytes, so each is indexed only by blocks that no other has. */
void wf_needles_add(struct wf_needles *needles, const struct wf_needle *needle, bool with_parts) {
    const size_t length = needle->text.len, block = length < BLOCK_BYTES ? length : BLOCK_BYTES;
    bool is_indexed = false;
    for (size_t at = 0; with_parts && at + BLOCK_BYTES <= length; at += BLOCK_BYTES)
        is_indexed |= put_if_new(needles, needle, at);
    for (size_t end = length; !is_indexed && end >= BLOCK_BYTES; end--)
        is_indexed = put_if_new(needles, needle, end - BLOCK_BYTES);
    make_room(needles);
    if (!is_indexed)
        put(needles, (struct wf_needle_block){key_of(needle->text.ptr, block), needle, 0});
    needles->lengths |= 1U << block;
}

void wf_needles_free(struct wf_needles *needles) {
    free(needles->blocks);
    *needles = (struct wf_needles){0};
}

struct search {
    int level;
    struct wf_str text;
    char *covered;
    const struct wf_needle *last; /* that was covered, up to `last_end` */
    size_t last_end;
};

static void cover(char **covered, size_t length, size_t start, size_t end) {
    if (!*covered)
        *covered = wf_calloc(length, 1);
    memset(*covered + start, 1, end - start);
}

/* Whether `at` lies inside a word, or inside a number such as 3.25. */
static bool is_joined(struct wf_str text, size_t at) {
    if (at == 0 || at >= text.len)
        return false;
    const unsigned char *here = (const unsigned char *)text.ptr + at;
    const bool follows_escape = at >= 2 && here[-2] == '\\';
    return (isalnum(here[-1]) && isalnum(here[0]) && !follows_escape) ||
           (at >= 2 && isdigit(here[-2]) && here[-1] == '.' && isdigit(here[0])) ||
           (at + 1 < text.len && isdigit(here[-1]) && here[0] == '.' && isdigit(here[1]));
}

/* A part that runs on into other letters belongs to another token with the same beginning. */
static bool is_telling_part(struct wf_str text, size_t start, size_t end, bool is_beginning) {
    const struct wf_str rest = {text.ptr + end, text.len - end};
    if (is_beginning && wf_str_starts_with(rest, wf_str_of("...")))
        return true;
    bool has_digit = false, has_upper = false;
    for (size_t i = start; i < end; i++) {
        has_digit |= isdigit((unsigned char)text.ptr[i]) != 0;
        has_upper |= isupper((unsigned char)text.ptr[i]) != 0;
    }
    return end - start >= SHORTEST_PART && (has_digit || has_upper) &&
           !(start && isalnum((unsigned char)text.ptr[start - 1])) &&
           !(rest.len && isalnum((unsigned char)rest.ptr[0]));
}

static void follow(struct search *search, const struct wf_needle_block *block, size_t at) {
    const struct wf_needle *needle = block->needle;
    const struct wf_str text = search->text, sought = needle->text;
    if (search->level < needle->level ||
        (needle == search->last && at + BLOCK_BYTES <= search->last_end))
        return;
    size_t before = 0, after = 0;
    while (before < at && before < block->offset &&
           fold(text.ptr[at - before - 1]) == fold(sought.ptr[block->offset - before - 1]))
        before++;
    while (at + after < text.len && block->offset + after < sought.len &&
           fold(text.ptr[at + after]) == fold(sought.ptr[block->offset + after]))
        after++;
    size_t start = at - before, end = at + after;
    if (end - start < sought.len) {
        if (search->level < needle->part_level || after < BLOCK_BYTES ||
            !is_telling_part(text, start, end, before == block->offset))
            return;
    } else if ((needle->is_exact && memcmp(text.ptr + start, sought.ptr, sought.len) != 0) ||
               (search->level < needle->inside_level &&
                ((needle->from == 0 && is_joined(text, start)) ||
                 (needle->to == sought.len && is_joined(text, end))))) {
        return;
    } else {
        end = start + needle->to;
        start += needle->from;
    }
    /* The last character before the padding holds bits of it too. */
    if (needle->is_base64 && end + 1 < text.len && text.ptr[end + 1] == '=')
        for (end++; end < text.len && text.ptr[end] == '=';)
            end++;
    cover(&search->covered, text.len, start, end);
    search->last = needle;
    search->last_end = end;
}

static char *find_plain(const struct wf_needles *needles, int level, struct wf_str text) {
    struct search search = {.level = level, .text = text};
    const bool has_only_long = needles->lengths == 1U << BLOCK_BYTES;
    uint64_t window = 0;
    for (size_t end = 1; end <= text.len; end++) {
        window = window << 8 | needles->folded[(unsigned char)text.ptr[end - 1]];
        if (has_only_long && !needles->blocks[slot_of(needles, window)].needle)
            continue;
        for (unsigned left = needles->lengths; left; left &= left - 1) {
            const size_t length = (size_t)__builtin_ctz(left);
            const uint64_t key = window & UINT64_MAX >> (64 - 8 * length);
            for (size_t slot = slot_of(needles, key); needles->blocks[slot].needle;
                 slot = next_slot(needles, slot))
                if (needles->blocks[slot].key == key && length <= end)
                    follow(&search, &needles->blocks[slot], end - length);
        }
    }
    return search.covered;
}

/* -1 unless `digits` hex digits stand at `at`. */
static long hex_at(struct wf_str text, size_t at, size_t digits) {
    char copy[5] = "";
    if (at + digits > text.len)
        return -1;
    memcpy(copy, text.ptr + at, digits);
    return strspn(copy, "0123456789abcdefABCDEF") == digits ? strtol(copy, NULL, 16) : -1;
}

/* Appends what the escape or the plain bytes at `at` stand for, and returns their length. */
static size_t unescape(struct wf_str text, size_t at, char mark, struct wf_buf *out) {
    static const char lettered[] = "\"\\/bfnrt", plain[] = "\"\\/\b\f\n\r\t";
    const char *start = text.ptr + at;
    const char *letter = at + 1 < text.len && start[1] ? strchr(lettered, start[1]) : NULL;
    long code;
    if (*start == mark && mark == '%' && (code = hex_at(text, at + 1, 2)) >= 0) {
        wf_buf_putc(out, (char)code);
        return 3;
    }
    if (*start == mark && mark == '\\' && letter) {
        wf_buf_putc(out, plain[letter - lettered]);
        return 2;
    }
    if (*start == mark && mark == '\\' && (code = hex_at(text, at + 2, 4)) >= 0 &&
        start[1] == 'u') {
        const long low = code >> 10 == 0x36 ? hex_at(text, at + 8, 4) : -1;
        const bool is_pair = low >= 0 && low >> 10 == 0x37;
        wf_buf_put_character(
            out, (uint32_t)(is_pair ? 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF) : code));
        return is_pair ? 12 : 6;
    }
    wf_buf_putc(out, *start);
    return 1;
}

static char *find(const struct wf_needles *needles, int level, struct wf_str text, int layers) {
    char *covered = find_plain(needles, level, text);
    for (const char *mark = "\\%"; layers && *mark; mark++) {
        if (!memchr(text.ptr, *mark, text.len))
            continue;
        struct wf_buf plain = {0};
        for (size_t at = 0; at < text.len;)
            at += unescape(text, at, *mark, &plain);
        char *inner =
            plain.length < text.len
                ? find(needles, level, (struct wf_str){plain.data, plain.length}, layers - 1)
                : NULL;
        wf_buf_truncate(&plain, 0);
        for (size_t at = 0, length; inner && at < text.len; at += length) {
            const bool is_covered = inner[plain.length];
            length = unescape(text, at, *mark, &plain);
            if (is_covered)
                cover(&covered, text.len, at, at + length);
        }
        free(inner);
        wf_buf_free(&plain);
    }
    return covered;
}

char *wf_needles_find(const struct wf_needles *needles, int level, struct wf_str text) {
    const bool can_hold_one =
        needles->lengths && text.len >= (size_t)__builtin_ctz(needles->lengths);
    return can_hold_one ? find(needles, level, text, ESCAPE_LAYERS) : NULL;
}

size_t wf_needle_may_begin(const struct wf_needle *needle, int level, struct wf_str text) {
    size_t first = text.len;
    for (size_t end = 1; level >= needle->level && end <= needle->text.len; end++) {
        for (size_t length = 1; length <= end && length <= text.len; length++) {
            const size_t at = text.len - length;
            if (fold(text.ptr[at]) != fold(needle->text.ptr[end - length]))
                break;
            const bool may_be_part =
                level >= needle->part_level && length >= SHORTEST_BEGINNING && !is_joined(text, at);
            if (at < first && (length == end || may_be_part))
                first = at;
        }
    }
    return first;
}
