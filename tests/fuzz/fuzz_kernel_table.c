#include "fuzz.h"

#include "table/tools/tools.h"

void fuzz(struct wf_arena *arena, struct wf_str input) {
    struct wf_error err;
    struct wf_kernel_call call = {
        .arena = arena,
        .args = WF_OBJECT_OF(arena, {"path", wf_string(arena, as_file(arena, input))},
                             {"top", wf_int(arena, 5)}),
        .artifacts = "."};
    assert_round_trip(arena, wf_data_inspect(&call, &err));
    assert_round_trip(arena, wf_data_analyze(&call, &err));
}
