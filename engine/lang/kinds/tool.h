/* `tool` and `skill`: a call that the author wrote, some of whose arguments a model may fill. So
 * are `http` and `command`, with a toolspec of their own (inline.c). It lives in the program, and
 * never changes once compiled. */
#ifndef WF_LANG_KINDS_TOOL_H
#define WF_LANG_KINDS_TOOL_H

#include "lang/program/workflow.h"

struct wf_tool_step {
    struct wf_tool_use call;        /* a narrowing under `fill` is among its guards */
    struct wf_names fill;           /* parameters of the tool, none of them under `with` */
    const struct wf_tool_use *undo; /* or NULL; its `with` sees the locals `output` and `args` */
};

#endif
