#include "agent/memory/bank.h"

#include "base/json.h"
#include "base/setting.h"
#include "journal/words.h"

#include <ctype.h>
#include <stdlib.h>

/* Small embedding models read 256 to 512 tokens, and their servers refuse more. */
enum { EMBEDDED_BYTES = 1000, SEARCHED_BYTES = 16 << 10, MOST_TAGS = 32, LONGEST_TAG = 200 };
enum { MOST_TWINS = 20 };
static const double similar_cosine = 0.25, similar_share = 0.2, twin_cosine = 0.9, twin_share = 0.8;

const struct wf_value *wf_default_embedder(struct wf_arena *arena) {
    const char *model = wf_setting("WFRUN_EMBEDDING_MODEL", NULL);
    const char *url = wf_setting("WFRUN_EMBEDDING_BASE_URL", NULL),
               *key = "WFRUN_EMBEDDING_API_KEY";
    return model
               ? WF_OBJECT_OF(
                     arena, {"model", wf_string(arena, model)}, {"base_url", wf_string(arena, url)},
                     {"api_key_env", url && wf_setting(key, NULL) ? wf_string(arena, key) : NULL})
               : NULL;
}

bool wf_bank_configure(struct wf_memory_bank *bank, const struct wf_value *settings,
                       struct wf_error *err) {
    struct wf_arena *arena = bank->arena;

    const char *threshold = wf_setting("WFRUN_MEMORY_THRESHOLD", NULL);
    char *rest = NULL;
    bank->threshold = threshold ? strtod(threshold, &rest) : -1;
    if (threshold && (*rest || !(bank->threshold >= 0 && bank->threshold <= 1)))
        return WF_FAIL(err, WF_ERR_INPUT,
                       "WFRUN_MEMORY_THRESHOLD must be a number from 0 to 1, not '%s'", threshold);
    settings = settings ? settings : wf_default_embedder(arena);
    bank->embedder = settings ? wf_model_configure(arena, settings, err) : NULL;
    if (!settings || bank->embedder)
        return true;
    wf_error_prefix(err, "the embedding model: ");
    return false;
}

static int compare_tags(const void *a, const void *b) {
    return wf_value_compare(*(const struct wf_value *const *)a, *(const struct wf_value *const *)b);
}

const struct wf_value *wf_memory_tags(struct wf_arena *arena, const struct wf_value *list,
                                      struct wf_error *err) {
    struct wf_list_builder tags = {.arena = arena};
    bool ok = wf_is(list, WF_LIST) && list->count > 0 && list->count <= MOST_TAGS;
    for (size_t i = 0; ok && i < list->count; i++) {
        const char *given = wf_text(list->items[i]);
        const struct wf_str trimmed = wf_str_trim(wf_str_of(given ? given : ""));
        char *tag = wf_strndup(arena, trimmed.ptr, trimmed.len);
        for (char *at = tag; *at; at++)
            *at = (char)tolower((unsigned char)*at);
        ok = trimmed.len > 0 && trimmed.len <= LONGEST_TAG;
        if (!wf_list_has_text(wf_list(arena, tags.items, tags.count), tag))
            wf_list_add(&tags, wf_string(arena, tag));
    }
    if (!ok) {
        wf_error_set(err, WF_ERR_INPUT, "tags are 1 to %d texts of 1 to %d bytes, not %s",
                     MOST_TAGS, LONGEST_TAG, wf_json_brief(arena, list, 200));
        return NULL;
    }
    if (tags.count > 1)
        qsort((void *)tags.items, tags.count, sizeof(const struct wf_value *), compare_tags);
    return wf_list_done(&tags);
}

static const struct wf_value *embed(const struct wf_memory_bank *bank, const char *text,
                                    size_t max_bytes, struct wf_error *err) {
    return wf_model_embed(bank->http, bank->arena, bank->embedder,
                          wf_text_clip(bank->arena, text, max_bytes), bank->wait, err);
}

bool wf_bank_cue(const struct wf_memory_bank *bank, const char *text, const struct wf_value *tags,
                 struct wf_cue *cue, struct wf_error *err) {
    struct wf_arena *arena = bank->arena;
    *cue = (struct wf_cue){.tenant = bank->tenant, .text = text, .tags = tags};
    cue->words = wf_search_words(arena, wf_text_clip(arena, text, SEARCHED_BYTES), err);
    if (!cue->words || !bank->embedder)
        return cue->words != NULL;
    const struct wf_value *vector = embed(bank, text, EMBEDDED_BYTES, err);
    if (!vector && err->kind == WF_ERR_CONTEXT) /* at worst, each byte is a token */
        vector = embed(bank, text, EMBEDDED_BYTES / 4, err);
    if (!vector)
        return false;
    /* A server may put another model behind the same name; its length then tells them apart. */
    cue->model = wf_format(arena, "%s (%zu)", bank->embedder->id, wf_count(vector));
    cue->vector = wf_vector_pack(arena, vector);
    return true;
}

const struct wf_value *wf_bank_search(const struct wf_memory_bank *bank, const struct wf_cue *cue,
                                      size_t limit, struct wf_error *err) {
    struct wf_memory_search search = {false, similar_cosine, similar_share, limit};
    if (bank->threshold >= 0)
        *(bank->embedder ? &search.least_cosine : &search.least_share) = bank->threshold;
    return wf_journal_find_memories(bank->journal, bank->arena, cue, &search, err);
}

/* Its figures, and whether it says no: a small change of these makes it another lesson. */
static const struct wf_value *gist_of(struct wf_arena *arena, const char *text) {
    struct wf_object_builder gist = {.arena = arena};
    for (const char *at = text; *at; at += *at != '\0') {
        const size_t digits = strspn(at, "0123456789"),
                     length = digits ? digits : wf_word_length(at, "");
        char *word = wf_strndup(arena, at, length);
        for (char *letter = word; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        const bool ends_in_nt = wf_ends_with(word, "n") && (wf_starts_with(at + length, "'t") ||
                                                            wf_starts_with(at + length, "\u2019t"));
        if (digits || ends_in_nt || WF_IS_ONE_OF(word, "no", "not", "never", "cannot", "without"))
            wf_object_put(&gist, digits ? word : "not", wf_bool(true));
        at += length ? length - 1 : 0;
    }
    return wf_object_done(&gist);
}

const struct wf_value *wf_bank_keep(const struct wf_memory_bank *bank, const struct wf_cue *cue,
                                    int64_t importance, const char *run, bool *is_new,
                                    struct wf_error *err) {
    const struct wf_memory_search search = {true, twin_cosine, twin_share, MOST_TWINS};
    const struct wf_value *twins =
        wf_journal_find_memories(bank->journal, bank->arena, cue, &search, err);
    *is_new = false;
    if (!twins)
        return NULL;
    const struct wf_value *gist = gist_of(bank->arena, cue->text);
    for (size_t i = 0; i < twins->count; i++)
        if (wf_value_equal(gist, gist_of(bank->arena, wf_get_text(twins->items[i], "text"))))
            return twins->items[i];
    return wf_journal_add_memory(bank->journal, bank->arena, cue, importance, run, is_new, err);
}
