/* Shorthand for the files that hold tables of keys. */
#ifndef WF_LANG_SYNTAX_ROWS_H
#define WF_LANG_SYNTAX_ROWS_H

#include "lang/syntax/syntax.h"

#define SYNTAX(noun, keys)                                                                         \
    { noun, keys, WF_COUNT(keys) }
#define KEYS(keys) SYNTAX(NULL, keys)
#define CHOICES(...)                                                                               \
    .choices = (const char *const[]) { __VA_ARGS__, NULL }
#define KEY(key, shape, text) .name = (key), .form = WF_FORM_##shape, .doc = (text)

#endif
