/* A file with one JSON value to a line, read a line at a time: memory grows with the longest line,
 * and not with the file. */
#ifndef WF_AUDIT_LINES_H
#define WF_AUDIT_LINES_H

#include "base/error.h"
#include "base/value.h"

enum { WF_LONGEST_JSON_LINE = 256 << 20 };

/* `value` lives in `arena`, which is emptied after each line. */
typedef bool wf_line_reader(void *context, struct wf_arena *arena, const struct wf_value *value,
                            int line, struct wf_error *err);

/* Gives `read` each line that is not blank. The path "-" is stdin. An error has the path and the
 * line as its place. */
bool wf_read_json_lines(const char *path, wf_line_reader *read, void *context,
                        struct wf_error *err);

#endif
