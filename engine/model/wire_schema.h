/* A schema on its way to a model: as it is shown, in plain form, and as a server can enforce it.
 *
 * Each stage may admit more than the last, since the engine checks answers against the source.
 * Results live in `arena`, and may share parts with the schema that was given. */
#ifndef WF_MODEL_WIRE_SCHEMA_H
#define WF_MODEL_WIRE_SCHEMA_H

#include "base/value.h"

/* The source without wfrun's own keywords. */
const struct wf_value *wf_shown_schema(struct wf_arena *arena, const struct wf_value *source);

/* Plain form has no `$ref`, `allOf`, `oneOf`, `const` or list of types. Each of its schemas has
 * `anyOf`, or `enum`, or one `type`, or admits anything. NULL when no value can match. */
const struct wf_value *wf_plain_schema(struct wf_arena *arena, const struct wf_value *shown);
/* Whether values of this JSON Schema type can match. */
bool wf_plain_admits(const struct wf_value *plain, const char *type);
/* `value` without each null that stands for an optional property left out. */
const struct wf_value *wf_drop_placeholders(struct wf_arena *arena, const struct wf_value *plain,
                                            const struct wf_value *value);

struct wf_decoder {
    struct wf_arena *arena;
    const struct wf_value *messages; /* that the model was shown */
    bool takes_references;           /* a string that is exactly one is always decoded */
};
/* `value` with each string that holds JSON or a written date decoded, where only that can fit. */
const struct wf_value *wf_decode_strings(const struct wf_decoder *decoder,
                                         const struct wf_value *plain,
                                         const struct wf_value *value);
/* `text` as that string `format` (or NULL) wants it, if it is beyond doubt a date; else itself. */
const struct wf_value *wf_read_written_date(struct wf_arena *arena, const char *format,
                                            const struct wf_value *text,
                                            const struct wf_value *messages);

struct wf_dialect {
    bool all_required;   /* strict mode has no optional properties, only nullable ones */
    bool strict_only;    /* a schema that is not strict is refused */
    bool has_bounds;     /* on numbers and on the length of lists */
    bool only_describes; /* the server drops each keyword that is not structure */
    bool has_lengths;    /* of strings */
    size_t max_repeats;  /* grammars spell each repetition out, and large ones fail to load */
};

struct wf_wire_schema {
    const struct wf_value *schema;
    bool is_strict; /* every value has a type, and every object lists its properties */
};

/* Keywords that the dialect lacks move into descriptions. */
struct wf_wire_schema wf_wire_schema(struct wf_arena *arena, const struct wf_value *plain,
                                     struct wf_dialect dialect);

/* A pattern that matches the same strings and that llama.cpp turns into a sound grammar, or NULL
 * when there is none. */
const char *wf_wire_pattern(struct wf_arena *arena, struct wf_str pattern, size_t max_repeats);

#endif
