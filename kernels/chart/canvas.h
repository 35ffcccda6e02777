/* What the parts of one drawing share: the plot's place on the page, and how values map to pixels.
 * A canvas borrows its chart and its buffer for one drawing. For chart/ alone. */
#ifndef WF_CHART_CANVAS_H
#define WF_CHART_CANVAS_H

#include "chart/axis.h"
#include "chart/chart.h"

enum { WF_CHART_FONT = 12, WF_CHART_MARGIN = 16 };

struct wf_canvas {
    struct wf_buf *out;
    const struct wf_chart *chart;
    double width;
    double left, right, top, bottom; /* of the plot */
    bool horizontal;
    struct wf_axis values;
};

/* `classes` are those of assets/chart.css. */
void wf_canvas_text(const struct wf_canvas *canvas, double x, double y, const char *classes,
                    const char *text);
/* Pixels along the axis of the values, and along that of the points. */
double wf_canvas_value(const struct wf_canvas *canvas, double value);
double wf_canvas_place(const struct wf_canvas *canvas, size_t point);
const char *wf_canvas_color(const struct wf_chart *chart, size_t index);
const char *wf_canvas_value_text(const struct wf_chart *chart, double value);

/* The labels under an upright plot. Returns the height that they take. */
double wf_draw_point_labels(const struct wf_canvas *canvas);
void wf_draw_lines(const struct wf_canvas *canvas);
void wf_draw_bars(const struct wf_canvas *canvas);

#endif
