/* The layout of a chart: heading, legend, axes and frame. */
#include "chart/canvas.h"

#include <math.h>

enum { TITLE_FONT = 15, PLOT_HEIGHT = 230, MAX_HORIZONTAL = 60, MAX_FORCED_HORIZONTAL = 500 };

struct range {
    double low, high; /* low > high when there are no values */
    bool whole;
};

static struct range value_range(const struct wf_chart *chart) {
    struct range range = {INFINITY, -INFINITY, true};
    for (size_t i = 0; i < chart->point_count; i++) {
        double ends[2] = {0, 0};
        for (size_t series = 0; series < chart->series_count; series++) {
            double value = chart->points[i].values[series];
            if (isnan(value))
                continue;
            range.whole = range.whole && value == floor(value);
            if (chart->stacked)
                value = ends[value < 0] += value;
            range.low = fmin(range.low, value);
            range.high = fmax(range.high, value);
        }
    }
    /* A line that stays far from zero would look flat if the axis began there. */
    const bool far = range.low > range.high * 0.6 || range.high < range.low * 0.6;
    if (range.low <= range.high && (chart->bars || !far)) {
        range.low = fmin(range.low, 0);
        range.high = fmax(range.high, 0);
    }
    return range;
}

static double widest_label(const struct wf_chart *chart) {
    double widest = 0;
    for (size_t i = 0; i < chart->point_count; i++)
        widest = fmax(widest, wf_label_width(chart->points[i].label, WF_CHART_FONT));
    return widest;
}

static bool lies_flat(const struct wf_chart *chart, double width) {
    if (!chart->bars || chart->point_count > MAX_FORCED_HORIZONTAL)
        return false;
    if (wf_is(chart->horizontal, WF_BOOL))
        return chart->horizontal->boolean;
    return chart->scale == WF_SCALE_NAMES && chart->point_count <= MAX_HORIZONTAL &&
           (widest_label(chart) + 8) * (double)chart->point_count > width - 90;
}

static void draw_key(struct wf_canvas *canvas, double *x, const char *color, const char *name) {
    const double room = canvas->width - 2 * WF_CHART_MARGIN;
    const char *text = wf_label_clip(canvas->chart->arena, name, WF_CHART_FONT, room - 16);
    const double width = 16 + wf_label_width(text, WF_CHART_FONT);
    if (*x + width > WF_CHART_MARGIN + room) {
        *x = WF_CHART_MARGIN;
        canvas->top += 20;
    }
    wf_buf_printf(canvas->out, "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"5\"/>\n", color,
                  *x + 5, canvas->top - 8);
    wf_canvas_text(canvas, *x + 15, canvas->top - 4, "key", text);
    *x += width + 14;
}

/* Draws what stands above the plot, and moves `canvas->top` below it. */
static void draw_heading(struct wf_canvas *canvas) {
    const struct wf_chart *chart = canvas->chart;
    const double room = canvas->width - 2 * WF_CHART_MARGIN;
    canvas->top = 12;
    if (chart->title && *chart->title) {
        wf_canvas_text(canvas, WF_CHART_MARGIN, canvas->top + 16, "title",
                       wf_label_clip(chart->arena, chart->title, TITLE_FONT, room));
        canvas->top += 24;
    }
    if (chart->y_label) {
        wf_canvas_text(canvas, WF_CHART_MARGIN, canvas->top + 12, "note",
                       wf_label_clip(chart->arena, chart->y_label, WF_CHART_FONT, room));
        canvas->top += 18;
    }
    double x = canvas->width; /* so that the first key starts a line */
    for (size_t i = 0; i < chart->series_count && chart->series_count > 1; i++)
        draw_key(canvas, &x, wf_canvas_color(chart, i), chart->series[i]);
    for (size_t i = 0; i < chart->point_count && chart->highlight_label; i++)
        if (chart->points[i].highlighted) {
            draw_key(canvas, &x, "highlight", chart->highlight_label);
            break;
        }
    canvas->top += canvas->horizontal ? 8 : 24;
}

static const char *tick_label(const struct wf_canvas *canvas, int index) {
    const struct wf_chart *chart = canvas->chart;
    return wf_axis_label(chart->arena, &canvas->values, index, chart->prefix, chart->suffix);
}

