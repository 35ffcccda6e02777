/* Texts that the lexicon cannot read, on their way to a model, and its labels on their way back.
 * Both go by the texts' order in the file, without the blank ones. */
#ifndef WF_TEXT_HANDOVER_H
#define WF_TEXT_HANDOVER_H

#include "kernel.h"

/* In place of a score. */
#define WF_NO_LABEL (INT64_MIN + 1)

struct wf_handover {
    struct wf_list_builder texts; /* the first `most` */
    size_t most, seen;
    const struct wf_value *labels; /* or NULL; an empty list labels nothing */
    int64_t unlabelled;
};

/* From the call's `hand_over` and `labels`. */
struct wf_handover wf_handover_of(const struct wf_kernel_call *call);
/* Takes the next text and the lexicon's score for it, and gives the score that counts. */
int64_t wf_handover_take(struct wf_handover *handover, struct wf_str text, int64_t score);

#endif
