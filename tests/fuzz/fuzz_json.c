#include "fuzz.h"

void fuzz(struct wf_arena *arena, struct wf_str input) {
    struct wf_error err;
    assert_round_trip(arena, wf_json_parse(arena, input, &err));
}
