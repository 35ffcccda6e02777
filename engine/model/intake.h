/* One streamed reply as it comes in. For model/ alone.
 *
 * It gives the body that the server would have sent at once, and only after the stream's last
 * event: nothing is ever read from a part of a reply, but the text for its preview. */
#ifndef WF_MODEL_INTAKE_H
#define WF_MODEL_INTAKE_H

#include "io/frames.h"
#include "model/preview.h"

struct wf_intake {
    const struct wf_protocol *protocol;
    struct wf_preview *preview; /* or NULL */
    struct wf_frames frames;
    struct wf_fold fold;
    struct wf_buf lead; /* all that came before the first event: it may be no stream at all */
    size_t bytes, events;
    const struct wf_value *failure; /* the server's own word of one, as {error} */
    const char *fault;              /* why the rest could not be read */
    bool is_too_large;
    bool is_garbled;     /* the fault lies in how this server streams */
    bool ends_in_a_half; /* of a character, in the last event */
};

void wf_intake_begin(struct wf_intake *intake, struct wf_arena *arena,
                     const struct wf_protocol *protocol, struct wf_preview *preview,
                     size_t max_bytes);
/* As `on_events` of an HTTP request: false once it wants no more. */
bool wf_intake_take(void *intake, struct wf_str bytes);
/* Once the server has ended its answer, whose `*body` may hold what was not taken. Gives the JSON
 * of the reply or of its failure. Else `fault` is set, or `*body` is what came in place of both. */
const struct wf_value *wf_intake_finish(struct wf_intake *intake, struct wf_str *body);
void wf_intake_free(struct wf_intake *intake);

#endif
