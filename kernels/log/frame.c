#include "log/frame.h"

#include "log/ascii.h"
#include "log/level.h"

static const char *past_name(struct wf_str line) {
    const char *at = line.ptr, *end = end_of(line);
    if (has_prefix(line, "[pod/")) {
        at = find_byte(at, end, ']');
        return at ? at + 1 : NULL;
    }
    if (!is_letter(*at))
        return NULL;
    while (is_letter(*at) || is_digit(*at) || (*at && strchr("-_.@/", *at)))
        at++;
    const struct wf_str name = between(line.ptr, at);
    at = past_blanks(at);
    const bool barred = *at == '|' && at > end_of(name) && (at[1] == ' ' || at + 1 == end);
    return barred && name.len > 1 && !wf_log_level_find(name) ? at + 1 : NULL;
}

/* Runtimes write UTC, and more decimals than programs do. */
static const char *past_time(const char *at, const char *end) {
    static const char shape[] = "0000-00-00T00:00:00.0000000";
    for (const char *wanted = shape; *wanted; wanted++, at++)
        if (*wanted == '0' ? !is_digit(*at) : *at != *wanted)
            return NULL;
    at = past_digits(at);
    return *at == 'Z' && (at[1] == ' ' || at + 1 == end) ? at + 1 : NULL;
}

struct wf_log_frame wf_log_frame_of(struct wf_str line) {
    const char *end = end_of(line), *name_end = past_name(line);
    const char *at = name_end ? name_end + (*name_end == ' ') : line.ptr;
    const char *time_end = past_time(at, end);
    const char *inside = time_end ? time_end + (*time_end == ' ') : at;
    return (struct wf_log_frame){between(inside, end), time_end ? at : NULL, name_end != NULL};
}
