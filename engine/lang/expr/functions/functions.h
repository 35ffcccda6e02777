/* The functions and operators of the expression language. A function is a row in functions.c and a
 * body. A body builds its result in the call's arena, may borrow from its arguments, and asks
 * before it builds anything whose size they decide. */
#ifndef WF_LANG_EXPR_FUNCTIONS_FUNCTIONS_H
#define WF_LANG_EXPR_FUNCTIONS_FUNCTIONS_H

#include "base/memory.h"
#include "lang/expr/tree.h"

#include <limits.h>

/* A call whose arguments have the types that the function's row asks for. */
struct wf_call {
    struct wf_arena *arena;
    struct wf_error *err;
    struct wf_evaluator *evaluator;
    const struct wf_expr_node *node;
    const struct wf_value *const *args;
    size_t count;
    bool lenient; /* it stands to the left of a `??` */
};
typedef const struct wf_value *wf_function_body(const struct wf_call *call);

/* What is wrong with the argument at `index`, if it is `text`; else a fault with no message. */
typedef struct wf_fault wf_literal_check(struct wf_arena *arena, size_t index, struct wf_str text);

/* How the checker finds a result's shape. */
enum wf_result_rule {
    WF_GIVES_TYPES,       /* just the row's `result` */
    WF_GIVES_LIST,        /* a list of the row's `result` */
    WF_GIVES_SOME,        /* a part of the first argument, in any order */
    WF_GIVES_SOME_BY_KEY, /* the same, and the second argument names a field of its items */
    WF_GIVES_PRESENT,     /* the first argument without its nulls */
    WF_GIVES_ITEM,
    WF_GIVES_EXTREME,
    WF_GIVES_FIELDS,
    WF_GIVES_FLAT,
    WF_GIVES_BRANCH,
    WF_GIVES_MERGED,
    WF_GIVES_MEMBERSHIP,
    WF_GIVES_TABLE,
    WF_GIVES_MAPPED,
    WF_GIVES_GROUPS,
    WF_GIVES_ZIPPED,
    WF_GIVES_ENTRIES,
    WF_GIVES_VALUES,
    WF_GIVES_CALLS,
};

enum { WF_ANY_COUNT = INT_MAX, WF_TYPED_PARAMS = 4 };
enum {
    WF_T_FUNCTION = WF_T_ANY + 1, /* no value has this type; only a second argument can */
    WF_GROUP_KEY = WF_T_STRING | WF_T_NUMBER | WF_T_BOOL,
};

/* How much of its arguments a function reads, for the limit on work. */
enum wf_reading { WF_READS_ITEMS, WF_READS_LITTLE, WF_READS_ALL };

struct wf_function {
    struct wf_function_doc doc;
    wf_function_body *body; /* NULL for `if`, which evaluates only one branch */
    int least, most;
    unsigned params[WF_TYPED_PARAMS]; /* with WF_ANY_COUNT, the first serves for all */
    unsigned items;                   /* of a list that is the first argument; 0 for any */
    unsigned result;
    enum wf_result_rule rule;
    bool takes_pattern;   /* its second argument is a regex */
    bool takes_condition; /* its second argument is a function that gives a boolean */
    bool reads_history;   /* its arguments past the `least` are names of tools */
    enum wf_reading reading;
    unsigned work; /* of a slow one: what a call costs beside that, in operators */
    wf_literal_check *check_literal; /* or NULL */
};

const struct wf_function *wf_function_find(const char *name);
/* Advice on a word that is no function; `nearest` may have been offered other names. */
const char *wf_function_hint(struct wf_arena *arena, struct wf_nearest nearest);
static inline unsigned wf_function_param(const struct wf_function *function, size_t index) {
    return function->params[function->most == WF_ANY_COUNT ? 0 : index];
}
struct wf_fault wf_fault_argument(struct wf_arena *arena, const struct wf_function *function,
                                  size_t index, unsigned found);
struct wf_fault wf_fault_item(struct wf_arena *arena, const struct wf_function *function,
                              const char *item, unsigned found);

/* Checks the types of the arguments, turning 2.0 into 2 where an integer is due, then calls. */
const struct wf_value *wf_function_apply(struct wf_call *call, const struct wf_value **args);

