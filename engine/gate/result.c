#include "gate/result.h"

#include "base/error.h"
#include "base/json.h"

enum { SUMMARY_BYTES = 600 };

const char *const wf_decider_names[WF_DECIDER_COUNT] = {"author", "model", "fallback", "person"};

const char *wf_result_summary(struct wf_arena *arena, const struct wf_result *result) {
    if (result->summary || !result->output)
        return result->summary;
    if (!wf_is(result->output, WF_STRING))
        return wf_json_brief(arena, result->output, SUMMARY_BYTES);
    struct wf_str head = result->output->string;
    head.len = head.len > SUMMARY_BYTES ? SUMMARY_BYTES + 1 : head.len;
    return wf_text_clip(arena, wf_text_whole(arena, head), SUMMARY_BYTES);
}

void wf_result_keep(struct wf_arena *arena, struct wf_arena *scratch, struct wf_result *result) {
    const struct wf_value **const values[] = {&result->output,   &result->error,   &result->errors,
                                              &result->rounds,   &result->lacking, &result->edited,
                                              &result->kept_args};
    result->summary = wf_strdup(arena, result->summary);
    result->items = result->args = NULL;
    wf_values_keep(arena, scratch, values, WF_COUNT(values));
}

struct wf_result wf_result_copy(struct wf_arena *arena, const struct wf_result *result) {
    struct wf_result copy = *result;
    copy.output = wf_value_copy(arena, result->output);
    copy.summary = wf_strdup(arena, result->summary);
    copy.error = wf_value_copy(arena, result->error);
    copy.errors = wf_value_copy(arena, result->errors);
    copy.rounds = wf_value_copy(arena, result->rounds);
    copy.lacking = wf_value_copy(arena, result->lacking);
    copy.edited = wf_value_copy(arena, result->edited);
    copy.kept_args = wf_value_copy(arena, result->kept_args);
    copy.failed_check = copy.items = copy.args = NULL;
    return copy;
}

bool wf_is_unapproved(const struct wf_value *error) {
    return wf_is_rejection(error) ||
           (wf_error_is(error, WF_ERR_TIMEOUT) && wf_get(error, "request"));
}

bool wf_is_rejection(const struct wf_value *error) {
    const char *hint = wf_get_text(error, "hint");
    return wf_error_is(error, WF_ERR_REJECTED) && hint && hint[0];
}
