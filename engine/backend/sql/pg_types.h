/* Values to and from PostgreSQL's text, as pg_session.c has the server write it. Nothing is
 * rounded: what no number or JSON value holds exactly stays text. */
#ifndef WF_BACKEND_SQL_PG_TYPES_H
#define WF_BACKEND_SQL_PG_TYPES_H

#include "base/error.h"
#include "base/value.h"

/* The fixed ids of the types that are more than text here. */
enum wf_pg_oid {
    WF_PG_UNKNOWN = 0,
    WF_PG_BOOL = 16,
    WF_PG_INT8 = 20,
    WF_PG_INT2 = 21,
    WF_PG_INT4 = 23,
    WF_PG_TEXT = 25,
    WF_PG_OID = 26,
    WF_PG_JSON = 114,
    WF_PG_FLOAT4 = 700,
    WF_PG_FLOAT8 = 701,
    WF_PG_TIMESTAMP = 1114,
    WF_PG_TIMESTAMPTZ = 1184,
    WF_PG_NUMERIC = 1700,
    WF_PG_JSONB = 3802,
};

/* A type with its domains taken off. */
struct wf_pg_type {
    unsigned oid;
    const struct wf_pg_type *element; /* of an array; else NULL */
    char delimiter;                   /* between those */
};

/* NULL for JSON that no value can hold. */
const struct wf_value *wf_pg_decode(struct wf_arena *arena, const struct wf_pg_type *type,
                                    const char *text, struct wf_error *err);
/* For a value that is not null. It holds a NUL if the value does. */
struct wf_str wf_pg_encode(struct wf_arena *arena, const struct wf_pg_type *type,
                           const struct wf_value *value);

#endif
