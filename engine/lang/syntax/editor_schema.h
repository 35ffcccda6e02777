/* The tables of keys as a JSON Schema, for editors. It is draft 7, which they all read.
 *
 * It knows keys and their forms; only the compiler knows references and types. It lives in `arena`.
 */
#ifndef WF_LANG_SYNTAX_EDITOR_SCHEMA_H
#define WF_LANG_SYNTAX_EDITOR_SCHEMA_H

#include "lang/syntax/syntax.h"

/* `tool_names`, a list, are offered as completions. */
const struct wf_value *wf_editor_schema(struct wf_arena *arena, const struct wf_syntax *syntax,
                                        const struct wf_value *tool_names);
/* Of a file of toolspecs in any of its layouts; with `or_workflow`, of a workflow too. */
const struct wf_value *wf_editor_schema_of_files(struct wf_arena *arena, bool or_workflow,
                                                 const struct wf_value *tool_names);

#endif
