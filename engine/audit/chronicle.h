/* What happened in one run or transcript, in order: the texts that people gave, and the calls. An
 * audit judges this, and does not know where it was read from. */
#ifndef WF_AUDIT_CHRONICLE_H
#define WF_AUDIT_CHRONICLE_H

#include "base/secrets.h"
#include "lang/program/workflow.h"

enum wf_chronicle_ending {
    WF_ENDED_UNANSWERED, /* so it may have happened */
    WF_ENDED_WELL,
    WF_ENDED_BADLY,
};

struct wf_chronicle_entry {
    const struct wf_value *said; /* a person's text; or NULL, and the rest describes a call */
    const struct wf_value *id;
    const char *tool;
    const char *step, *time;     /* or NULL */
    const struct wf_value *args; /* an object; or NULL, and `unreadable` says why */
    const char *unreadable;
    bool is_context; /* of another run of the conversation: it counts, and is not judged */
    enum wf_chronicle_ending ending;
    const struct wf_value *output; /* of one that ended well */
    const struct wf_value *text;   /* the string that `output` was read from; or NULL */
};

struct wf_chronicle {
    const struct wf_value *source;
    struct wf_chronicle_entry *entries;
    size_t count;
    const struct wf_value *inputs, *env, *run; /* as rules read them; each may be NULL */
    const struct wf_value *state;              /* the saved values that it read; or NULL */
    const struct wf_program *program;          /* of a run; else NULL */
    struct wf_secrets *secrets;                /* likewise */
};

/* `given`, an object or NULL, with the default of each parameter that it lacks. */
const struct wf_value *wf_with_defaults(struct wf_arena *arena, const struct wf_params *params,
                                        const struct wf_value *given);

#endif
