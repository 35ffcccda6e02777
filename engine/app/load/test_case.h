/* Reads a test file: what a run is given, what its tools, models and people answer, and how it must
 * end. A case that is returned has the right keys and types. It lives in the caller's arena and
 * borrows the file's bytes. */
#ifndef WF_APP_LOAD_TEST_CASE_H
#define WF_APP_LOAD_TEST_CASE_H

#include "lang/syntax/syntax.h"

/* The variants of an entry of `calls`. */
enum wf_entry_kind { WF_ENTRY_TOOL, WF_ENTRY_MODEL, WF_ENTRY_PERSON, WF_ENTRY_RECALL };

extern const struct wf_syntax wf_test_syntax;

struct wf_test_entry {
    enum wf_entry_kind kind;
    const char *step;
    const struct wf_yaml *node;
};

struct wf_test_case {
    const char *path;                   /* of its file, as it is shown */
    const char *folder;                 /* of its file, absolute */
    const char *name;                   /* NULL for a file's only case */
    const struct wf_yaml *own, *shared; /* the second is the file's top level */
    const struct wf_value *target;      /* see load.h */
    const struct wf_test_entry *entries;
    size_t entry_count;
    int64_t started_ms;
};
struct wf_test_cases {
    struct wf_test_case *items;
    size_t count;
};

/* False with errors in `diags`. */
bool wf_test_read(struct wf_arena *arena, const char *path, const char *folder, struct wf_str bytes,
                  struct wf_test_cases *cases, struct wf_diags *diags);

/* The case's own value of `key`, else its file's, else NULL. */
const struct wf_yaml *wf_test_get(const struct wf_test_case *test, const char *key);
/* One name, or a list of them, as a list. Accepts NULL. */
const struct wf_value *wf_test_names(struct wf_arena *arena, const struct wf_value *written);

#endif
