/* The labels under an upright plot: as many as fit, at round places. */
#include "chart/canvas.h"

#include <math.h>

enum { GAP = 14, LINE = 15, MAX_LABEL = 110, DAY = 86400, DATE_BYTES = 10 };

/* Draws a label centred on `x`, unless it would touch the one that ends at `*end`. */
static bool place_label(const struct wf_canvas *canvas, double x, const char *text, double width,
                        const char *below, double *end) {
    const double centre = fmin(fmax(x, width / 2 + 4), canvas->width - width / 2 - 4);
    if (centre - width / 2 < *end + 4)
        return false;
    *end = centre + width / 2;
    if (!canvas->chart->bars || canvas->chart->point_count > 12)
        wf_buf_printf(canvas->out, "<path class=\"axis\" d=\"M%.1f %.1fv4\"/>\n", x,
                      canvas->bottom);
    wf_canvas_text(canvas, centre, canvas->bottom + 19, "middle", text);
    if (below)
        wf_canvas_text(canvas, centre, canvas->bottom + 19 + LINE, "middle", below);
    return true;
}

static void draw_numbers(const struct wf_canvas *canvas) {
    const struct wf_chart *chart = canvas->chart;
    const double first = chart->points[0].position;
    const double last = chart->points[chart->point_count - 1].position;
    bool whole = true;
    for (size_t i = 0; i < chart->point_count; i++)
        whole = whole && chart->points[i].position == floor(chart->points[i].position);
    const double room = canvas->right - canvas->left;
    const struct wf_axis axis = wf_axis_fit(first, last, (int)fmax(room / 70, 3), whole);
    const bool years = whole && first >= 1000 && last < 3000;
    double end = -GAP;
    for (int i = 0; i < axis.ticks; i++) {
        const double tick = wf_axis_tick(&axis, i), share = (tick - first) / (last - first);
        const char *text = years ? wf_format(chart->arena, "%.0f", tick)
                                 : wf_axis_label(chart->arena, &axis, i, NULL, NULL);
        if (share > -1e-9 && share < 1 + 1e-9)
            place_label(canvas, canvas->left + share * room, text,
                        wf_label_width(text, WF_CHART_FONT), NULL, &end);
    }
}

/* The smallest round number of seconds whose labels lie `width` apart, or 1 when too few points
 * fall on it. */
static double round_step(const struct wf_canvas *canvas, double width) {
    static const double steps[] = {1,   5,    10,   15,   30,    60,    120,   300, 600,
                                   900, 1800, 3600, 7200, 10800, 21600, 43200, DAY};
    const struct wf_chart *chart = canvas->chart;
    const double span =
        fabs(chart->points[chart->point_count - 1].position - chart->points[0].position);
    size_t choice = 0;
    while (choice + 1 < WF_COUNT(steps) &&
           steps[choice] * (canvas->right - canvas->left) < width * span)
        choice++;
    size_t hits = 0;
    for (size_t i = 0; i < chart->point_count; i++)
        hits += fmod(chart->points[i].position, steps[choice]) == 0;
    return hits >= 2 ? steps[choice] : 1;
}

/* The time of day, over the date wherever that changes. Returns the number of lines. */
static int draw_times(const struct wf_canvas *canvas) {
    const struct wf_chart *chart = canvas->chart;
    const double date_width = wf_label_width("0000-00-00", WF_CHART_FONT);
    const double step = round_step(canvas, date_width + 8);
    const char *previous = "";
    double end = -GAP;
    for (size_t i = 0; i < chart->point_count; i++) {
        const struct wf_chart_point *point = &chart->points[i];
        const double x = wf_canvas_place(canvas, i);
        if (fmod(point->position, step) != 0 || x < end)
            continue;
        const char *date = wf_strndup(chart->arena, point->label, DATE_BYTES);
        const char *time = wf_strndup(chart->arena, point->label + DATE_BYTES + 1,
                                      step < 60 && fmod(point->position, 60) != 0 ? 8 : 5);
        const char *below = step == DAY || wf_text_equal(date, previous) ? NULL : date;
        const double width =
            step == DAY || below ? date_width : wf_label_width(time, WF_CHART_FONT) + GAP;
        if (place_label(canvas, x, step == DAY ? date : time, width, below, &end))
            previous = date;
    }
    return step == DAY ? 1 : 2;
}

static void draw_names(const struct wf_canvas *canvas) {
    const struct wf_chart *chart = canvas->chart;
    const double band = (canvas->right - canvas->left) / (double)chart->point_count;
    /* Clipping every name is better than dropping some, while enough of each is left. */
    const bool clip_all = chart->scale == WF_SCALE_NAMES && band >= 60;
    const double most = clip_all ? band - 6 : MAX_LABEL;
    double widest = 0;
    for (size_t i = 0; i < chart->point_count; i++)
        widest = fmax(widest, fmin(wf_label_width(chart->points[i].label, WF_CHART_FONT), most));
    const double spacing = widest + 5 <= band ? 0 : widest + GAP;
    double end = -GAP, next = 0;
    for (size_t i = 0; i < chart->point_count; i++) {
        const double x = wf_canvas_place(canvas, i);
        if (x < next)
            continue;
        const char *text = wf_label_clip(chart->arena, chart->points[i].label, WF_CHART_FONT, most);
        if (place_label(canvas, x, text, wf_label_width(text, WF_CHART_FONT), NULL, &end))
            next = x + spacing;
    }
}

double wf_draw_point_labels(const struct wf_canvas *canvas) {
    const struct wf_chart *chart = canvas->chart;
    int lines = 1;
    if (chart->scale == WF_SCALE_TIMES)
        lines = draw_times(canvas);
    else if (chart->scale == WF_SCALE_NUMBERS && !chart->bars &&
             chart->points[0].position < chart->points[chart->point_count - 1].position)
        draw_numbers(canvas);
    else
        draw_names(canvas);
    return 8 + lines * LINE;
}
