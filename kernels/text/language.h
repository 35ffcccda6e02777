/* Which texts are in a language that the built-in lexicon lacks. Their scores would be chance, so
 * a few are left out and counted, and a file with many is refused. Texts are sorted on any thread,
 * each batch into a census of its own; censuses are added up in the file's order. */
#ifndef WF_TEXT_LANGUAGE_H
#define WF_TEXT_LANGUAGE_H

#include "kernel.h"
#include "text/words.h"

enum { WF_MAX_LANGUAGES = 32, WF_POOL_BYTES = 8192 };

/* Ready for use when zeroed. */
struct wf_census {
    int64_t texts, foreign;
    struct wf_language_count {
        int language;
        int64_t texts;
    } languages[WF_MAX_LANGUAGES];
    /* Texts with no score that are too short to tell alone. Together they can be told. */
    int64_t unsure;
    size_t pool_length;
    char pool[WF_POOL_BYTES];
};

/* Counts `text`, which `words` holds split and which scored `score`. */
bool wf_census_take(struct wf_census *census, struct wf_str text, const struct wf_words *words,
                    int64_t score, bool *foreign, struct wf_error *err);
void wf_census_add(struct wf_census *total, const struct wf_census *part);

/* False, naming the languages, when a fifth of the texts are foreign, unless the call has
 * `skip_other_languages` and some are not. */
bool wf_census_check(const struct wf_census *census, const struct wf_kernel_call *call,
                     struct wf_error *err);
/* " Left out 3 texts in German.", or "". */
const char *wf_census_warning(const struct wf_census *census, struct wf_arena *arena);

#endif
