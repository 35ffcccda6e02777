/* A step's way to journal what is no call and is not deterministic, so that a replay decides as
 * the first execution did: look the note up, and put it if it is not there. */
#ifndef WF_GATE_NOTE_H
#define WF_GATE_NOTE_H

#include "gate/caller.h"

struct wf_note {
    struct wf_call_key key;
    const struct wf_value *value; /* NULL until it is put */
};

/* With `about`, the note holds only for that value, and for the caller's redo and try. It must not
 * hold wfrun's own wording. Returns WF_DONE or WF_STOPPED, as does the next. */
enum wf_outcome wf_note_find(const struct wf_caller *caller, enum wf_key_part kind,
                             const struct wf_value *about, struct wf_note *note);
/* A replay only sets `note->value`. */
enum wf_outcome wf_note_put(const struct wf_caller *caller, struct wf_note *note,
                            const struct wf_value *value);

#endif