/* For the bodies. Those that fail put the call's text before the message, and return NULL. */
const struct wf_value *wf_call_fault(const struct wf_call *call, struct wf_fault fault);
WF_PRINTF(2, 3)
const struct wf_value *wf_call_fail(const struct wf_call *call, const char *format, ...);
/* wf_can_build, with the call's text before the message. */
bool wf_call_can_build(const struct wf_call *call, enum wf_type type, size_t size);
/* Whether the run has memory for `bytes` more. */
bool wf_call_has_room(const struct wf_call *call, size_t bytes);
/* Counts the work of reading all of `value`. */
bool wf_call_spend(const struct wf_call *call, const struct wf_value *value);
/* For each item of the first argument, the key that the second gives: a function, or a field. */
const struct wf_value *wf_call_keys(const struct wf_call *call);
/* Zeroed room for the items of a list, or NULL when the run has no memory for them. */
const struct wf_value **wf_call_items(const struct wf_call *call, size_t count);
/* Makes a string of `out`, unless it is past the limit, and frees it. */
const struct wf_value *wf_call_text(const struct wf_call *call, struct wf_buf *out);
/* The regex of the second argument. One that is computed goes in `scratch`, which the body releases
 * at once: no limit counts a regex's memory, and a loop may compute many. */
const struct wf_regex *wf_call_regex(const struct wf_call *call, struct wf_arena *scratch);

/* operators.c */
/* Whether a string of `size` bytes, or a list of `size` items, is within the limits of an
 * expression and of the run's memory. */
bool wf_can_build(enum wf_type type, size_t size, struct wf_error *err);
struct wf_fault wf_fault_overflow(void);
/* At run time, where `??` is a way out. */
struct wf_fault wf_fault_missing(struct wf_arena *arena, const char *owner, const char *name,
                                 const struct wf_value *object);
/* The types that `op` can give for operands of these types; 0 when it takes none of them. */
unsigned wf_op_types(enum wf_op op, unsigned left, unsigned right);
/* A comparison, or arithmetic on numbers, whose operands wf_op_types admits. */
const struct wf_value *wf_op_apply(struct wf_arena *arena, enum wf_op op,
                                   const struct wf_value *left, const struct wf_value *right,
                                   struct wf_fault *fault);
/* Joins strings, or lists. */
const struct wf_value *wf_op_concatenate(struct wf_arena *arena,
                                         const struct wf_value *const *parts, size_t count,
                                         struct wf_error *err);
/* wf_value_compare, but dates and times are in the order in which they happen. */
int wf_order(const struct wf_value *a, const struct wf_value *b);
const struct wf_value *wf_keys_of(struct wf_arena *arena, const struct wf_value *object);

/* text.c */
wf_function_body wf_fn_join, wf_fn_split, wf_fn_json, wf_fn_parse_json, wf_fn_string, wf_fn_lower,
    wf_fn_upper, wf_fn_trim, wf_fn_replace, wf_fn_starts_with, wf_fn_ends_with, wf_fn_matches,
    wf_fn_find_all, wf_fn_basename, wf_fn_type;
/* list.c */
wf_function_body wf_fn_len, wf_fn_keys, wf_fn_values, wf_fn_pluck, wf_fn_flatten, wf_fn_contains,
    wf_fn_slice, wf_fn_first, wf_fn_last, wf_fn_sort, wf_fn_reverse, wf_fn_unique, wf_fn_compact,
    wf_fn_where, wf_fn_range, wf_fn_merge, wf_fn_min, wf_fn_max;
/* each.c */
wf_function_body wf_fn_map, wf_fn_filter, wf_fn_count, wf_fn_any, wf_fn_all, wf_fn_find,
    wf_fn_find_last, wf_fn_group_by, wf_fn_zip, wf_fn_entries, wf_fn_from_entries;
/* encode.c */
wf_function_body wf_fn_base64, wf_fn_from_base64, wf_fn_sha256, wf_fn_url_encode;
/* date.c */
wf_function_body wf_fn_date_add, wf_fn_date_diff, wf_fn_date_trunc, wf_fn_format_date,
    wf_fn_parse_date;
wf_literal_check wf_check_date_add, wf_check_date_diff, wf_check_date_trunc, wf_check_format_date,
    wf_check_parse_date;
/* number.c */
wf_function_body wf_fn_round, wf_fn_floor, wf_fn_ceil, wf_fn_abs, wf_fn_sum, wf_fn_number,
    wf_fn_fixed;
/* table.c */
wf_function_body wf_fn_table, wf_fn_html_table;
/* html.c */
wf_function_body wf_fn_html_text, wf_fn_html_items, wf_fn_html_link, wf_fn_html_style;
void wf_put_html_text(struct wf_buf *out, struct wf_str text);
/* past.c */
wf_function_body wf_fn_calls, wf_fn_messages, wf_fn_said, wf_fn_shown;
/* cited.c */
wf_function_body wf_fn_numbers, wf_fn_uncited;

#endif
