/* chart.render: rows are read into a chart, which is then drawn at any width. Only reading can
 * fail. A chart lives in its arena and borrows from the arguments. */
#ifndef WF_CHART_CHART_H
#define WF_CHART_CHART_H

#include "common/markup.h"

wf_kernel wf_chart_render;

enum { WF_CHART_MAX_SERIES = 10 };

/* One place along the x axis. */
struct wf_chart_point {
    const char *label;
    double position; /* a number, seconds since 1970, or the point's index */
    size_t order;    /* among the rows as given */
    bool highlighted;
    double values[WF_CHART_MAX_SERIES]; /* NaN for a gap */
};

enum wf_chart_scale { WF_SCALE_NAMES, WF_SCALE_NUMBERS, WF_SCALE_DATES, WF_SCALE_TIMES };

struct wf_chart {
    struct wf_arena *arena;
    const char *title, *x_label, *y_label, *highlight_label, *prefix, *suffix; /* or NULL */
    bool bars, stacked;
    const struct wf_value *horizontal; /* a boolean; absent when the labels decide */
    const struct wf_value *colors;     /* names, or absent */
    enum wf_chart_scale scale;
    struct wf_chart_point *points;
    size_t point_count;
    const char *series[WF_CHART_MAX_SERIES];
    size_t series_count;
};

/* Fills `chart` from the tool's arguments. */
bool wf_chart_read(struct wf_chart *chart, const struct wf_value *args, struct wf_error *err);
/* Writes an SVG document, all but its closing tag. */
void wf_chart_draw(struct wf_buf *out, const struct wf_chart *chart, int width);

#endif
