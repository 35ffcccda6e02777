#include "fuzz.h"
#include "mcp/wire.h"

enum { LIMIT = 200 };

/* The frames, with null for each that is too long. */
static const struct wf_value *cut(struct wf_arena *arena, struct wf_str input, bool of_events,
                                  size_t piece) {
    struct wf_frames frames = {.of_events = of_events, .max_bytes = LIMIT};
    struct wf_list_builder found = {.arena = arena};
    for (size_t at = 0; at < input.len; at += piece) {
        struct wf_str bytes = {input.ptr + at, input.len - at < piece ? input.len - at : piece};
        struct wf_str frame = {"", 0};
        for (enum wf_frame kind; (kind = wf_frames_next(&frames, &bytes, &frame));) {
            assert(kind == WF_FRAME_TOO_LONG || (frame.len && frame.len <= LIMIT));
            wf_list_add(&found, kind == WF_FRAME_WHOLE ? wf_string_n(arena, frame) : wf_null());
        }
        assert(bytes.len == 0);
    }
    wf_frames_free(&frames);
    return wf_list_done(&found);
}

void fuzz(struct wf_arena *arena, struct wf_str input) {
    for (int of_events = 0; of_events < 2; of_events++) {
        const struct wf_value *frames = cut(arena, input, of_events, input.len);
        /* Where the bytes were split makes no difference. */
        assert(wf_value_equal(frames, cut(arena, input, of_events, 1)));
        assert(wf_value_equal(frames, cut(arena, input, of_events, 7)));
        for (size_t i = 0; i < frames->count; i++) {
            struct wf_error err;
            const struct wf_rpc rpc =
                wf_rpc_read(wf_json_parse(arena, wf_value_text(arena, frames->items[i]), &err));
            if (rpc.kind == WF_RPC_REQUEST)
                assert(wf_value_equal(wf_rpc_read(wf_rpc_decline(arena, &rpc)).id, rpc.id));
        }
    }
}
