/* Cuts bytes into frames: lines, or the data of server-sent events. Blank ones are skipped, and
 * none grows past its limit. */
#ifndef WF_IO_FRAMES_H
#define WF_IO_FRAMES_H

#include "base/buf.h"

/* Zero all but the first three fields to start. */
struct wf_frames {
    bool of_events;
    size_t max_bytes;
    bool of_any_name; /* else only the events that are called `message` count */
    bool is_error;    /* the event that was just given is called that */
    struct wf_buf line, data;
    bool after_cr, is_skipping, was_given, is_other_event;
};
enum wf_frame { WF_FRAME_NONE, WF_FRAME_WHOLE, WF_FRAME_TOO_LONG };

/* Takes from the front of `bytes` until it has a frame, which lasts until the next call, or until
 * they are used up. Of a line that is too long, the rest is dropped. */
enum wf_frame wf_frames_next(struct wf_frames *frames, struct wf_str *bytes, struct wf_str *frame);
void wf_frames_free(struct wf_frames *frames);

#endif