static void draw_grid(const struct wf_canvas *canvas) {
    for (int i = 0; i < canvas->values.ticks; i++) {
        const double tick = wf_axis_tick(&canvas->values, i), at = wf_canvas_value(canvas, tick);
        wf_buf_printf(canvas->out, "<path class=\"%s\" ", tick == 0 ? "axis" : "grid");
        if (canvas->horizontal) {
            wf_buf_printf(canvas->out, "d=\"M%.1f %.1fV%.1f\"/>\n", at, canvas->top,
                          canvas->bottom);
            wf_canvas_text(canvas, at, canvas->bottom + 17, "middle", tick_label(canvas, i));
        } else {
            wf_buf_printf(canvas->out, "d=\"M%.1f %.1fH%.1f\"/>\n", canvas->left, at,
                          canvas->right);
            wf_canvas_text(canvas, canvas->left - 8, at + 4, "end", tick_label(canvas, i));
        }
    }
}

/* These two return the height reached. */
static double draw_upright(struct wf_canvas *canvas, struct range range) {
    canvas->values = wf_axis_fit(range.low, range.high, 5, range.whole);
    double widest = 0;
    for (int i = 0; i < canvas->values.ticks; i++)
        widest = fmax(widest, wf_label_width(tick_label(canvas, i), WF_CHART_FONT));
    canvas->left = fmin(WF_CHART_MARGIN + widest + 8, canvas->width / 2);
    canvas->right = canvas->width - WF_CHART_MARGIN - 6;
    canvas->bottom = canvas->top + (canvas->width < 500 ? PLOT_HEIGHT * 0.8 : PLOT_HEIGHT);
    draw_grid(canvas);
    if (canvas->chart->bars)
        wf_draw_bars(canvas);
    else
        wf_draw_lines(canvas);
    return canvas->bottom + wf_draw_point_labels(canvas);
}

static double draw_flat(struct wf_canvas *canvas, struct range range) {
    const struct wf_chart *chart = canvas->chart;
    const double names = fmin(widest_label(chart), canvas->width * 0.42);
    const double lanes = chart->stacked ? 1 : (double)chart->series_count;
    double widest = 0;
    for (size_t i = 0; i < chart->point_count; i++)
        for (size_t series = 0; series < chart->series_count; series++) {
            const double value = chart->points[i].values[series];
            if (!isnan(value))
                widest =
                    fmax(widest, wf_label_width(wf_canvas_value_text(chart, value), WF_CHART_FONT));
        }
    canvas->left = WF_CHART_MARGIN + names + 10;
    canvas->right = canvas->width - WF_CHART_MARGIN - fmin(widest + 6, canvas->width / 4);
    canvas->bottom = canvas->top + (double)chart->point_count * (lanes > 1 ? 20 * lanes : 26);
    const int steps = (int)fmax((canvas->right - canvas->left) / (widest + 40), 1);
    canvas->values = wf_axis_fit(range.low, range.high, steps, range.whole);
    if (chart->stacked) {
        draw_grid(canvas);
    } else if (range.low < range.high) { /* each bar shows its value, so there are no ticks */
        canvas->values.low = range.low;
        canvas->values.high = range.high;
    }
    for (size_t i = 0; i < chart->point_count; i++)
        wf_canvas_text(canvas, canvas->left - 10, wf_canvas_place(canvas, i) + 4, "end key",
                       wf_label_clip(chart->arena, chart->points[i].label, WF_CHART_FONT, names));
    wf_draw_bars(canvas);
    return canvas->bottom + (chart->stacked ? 22 : 0);
}

void wf_chart_draw(struct wf_buf *out, const struct wf_chart *chart, int width) {
    struct wf_buf body = {0};
    struct wf_canvas canvas = {
        .out = &body, .chart = chart, .width = width, .horizontal = lies_flat(chart, width)};
    draw_heading(&canvas);
    const struct range range = value_range(chart);
    double height = canvas.top + 60;
    if (range.low > range.high) {
        wf_canvas_text(&canvas, width / 2.0, canvas.top + 24, "middle note", "No data");
    } else {
        height = canvas.horizontal ? draw_flat(&canvas, range) : draw_upright(&canvas, range);
        if (chart->x_label && !canvas.horizontal) {
            height += 20;
            wf_canvas_text(&canvas, (canvas.left + canvas.right) / 2, height - 3, "middle note",
                           wf_label_clip(chart->arena, chart->x_label, WF_CHART_FONT,
                                         canvas.right - canvas.left));
        }
    }
    height = ceil(height + 12);
    wf_buf_printf(out,
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%.0f\" "
                  "viewBox=\"0 0 %d %.0f\" role=\"img\">\n<title>",
                  width, height, width, height);
    wf_markup_escape(out, wf_str_of(chart->title ? chart->title : "Chart"));
    wf_buf_printf(
        out, "</title>\n<style>\n%s</style>\n<path class=\"paper\" d=\"M0 0H%dV%.0fH0z\"/>\n",
        wf_embedded_find(wf_kernel_files, "kernels/chart/assets/chart.css").ptr, width, height);
    wf_buf_add(out, body.data, body.length);
    wf_buf_free(&body);
}
