/* Reads the lines of stdin: on a terminal through libedit, with editing and the history of this
 * process alone. For the main thread. The terminal is as it was whenever no line is being read. */
#ifndef WF_CLI_LINE_EDITOR_H
#define WF_CLI_LINE_EDITOR_H

#include "base/arena.h"
#include "base/error.h"

struct wf_line_editor;

/* NULL when a terminal needs the library, and it is missing. */
struct wf_line_editor *wf_line_editor_new(struct wf_error *err);
void wf_line_editor_free(struct wf_line_editor *editor);
bool wf_line_editor_is_interactive(const struct wf_line_editor *editor);

/* Without its last line break: pasted lines come as one. NULL at the end of the input. Ctrl-C drops
 * what was typed, and on an empty line ends the input. */
const char *wf_line_editor_read(struct wf_line_editor *editor, struct wf_arena *arena);

#endif
