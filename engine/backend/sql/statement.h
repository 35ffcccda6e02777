/* A statement as its database takes it: with numbered places, and the values for them apart. No
 * value ever enters the text. */
#ifndef WF_BACKEND_SQL_STATEMENT_H
#define WF_BACKEND_SQL_STATEMENT_H

#include "backend/sql/call.h"

struct wf_bound_statement {
    const struct wf_statement *source;
    const char *text;
    struct wf_bound_value {
        const struct wf_placeholder *place; /* the first that takes it */
        const struct wf_value *value;       /* null for an absent one */
    } * values;
    size_t count;
    size_t *ends; /* in `text`, of what stands for each placeholder */
};

struct wf_bound_statement wf_statement_bind(const struct wf_sql_call *call,
                                            const struct wf_statement *statement,
                                            enum wf_dialect dialect);

/* Words for a message about the byte `offset` of the text, in terms of the query as written; or,
 * for SIZE_MAX, about the statement as a whole. They start with a comma, or are empty. */
const char *wf_statement_place(const struct wf_sql_call *call,
                               const struct wf_bound_statement *bound, size_t offset);

#endif
