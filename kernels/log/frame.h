/* What a container's runtime writes before each line of a program: its name, a time, or both. The
 * line inside is read as if it stood alone. */
#ifndef WF_LOG_FRAME_H
#define WF_LOG_FRAME_H

#include "base/text.h"

struct wf_log_frame {
    struct wf_str inside; /* the whole line when it has no frame */
    const char *time;     /* or NULL */
    bool named;
};

/* "web-1  | " as in Compose, or "[pod/web/app] " as in kubectl; then the time of --timestamps. */
struct wf_log_frame wf_log_frame_of(struct wf_str line);

#endif
