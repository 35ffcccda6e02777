/* Ticks, and the room that labels take. No font is at hand, so widths are estimates that err on the
 * wide side. Texts live in the caller's arena. */
#ifndef WF_CHART_AXIS_H
#define WF_CHART_AXIS_H

#include "base/text.h"

struct wf_axis {
    double low, high, step; /* the ends are multiples of the step, and low < high */
    int ticks;              /* both ends included */
};

/* Covers `low` to `high` in about `steps` steps of 1, 2, 2.5 or 5 times a power of ten. */
struct wf_axis wf_axis_fit(double low, double high, int steps, bool whole);
double wf_axis_tick(const struct wf_axis *axis, int index);
/* "12,500", or "2.5M" where the step is that coarse. */
const char *wf_axis_label(struct wf_arena *arena, const struct wf_axis *axis, int index,
                          const char *prefix, const char *suffix);

/* A generous estimate in pixels, since the reader's font is not known. */
double wf_label_width(const char *text, double font_size);
/* `text` itself, or as much of it as fits with an ellipsis. */
const char *wf_label_clip(struct wf_arena *arena, const char *text, double font_size, double width);

#endif
