/* The inside of a history, for its functions and folds; private to this folder. */
#ifndef WF_LANG_EXPR_HISTORY_PARTS_H
#define WF_LANG_EXPR_HISTORY_PARTS_H

#include "base/map.h"
#include "lang/expr/history.h"

#include <locale.h>

struct wf_positions {
    size_t *items;
    size_t count;
};

struct wf_past_tool {
    const struct wf_value *name;
    struct wf_positions calls; /* never empty */
};

struct wf_past_call {
    const struct wf_value *tool;
    const struct wf_value *value;    /* {tool, args, output, time} */
    const struct wf_value *spelling; /* of its output, which is shown too; or NULL */
    bool counts;
};

struct wf_history {
    struct wf_arena arena;
    struct wf_past_call *calls; /* by position, which is the order of their starts */
    size_t call_count;
    struct wf_positions succeeded; /* in the order of their ends; it only grows */
    size_t *open;                  /* from malloc */
    size_t open_count, open_room;
    struct wf_map tools; /* by name */

    struct wf_list_builder messages;
    struct wf_str *plain_messages; /* as `said` searches them, up to the last that it has */
    size_t plain_count;
    struct wf_map whole_messages; /* the same, as a set */
    locale_t locale;              /* made for the first text that is not ASCII */

    struct wf_map shown; /* the key of a value in an output -> the tools that gave it */
    size_t shown_count;  /* how many of `succeeded` are in that */
    struct wf_map folds; /* by node */
    bool forgoes_indexes;
};

/* `tools` is a list of names; NULL stands for all. */
static inline bool wf_is_call_of(const struct wf_past_call *call, const struct wf_value *tools) {
    return !tools || wf_list_has(tools, call->tool);
}

/* Values have equal keys just when they are equal. */
void wf_put_value_key(struct wf_buf *key, const struct wf_value *value);

#endif
