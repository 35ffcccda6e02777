/* The input is the rows under a fixed header. The fast paths must add up as portable code does. */
#include "fuzz.h"

#include "table/tools/tools.h"

#include <stdlib.h>

static const struct wf_value *aggregate(struct wf_arena *arena, const struct wf_value *args) {
    struct wf_error err;
    struct wf_kernel_call call = {.arena = arena, .args = args, .artifacts = "."};
    const struct wf_value *output = wf_data_aggregate(&call, &err);
    return output ? output : wf_string(arena, err.message);
}

void fuzz(struct wf_arena *arena, struct wf_str input) {
    struct wf_buf table = {0};
    wf_buf_puts(&table, "date,item,amount\n");
    wf_buf_add(&table, input.ptr, input.len);
    const char *path = as_file(arena, (struct wf_str){table.data, table.length});
    wf_buf_free(&table);
    const struct wf_value *item = input.len % 2 ? wf_string(arena, "item") : NULL;
    const struct wf_value *args =
        WF_OBJECT_OF(arena, {"path", wf_string(arena, path)}, {"value", wf_string(arena, "amount")},
                     {"date", wf_string(arena, "date")}, {"period", wf_string(arena, "week")},
                     {"by", item}, {"distinct", item});
    const struct wf_value *fast = aggregate(arena, args);
    setenv("WFKERNEL_PORTABLE", "1", true);
    assert(wf_value_equal(fast, aggregate(arena, args)));
    unsetenv("WFKERNEL_PORTABLE");
    assert_round_trip(arena, fast);
}
