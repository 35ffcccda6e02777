/* What a column, a call or a bracket in a statement surely gives, as far as tokens tell. Names have
 * no scopes here: one that stands for two kinds of thing anywhere is of no known kind. */
#ifndef WF_TABLE_SQL_OPERAND_H
#define WF_TABLE_SQL_OPERAND_H

#include "base/map.h"
#include "table/sql/plan.h"

enum wf_operand_kind {
    WF_OPERAND_UNKNOWN = 1,
    WF_OPERAND_TEXT,
    WF_OPERAND_FRACTION,
    WF_OPERAND_DATE,   /* spelt in either of these ways, or another */
    WF_OPERAND_DAY,    /* 2024-01-31 */
    WF_OPERAND_MOMENT, /* 2024-01-31 09:30:00 */
};

struct wf_operand {
    enum wf_operand_kind kind;
    struct wf_span span;
};

/* The kinds of the statement's columns and aliases, in its arena. The inputs have their types. */
struct wf_map wf_operand_names(const struct wf_sql_statement *statement);
/* The operand that starts at this token. */
struct wf_operand wf_operand_at(const struct wf_map *names, const struct wf_token *token);

#endif
