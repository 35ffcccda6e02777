/* Values as YAML that a person can read and edit. It is for the files that wfrun writes for people
 * to keep, such as tests and skills. The text is added to the caller's buffer. */
#ifndef WF_LANG_YAML_WRITE_H
#define WF_LANG_YAML_WRITE_H

#include "base/buf.h"
#include "base/value.h"

/* Whole lines, which wf_yaml_parse reads back to an equal value if it is within that parser's
 * limits. Text is quoted where YAML 1.1 or 1.2 would misread it; "${{" is written as it is. */
void wf_yaml_write(struct wf_buf *out, const struct wf_value *value);

/* Whether it can stand as it is on one line, as in a comment. */
bool wf_yaml_is_printable(struct wf_str text);

#endif
