/* How often each short value of a column stands, for up to a fixed number of different ones. Values
 * are trimmed and composed, and an empty cell is none. For one thread; it lives in its arena. */
#ifndef WF_TABLE_CELL_FREQUENT_H
#define WF_TABLE_CELL_FREQUENT_H

#include "base/map.h"
#include "base/value.h"

enum { WF_SHORT_VALUE_CHARACTERS = 60 };

struct wf_frequent {
    struct wf_map counts;
    size_t most;
    bool has_more; /* some value was long, or came when there was no room */
};

static inline struct wf_frequent wf_frequent_new(struct wf_arena *arena, size_t most) {
    return (struct wf_frequent){{.arena = arena}, most, false};
}
void wf_frequent_add(struct wf_frequent *values, struct wf_str text, int64_t times);
void wf_frequent_merge(struct wf_frequent *into, const struct wf_frequent *from);
/* The commonest first, and equals by their bytes. */
const struct wf_value *wf_frequent_list(struct wf_arena *arena, const struct wf_frequent *values);

#endif
