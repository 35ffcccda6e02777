#include "journal/words.h"

#include "base/buf.h"
#include "base/map.h"

#include <ctype.h>
#include <pthread.h>
#include <sqlite3.h>

static const char common_words[] =
    " a about after all also an and any are as at be been before but by can could did do does each"
    " for from had has have how i if in into is it its me my of on or our out s should so t than"
    " that up the their them then there these they this those to was we were what when where which"
    " while who why will with would you your ";

/* Thai, kana, Chinese characters and Hangul. */
static bool is_unspaced(uint32_t c) {
    return (c >= 0x0E01 && c <= 0x0E30) || (c >= 0x3041 && c <= 0x30FF && c != 0x30FB) ||
           (c >= 0x3400 && c <= 0x9FFF) || (c >= 0xAC00 && c <= 0xD7A3) ||
           (c >= 0xF900 && c <= 0xFAFF) || (c >= 0x20000 && c <= 0x323AF);
}

/* FTS5 takes a whole run of such characters for one word, and most Chinese words have two. */
static void space_out(struct wf_buf *out, struct wf_str text) {
    size_t run = 0, previous = 0;
    for (size_t at = 0, length; at < text.len; at += length) {
        uint32_t c = 0;
        length = wf_utf8_decode((struct wf_str){text.ptr + at, text.len - at}, &c);
        length += !length;
        const bool unspaced = is_unspaced(c);
        if (unspaced ? run != 1 : run > 0)
            wf_buf_putc(out, ' ');
        if (unspaced && run > 1)
            wf_buf_add(out, text.ptr + at - previous, previous);
        wf_buf_add(out, text.ptr + at, length);
        run = unspaced ? run + 1 : 0;
        previous = length;
    }
}

static bool is_common(const char *word, size_t length) {
    char spaced[12] = " ";
    if (length + 3 > sizeof spaced)
        return false;
    for (size_t i = 0; i < length; i++)
        spaced[i + 1] = (char)tolower((unsigned char)word[i]);
    spaced[length + 1] = ' ';
    return strstr(common_words, spaced) != NULL;
}

struct gathering {
    const char *text;
    struct wf_map seen;
    struct wf_list_builder words;
};

static int gather(void *context, int flags, const char *stem, int length, int start, int end) {
    (void)flags;
    struct gathering *gathering = context;
    const struct wf_str word = {stem, (size_t)length};
    if (!is_common(gathering->text + start, (size_t)(end - start)) &&
        wf_map_entry(&gathering->seen, word)->number++ == 0)
        wf_list_add(&gathering->words, wf_string_n(gathering->words.arena, word));
    return SQLITE_OK;
}

/* Found once, since to open a database takes far longer than to split a text. */
static struct {
    sqlite3 *db;
    fts5_tokenizer methods;
    void *data;
    bool is_found;
} porter;

static void find_porter(void) {
    fts5_api *api = NULL;
    sqlite3_stmt *statement = NULL;
    if (sqlite3_open(":memory:", &porter.db) == SQLITE_OK &&
        sqlite3_prepare_v2(porter.db, "SELECT fts5(?)", -1, &statement, NULL) == SQLITE_OK) {
        sqlite3_bind_pointer(statement, 1, (void *)&api, "fts5_api_ptr", NULL);
        sqlite3_step(statement);
    }
    sqlite3_finalize(statement);
    porter.is_found =
        api && api->xFindTokenizer(api, "porter", &porter.data, &porter.methods) == SQLITE_OK;
}

const struct wf_value *wf_search_words(struct wf_arena *arena, const char *text,
                                       struct wf_error *err) {
    struct wf_buf spaced = {0};
    space_out(&spaced, wf_str_of(text));
    struct gathering gathering = {wf_buf_text(&spaced), {.arena = arena}, {.arena = arena}};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_porter);
    Fts5Tokenizer *tokenizer = NULL;
    const bool ok =
        porter.is_found && porter.methods.xCreate(porter.data, NULL, 0, &tokenizer) == SQLITE_OK &&
        porter.methods.xTokenize(tokenizer, &gathering, FTS5_TOKENIZE_DOCUMENT, gathering.text,
                                 (int)spaced.length, gather) == SQLITE_OK;
    if (tokenizer)
        porter.methods.xDelete(tokenizer);
    wf_buf_free(&spaced);
    if (ok)
        return wf_list_done(&gathering.words);
    wf_error_set(err, WF_ERR_STATE, "SQLite's FTS5 could not split a text into words");
    return NULL;
}
