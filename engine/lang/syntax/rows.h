/* Shorthand for the files that hold tables of keys. Its names have no prefix, so only those files
 * and the compiler's private headers include it. Tables are static data. */
#ifndef WF_LANG_SYNTAX_ROWS_H
#define WF_LANG_SYNTAX_ROWS_H

#include "lang/syntax/syntax.h"

#define SYNTAX(noun, keys)                                                                         \
    { noun, keys, WF_COUNT(keys) }
#define KEYS(keys) SYNTAX(NULL, keys)
#define CHOICES(...)                                                                               \
    .choices = (const char *const[]) { __VA_ARGS__, NULL }
#define KEY(key, shape, text) .name = (key), .form = WF_FORM_##shape, .doc = (text)

/* Of a toolspec, and of a tool that something else lists. */
/* clang-format off */
#define ADVICE_KEYS                                                                                \
    {KEY("use_when", TEXT, "Tells a model when to pick it.")},                                     \
    {KEY("avoid_when", TEXT, "Tells a model when not to.")},                                       \
    {KEY("examples", MAPPINGS, "Good sets of arguments, shown to a model.")}
#define LIMIT_KEYS                                                                                 \
    {KEY("idempotent", FLAG, "Whether a call is safe to make twice (true for `read`).")},          \
    {KEY("timeout", POSITIVE_DURATION, "The longest that a call may take (60s).")},                \
    {KEY("rate_limit", RATE, "The most calls in a period, such as 5/s.")},                         \
    {KEY("max_output", SIZE, "More output than this fails the call (16MiB).")}
#define RESULT_KEYS                                                                                \
    {KEY("summary", TEMPLATE, "What a model sees of a result; it sees `output` and `params`.")},   \
    {KEY("hints", MAPPING, "From a pattern of an error to what to try.")},                         \
    {KEY("probe", ARGV, "Tells whether a call in doubt happened: exit 0 if so, 10 if not.")}
/* clang-format on */

#endif
