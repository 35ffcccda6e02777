/* `wfrun graph`: what explain/sketch.h gives, as text, Mermaid or Graphviz. Each drawer relies on a
 * step coming after those that it waits for, and escapes labels for its own language. */
#ifndef WF_CLI_RENDER_DRAWING_H
#define WF_CLI_RENDER_DRAWING_H

#include "cli/render/page.h"

typedef void wf_drawer(struct wf_page *page, const struct wf_value *sketch);
wf_drawer wf_draw_lanes, wf_draw_mermaid, wf_draw_dot;

/* "log.analyze", "agent: a, b" */
const char *wf_step_caption(struct wf_arena *arena, const struct wf_value *step);

#endif
