#include "io/frames.h"

static void drop(struct wf_str *bytes, size_t count) {
    *bytes = (struct wf_str){bytes->ptr + count, bytes->len - count};
}

/* In a stream of events a lone CR ends a line too. */
static enum wf_frame next_line(struct wf_frames *frames, struct wf_str *bytes) {
    while (bytes->len) {
        if (frames->after_cr && bytes->ptr[0] == '\n')
            drop(bytes, 1);
        size_t length = 0;
        while (length < bytes->len && bytes->ptr[length] != '\n' &&
               !(frames->of_events && bytes->ptr[length] == '\r'))
            length++;
        const bool ends = length < bytes->len, was_skipping = frames->is_skipping;
        const bool fits = frames->line.length + frames->data.length + length <= frames->max_bytes;
        if (fits && !was_skipping)
            wf_buf_add(&frames->line, bytes->ptr, length);
        frames->after_cr = ends && bytes->ptr[length] == '\r';
        frames->is_skipping = !ends && (was_skipping || !fits);
        drop(bytes, length + ends);
        if (!was_skipping && (ends || !fits))
            return fits ? WF_FRAME_WHOLE : WF_FRAME_TOO_LONG;
    }
    return WF_FRAME_NONE;
}

static bool take_field(struct wf_str *line, const char *name) {
    if (!wf_starts_with(line->ptr, name))
        return false;
    drop(line, strlen(name));
    return true;
}

/* True when the line ends an event that carries a message. */
static bool add_event_line(struct wf_frames *frames) {
    struct wf_str line = wf_buf_str(&frames->line);
    take_field(&line, "\xEF\xBB\xBF");
    if (!line.len) {
        if (frames->is_other_event && !frames->of_any_name)
            wf_buf_truncate(&frames->data, 0);
        frames->is_other_event = false;
        return true;
    }
    /* Older llama.cpp servers have a field of their own for that. */
    const bool is_failure = frames->of_any_name && take_field(&line, "error:");
    frames->is_error |= is_failure;
    if (is_failure || take_field(&line, "data:")) {
        wf_buf_add(&frames->data, line.ptr, line.len);
        wf_buf_putc(&frames->data, '\n');
    } else if (take_field(&line, "event:")) {
        line = wf_str_trim(line);
        frames->is_other_event = line.len && !wf_str_equal(line, wf_str_of("message"));
        frames->is_error = wf_str_equal(line, wf_str_of("error"));
    }
    wf_buf_truncate(&frames->line, 0);
    return false;
}

enum wf_frame wf_frames_next(struct wf_frames *frames, struct wf_str *bytes, struct wf_str *frame) {
    for (;;) {
        if (frames->was_given) {
            wf_buf_truncate(&frames->line, 0);
            wf_buf_truncate(&frames->data, 0);
            frames->is_error = false;
        }
        const enum wf_frame found = next_line(frames, bytes);
        frames->was_given = found == WF_FRAME_TOO_LONG;
        if (found != WF_FRAME_WHOLE)
            return found;
        if (frames->of_events && !add_event_line(frames))
            continue;
        frames->was_given = true;
        *frame = wf_str_trim(wf_buf_str(frames->of_events ? &frames->data : &frames->line));
        if (frame->len)
            return WF_FRAME_WHOLE;
    }
}

void wf_frames_free(struct wf_frames *frames) {
    wf_buf_free(&frames->line);
    wf_buf_free(&frames->data);
}
