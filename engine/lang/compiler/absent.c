#include "lang/compiler/absent.h"

#include "lang/compiler/compiler.h"

/* Reads `.name` or `['name']`. NULL for anything else. */
static const char *take_field(struct wf_arena *arena, const char **text) {
    const char *at = *text;
    if (at[0] == '.') {
        const size_t length = wf_word_length(at + 1, "-");
        *text += 1 + length;
        return length ? wf_strndup(arena, at + 1, length) : NULL;
    }
    if (at[0] != '[' || (at[1] != '\'' && at[1] != '"'))
        return NULL;
    const size_t length = strcspn(at + 2, "'\"\\");
    if (at[2 + length] != at[1] || at[3 + length] != ']')
        return NULL;
    *text += 4 + length;
    return wf_strndup(arena, at + 2, length);
}

bool wf_template_is_absent(struct wf_arena *arena, const struct wf_template *template,
                           const struct wf_env *env, struct wf_absence *absence) {
    if (!template->expr || template->ref_count != 1 || template->refs[0]->definition)
        return false;
    const struct wf_ref *ref = template->refs[0];
    const struct wf_str text = wf_parsed_of(template)->text;
    const size_t end = ref->offset + ref->length;
    if (end > text.len || wf_str_trim((struct wf_str){text.ptr, ref->offset}).len)
        return false;
    const char *rest = wf_trimmed(arena, (struct wf_str){text.ptr + end, text.len - end});
    const struct wf_value *value = env->read(env->context, arena, ref);
    struct wf_absence found = {0};
    while (*rest) {
        const char *field = take_field(arena, &rest);
        if (!field || !(wf_is_nothing(value) || wf_is(value, WF_OBJECT)))
            return false;
        if (wf_is(value, WF_OBJECT))
            found = (struct wf_absence){value, field};
        else if (value)
            found = (struct wf_absence){0};
        value = wf_get(value, field);
    }
    if (absence)
        *absence = found;
    return !value;
}
