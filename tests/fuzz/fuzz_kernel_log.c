#include "fuzz.h"

#include "log/analysis.h"

void fuzz(struct wf_arena *arena, struct wf_str input) {
    struct wf_error err;
    struct wf_kernel_call call = {
        .arena = arena,
        .args = WF_OBJECT_OF(arena, {"path", wf_string(arena, as_file(arena, input))},
                             {"bucket", wf_string(arena, "auto")}, {"top", wf_int(arena, 10)}),
        .artifacts = "."};
    assert_round_trip(arena, wf_kernel_log_analyze(&call, &err));
}
