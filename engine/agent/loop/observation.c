#include "agent/loop/state.h"
#include "agent/tools/reference.h"
#include "base/json.h"
#include "gate/rules.h"

enum { LARGEST_WHOLE_OUTPUT = 1200, LONGEST_ERROR = 400, LONGEST_HINT = 300 };

const char *wf_observe_success(struct wf_arena *arena, const char *id,
                               const struct wf_toolspec *tool, const struct wf_result *made,
                               size_t max_bytes, bool *has_unshown) {
    const struct wf_value *output = wf_or_null(made->output);
    if (wf_is_result_reader(tool)) /* whose slice was cut to size already */
        return wf_format(arena, "[%s] %s", id, wf_result_summary(arena, made));
    /* A user's `summary` is all that they want a model to be shown unasked. */
    const bool may_show = !tool->summary || !tool->folder;
    const size_t room = max_bytes < LARGEST_WHOLE_OUTPUT ? max_bytes : LARGEST_WHOLE_OUTPUT;
    if (may_show && wf_value_fits(output, room)) {
        const char *whole = wf_text_whole(arena, wf_value_text(arena, output));
        return wf_format(arena, "[%s] %s", id, whole[0] ? whole : "It succeeded, with no output.");
    }
    *has_unshown = true;
    const char *outline = wf_text_clip(arena, wf_outline(arena, output), max_bytes / 2);
    return wf_format(arena, "[%s] %s\nNot shown: %s.output is %s", id,
                     wf_text_clip(arena, wf_result_summary(arena, made), max_bytes), id, outline);
}

/* The summary of a built-in tool is written to answer from, but for the text or rows that it read.
 */
const char *wf_observe_tersely(struct wf_arena *arena, const char *id,
                               const struct wf_toolspec *tool, const struct wf_result *made,
                               size_t max_bytes, bool *has_unshown) {
    const struct wf_value *content = wf_get(made->output, "content");
    if (!content && wf_get(made->output, "truncated"))
        content = wf_get(made->output, "rows");
    const bool is_told = !tool->folder && tool->summary && !wf_is_result_reader(tool) &&
                         !wf_get_bool(made->output, "truncated", false);
    if (is_told && !content)
        return wf_text_clip(arena, wf_result_summary(arena, made), max_bytes);
    if (is_told && wf_value_fits(content, max_bytes) && wf_value_text(arena, content).len)
        return wf_text_whole(arena, wf_value_text(arena, content));
    bool is_cut = false;
    const char *told = wf_observe_success(arena, id, tool, made, max_bytes, &is_cut);
    *has_unshown |= is_cut;
    return is_cut ? told : strchr(told, ' ') + 1; /* only a reference needs the id */
}

/* A long error most often has its point at the end. */
static const char *shorten(struct wf_arena *arena, const char *message) {
    const struct wf_str whole = wf_str_of(message ? message : "");
    if (whole.len <= LONGEST_ERROR)
        return whole.ptr;
    return wf_format(arena, "%.*s ... %s", (int)wf_utf8_cut(whole, LONGEST_ERROR / 2), whole.ptr,
                     whole.ptr + wf_utf8_cut(whole, whole.len - LONGEST_ERROR / 2));
}

const char *wf_observe_failure(struct wf_arena *arena, const char *id,
                               const struct wf_value *error) {
    const char *hint = wf_get_text(error, "hint"), *message = wf_get_text(error, "message");
    const char *options = "You can fix the arguments, use another tool, or give up and say why.";
    if (wf_get_bool(error, "unsafe_to_repeat", false)) {
        hint = NULL;
        options = "It may have had its effect, so this tool cannot be called again. Use another "
                  "tool, or finish and say what is uncertain.";
    } else if (wf_is_rule_refusal(error)) {
        /* A small model repeats to its user what it read last, so that is the author's message. */
        return wf_format(arena, "[%s] Error: nothing was done, as %s", id, message);
    } else if (wf_is_refusal(error)) {
        hint = NULL; /* it speaks to a person, of flags */
        options = "Do not ask for it again. Do something else, or give up and say why.";
    }
    const bool hinted = hint && hint[0];
    return wf_format(arena, "[%s] Error: %s\n%s%s%s%s", id, shorten(arena, message),
                     hinted ? "Hint: " : "", hinted ? wf_text_clip(arena, hint, LONGEST_HINT) : "",
                     hinted ? "\n" : "", options);
}

const char *wf_tell_failure(struct wf_arena *arena, const struct wf_value *error,
                            const char *hint) {
    return wf_format(arena, "Error: %s%s%s", shorten(arena, wf_get_text(error, "message")),
                     hint ? "\nHint: " : "", hint ? wf_text_clip(arena, hint, LONGEST_HINT) : "");
}

bool wf_is_refusal(const struct wf_value *error) {
    return wf_error_is(error, WF_ERR_REJECTED) || wf_error_is(error, WF_ERR_DENIED) ||
           wf_is_unapproved(error);
}
