/* How much a schema leaves open to a model, as a level and in words.
 *
 * These read a schema's source, in which a computed part is still the text of its expression, and
 * count only what is sure to hold. Phrases live in `arena`; schemas that are returned are borrowed.
 */
#ifndef WF_EXPLAIN_FREEDOM_H
#define WF_EXPLAIN_FREEDOM_H

#include "base/value.h"

/* From the least. The names are public. */
enum wf_freedom {
    WF_FREE_CHOICE,  /* among listed values */
    WF_FREE_GUARDED, /* a number in a range; text of a pattern, folder or host */
    WF_FREE_NUMBER,  /* any number */
    WF_FREE_TEXT,    /* any text, or any value */
    WF_FREEDOM_COUNT
};
extern const char *const wf_freedom_names[WF_FREEDOM_COUNT];

/* Each accepts NULL for a schema that admits anything. */
enum wf_freedom wf_freedom_of(struct wf_arena *arena, const struct wf_value *schema);
/* Whether its type is just `type`, or that and null. */
bool wf_is_schema_of(const struct wf_value *schema, const char *type);
/* The schema of a field that `properties` does not name: `false` when there can be none. */
const struct wf_value *wf_other_fields(const struct wf_value *schema);
/* The schema of every item of a list. */
const struct wf_value *wf_every_item(const struct wf_value *schema);

/* "one of db, web", "text matching ^a+$", "any text" */
const char *wf_allowed_phrase(struct wf_arena *arena, const struct wf_value *schema);

#endif
