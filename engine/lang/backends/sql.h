/* `sql`: a tool that is one transaction on PostgreSQL or SQLite.
 * A spec lives in the program, and never changes once compiled. */
#ifndef WF_LANG_BACKENDS_SQL_H
#define WF_LANG_BACKENDS_SQL_H

#include "lang/program/toolspec.h"

struct wf_sql_spec {
    const struct wf_template *url; /* reads only `env` and `secrets` */
    const char *query;             /* literal; see sql_query.h */
    bool gives_rows;               /* its `returns` is of a list, so the output is just the rows */
};

#endif
