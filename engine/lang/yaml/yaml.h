/* YAML with the 1.2 core schema, as values that remember where they were written. The limits below
 * hold with aliases expanded, so a walk over the tree is safe. The tree lives in the arena and
 * borrows its source. Faults go to `diags`, in terms of what the author most likely did. */
#ifndef WF_LANG_YAML_YAML_H
#define WF_LANG_YAML_YAML_H

#include "lang/source/diag.h"

enum {
    WF_MAX_YAML_DEPTH = 64,
    WF_MAX_YAML_NODES = 2000000, /* keys and values, with aliases expanded */
    /* What all the aliases of a file may add to it. */
    WF_MAX_ALIAS_NODES = 1000000,
    WF_MAX_ALIAS_BYTES = 16 << 20,
};

enum wf_yaml_style { WF_YAML_PLAIN, WF_YAML_SINGLE_QUOTED, WF_YAML_DOUBLE_QUOTED, WF_YAML_BLOCK };

/* An alias is its anchor's node. Merge keys are resolved. */
struct wf_yaml {
    const struct wf_value *value; /* a key's is always a string */
    struct wf_span span;
    struct wf_str text; /* of a scalar, before it got its type; NUL-terminated */
    enum wf_yaml_style style;
    bool is_verbatim;  /* `text` stands in the file as it is, with no escape or folding */
    bool broken;       /* it was reported, and nothing more should be said of it */
    bool holds_broken; /* it, or some node inside it */
    size_t count;
    const struct wf_yaml **keys, **items; /* a list has no keys */
};

/* NULL after an error that ends the reading. After a lesser one, such as a repeated key, the tree
 * is still there to be checked. An empty file is null. */
const struct wf_yaml *wf_yaml_parse(struct wf_arena *arena, const struct wf_source *source,
                                    struct wf_diags *diags);

/* These accept NULL. */
const struct wf_yaml *wf_yaml_get(const struct wf_yaml *mapping, const char *key);
const struct wf_yaml *wf_yaml_key(const struct wf_yaml *mapping, const char *key);
static inline bool wf_yaml_is(const struct wf_yaml *node, enum wf_type type) {
    return node && node->value->type == type;
}
static inline bool wf_yaml_is_quoted(const struct wf_yaml *node) {
    return node->style == WF_YAML_SINGLE_QUOTED || node->style == WF_YAML_DOUBLE_QUOTED;
}
static inline size_t wf_yaml_count(const struct wf_yaml *node) { return node ? node->count : 0; }
static inline const struct wf_value *wf_yaml_value(const struct wf_yaml *node) {
    return node ? node->value : NULL;
}

/* Finds the source of a scalar's text, through quotes, escapes, indentation and folded lines.
 * Starts as {.scalar = node}. Each call goes on from the last, so ask in ascending order. */
struct wf_yaml_cursor {
    const struct wf_yaml *scalar;
    uint32_t text_at, source_at;
};
struct wf_span wf_yaml_locate(struct wf_yaml_cursor *cursor, size_t offset, size_t length);

/* For the parser. */
const struct wf_value *wf_yaml_type_scalar(struct wf_arena *arena, const struct wf_yaml *plain,
                                           struct wf_diags *diags); /* NULL on an error */
void wf_yaml_explain(struct wf_diags *diags, const char *problem, struct wf_span at,
                     const char *context, struct wf_span context_at);

#endif
