#include "gate/copied_mask.h"

#include "base/file.h"
#include "gate/places.h"
#include "gate/secrets.h"

#include <sys/stat.h>

/* No model writes a larger file anew. */
enum { LARGEST_SEARCHED_BYTES = 1 << 20 };

static bool holds_mask(const struct wf_value *value) {
    for (size_t i = 0; i < wf_count(value); i++)
        if (holds_mask(wf_child(value, i)))
            return true;
    return wf_is(value, WF_STRING) && strstr(value->string.ptr, WF_MASK);
}

static bool holds_secret(const struct wf_run *run, const char *path) {
    struct stat status;
    /* Closing a descriptor of the database would drop this process's locks on it. */
    if (wf_starts_with(wf_path_name(path), "state.db") || stat(path, &status) != 0 ||
        !S_ISREG(status.st_mode) || status.st_size > LARGEST_SEARCHED_BYTES)
        return false;
    struct wf_arena scratch = {0};
    const struct wf_masker masker = {&scratch, wf_run_secrets(run), WF_HIDE_IN_RESULTS};
    struct wf_str text;
    const bool holds =
        wf_file_read(&scratch, path, LARGEST_SEARCHED_BYTES, &text, &(struct wf_error){0}) &&
        wf_hide_in_text(&masker, text).ptr != text.ptr;
    wf_arena_release(&scratch);
    return holds;
}

/* The first file with a secret in it that the call may replace, or NULL. */
static const char *secret_at_stake(const struct wf_bound_call *bound) {
    for (size_t i = 0; i < bound->place_count && !wf_get_bool(bound->args, "append", false); i++) {
        const struct wf_named_place *named = &bound->places[i];
        if (named->resolved && wf_places_may_change(bound->tool, named) &&
            holds_secret(bound->caller->run, named->resolved))
            return named->place.text.ptr;
    }
    return NULL;
}

bool wf_has_no_copied_mask(const struct wf_bound_call *bound, struct wf_error *err) {
    const struct wf_caller *caller = bound->caller;
    const struct wf_value *untrusted = bound->call->untrusted;
    for (size_t i = 0; wf_run_secrets(caller->run) && i < wf_count(untrusted); i++) {
        const char *name = wf_text(wf_at(untrusted, i));
        const struct wf_value *value = wf_get(bound->args, name);
        if (caller->earlier.model_chooses &&
            WF_IS_ONE_OF(wf_text(value), WF_MASK, "Bearer " WF_MASK)) {
            wf_error_set(err, WF_ERR_GUARD,
                         "%s was not called: %s is a mask, and not the secret behind it",
                         bound->tool->name, name);
            wf_error_hint(err, "pass a reference to the result that holds it, with `$from`");
            return false;
        }
        const char *path = bound->effect && holds_mask(value) ? secret_at_stake(bound) : NULL;
        if (path) {
            wf_error_set(err, WF_ERR_GUARD,
                         "%s was not called: %s holds the mask " WF_MASK
                         ", which would take the place of a secret in '%s'",
                         bound->tool->name, name, path);
            wf_error_hint(err, "change only the other parts of that file, as with file.edit");
            return false;
        }
    }
    return true;
}
