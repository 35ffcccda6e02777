#include "text/handover.h"

enum { HANDED_BYTES = 1000 };

struct wf_handover wf_handover_of(const struct wf_kernel_call *call) {
    const struct wf_value *labels = wf_get(call->args, "labels");
    return (struct wf_handover){.texts.arena = call->arena,
                                .most = (size_t)wf_get_int(call->args, "hand_over", 0),
                                .labels = wf_is(labels, WF_LIST) ? labels : NULL};
}

int64_t wf_handover_take(struct wf_handover *handover, struct wf_str text, int64_t score) {
    static const char *const labels[] = {"very negative", "negative", "neutral", "positive",
                                         "very positive"};
    const size_t place = handover->seen++;
    if (place < handover->most) {
        text = wf_str_trim(text);
        text.len = wf_utf8_cut(text, HANDED_BYTES);
        wf_list_add(&handover->texts, wf_string_n(handover->texts.arena, text));
    }
    if (!handover->labels)
        return score;
    const int label =
        wf_name_index(wf_text(wf_at(handover->labels, place)), labels, WF_COUNT(labels));
    handover->unlabelled += label < 0;
    return label < 0 ? WF_NO_LABEL : (int64_t)(label - 2) * 100;
}
