/* Regular expressions in JSON Schema's dialect, with bounded work. Patterns and texts may both come
 * from a model, so each search is metered, and one that passes its limit says so rather than answer
 * yes or no. */
#ifndef WF_LANG_SCHEMA_REGEX_H
#define WF_LANG_SCHEMA_REGEX_H

#include "base/error.h"
#include "base/text.h"

/* Lives as long as its arena. Safe to search from any thread. */
struct wf_regex;

const struct wf_regex *wf_regex_compile(struct wf_arena *arena, struct wf_str pattern,
                                        struct wf_error *err);

enum wf_match {
    WF_MATCH_NO,
    WF_MATCH_YES,
    WF_MATCH_TOO_COSTLY, /* past the limit of work: a guard must refuse */
};
enum wf_match wf_regex_search(const struct wf_regex *regex, struct wf_str subject);
/* The same, and adds the steps that it took to `*steps`. */
enum wf_match wf_regex_search_counted(const struct wf_regex *regex, struct wf_str subject,
                                      int64_t *steps);

/* Whether each alternative runs from `^` to `$`, so that a search is a match of the whole text. */
bool wf_regex_is_anchored(const struct wf_regex *regex);

/* Matches exactly `text`, in any letter case. NULL when it is too long. */
const struct wf_regex *wf_regex_caseless(struct wf_arena *arena, struct wf_str text);

/* Calls `visit` with each match that is not empty, until it returns false. `group` is the first
 * group, with a NULL `ptr` where that took no part. `subject` is UTF-8. False when past the limit
 * of work. */
typedef bool wf_match_visitor(void *context, struct wf_str whole, struct wf_str group);
bool wf_regex_each(const struct wf_regex *regex, struct wf_str subject, wf_match_visitor *visit,
                   void *context);

#endif
