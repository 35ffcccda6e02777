#include "chart/canvas.h"

#include <math.h>

void wf_canvas_text(const struct wf_canvas *canvas, double x, double y, const char *classes,
                    const char *text) {
    wf_buf_printf(canvas->out, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">", classes, x, y);
    wf_markup_escape(canvas->out, wf_str_of(text));
    wf_buf_puts(canvas->out, "</text>\n");
}

double wf_canvas_value(const struct wf_canvas *canvas, double value) {
    const double share = (value - canvas->values.low) / (canvas->values.high - canvas->values.low);
    return canvas->horizontal ? canvas->left + share * (canvas->right - canvas->left)
                              : canvas->bottom - share * (canvas->bottom - canvas->top);
}

double wf_canvas_place(const struct wf_canvas *canvas, size_t point) {
    const struct wf_chart *chart = canvas->chart;
    double share = ((double)point + 0.5) / (double)chart->point_count;
    if (canvas->horizontal)
        return canvas->top + share * (canvas->bottom - canvas->top);
    const double first = chart->points[0].position;
    const double span = chart->points[chart->point_count - 1].position - first;
    if (!chart->bars && chart->scale != WF_SCALE_NAMES)
        share = span > 0 ? (chart->points[point].position - first) / span : 0.5;
    return canvas->left + share * (canvas->right - canvas->left);
}

const char *wf_canvas_color(const struct wf_chart *chart, size_t index) {
    static const char *const palette[WF_CHART_MAX_SERIES] = {
        "blue", "orange", "teal", "purple", "pink", "green", "yellow", "gray", "brown", "red"};
    const int chosen =
        wf_name_index(wf_text(wf_at(chart->colors, index)), palette, WF_COUNT(palette));
    return palette[chosen < 0 ? index % WF_COUNT(palette) : (size_t)chosen];
}

const char *wf_canvas_value_text(const struct wf_chart *chart, double value) {
    const int decimals = fabs(value) >= 1000 ? 0 : wf_number_decimals(value);
    const bool cents = decimals == 1 && chart->prefix;
    const struct wf_number_style style = {
        .decimals = cents ? 2 : decimals, .prefix = chart->prefix, .suffix = chart->suffix};
    return wf_number_text(chart->arena, wf_float(chart->arena, value), style);
}
