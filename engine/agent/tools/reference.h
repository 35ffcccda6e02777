/* {"$from": "ID.output.FIELD"}: how a model passes on a result without copying it. */
#ifndef WF_AGENT_TOOLS_REFERENCE_H
#define WF_AGENT_TOOLS_REFERENCE_H

#include "base/error.h"
#include "base/value.h"

/* The finished calls that a reference may name. */
struct wf_outputs {
    const struct wf_value *(*find)(const void *context, const char *id); /* NULL for none */
    const void *context;
};

/* The text of a reference; NULL for any other value. */
const char *wf_reference_text(const struct wf_value *value);
/* Reads "ID.output.FIELD[0].FIELD" into a list: the id, then keys and indexes. `.output` may be
 * left out, and an odd key is written ["like this"]. NULL, with a WF_ERR_GUARD, if it is malformed.
 */
const struct wf_value *wf_reference_parse(struct wf_arena *arena, const char *text,
                                          struct wf_error *err);
/* `value` with each reference in it replaced. What is put in is not searched again. NULL, with a
 * WF_ERR_GUARD in words for the model, when one names nothing. */
const struct wf_value *wf_resolve_references(struct wf_arena *arena, const struct wf_value *value,
                                             struct wf_outputs outputs, struct wf_error *err);
/* The source of the schema of a reference. */
const struct wf_value *wf_reference_schema(struct wf_arena *arena);
/* The same, where its id matches the regex `ids` and its path is a plain one. */
const struct wf_value *wf_reference_schema_of(struct wf_arena *arena, const char *ids);

/* Its fields and the lengths of its lists, without their data: "{total, rows: [12 x {a, b}]}". */
const char *wf_outline(struct wf_arena *arena, const struct wf_value *value);

#endif
