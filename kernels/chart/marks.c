/* The lines and bars themselves. */
#include "chart/canvas.h"

#include <math.h>

enum { MAX_DOTTED_POINTS = 32, MAX_BAR = 64, MAX_CALLOUTS = 12, RING = 5 };

static double value_at(const struct wf_canvas *canvas, size_t point, size_t series) {
    return canvas->chart->points[point].values[series];
}

static void add_vertex(const struct wf_canvas *canvas, size_t point, size_t series) {
    wf_buf_printf(canvas->out, " %.1f,%.1f", wf_canvas_place(canvas, point),
                  wf_canvas_value(canvas, value_at(canvas, point, series)));
}

static double pixel_of(const struct wf_canvas *canvas, size_t point) {
    return floor(wf_canvas_place(canvas, point));
}

/* Of the points within one pixel, only the lowest and the highest show. So do the first and the
 * last, where the line comes from further off or goes there. */
static void add_vertices(const struct wf_canvas *canvas, size_t series, size_t first, size_t end) {
    for (size_t i = first; i < end;) {
        const size_t start = i;
        const double pixel = pixel_of(canvas, i);
        size_t low = i, high = i;
        for (; i < end && pixel_of(canvas, i) == pixel; i++) {
            if (value_at(canvas, i, series) < value_at(canvas, low, series))
                low = i;
            if (value_at(canvas, i, series) >= value_at(canvas, high, series))
                high = i;
        }
        const size_t earlier = low < high ? low : high, later = low < high ? high : low;
        if (start != earlier && start > first && pixel_of(canvas, start - 1) < pixel - 1)
            add_vertex(canvas, start, series);
        add_vertex(canvas, earlier, series);
        if (later != earlier)
            add_vertex(canvas, later, series);
        if (i - 1 != later && i < end && pixel_of(canvas, i) > pixel + 1)
            add_vertex(canvas, i - 1, series);
    }
}

/* Ends a shape with the text that a browser shows under the pointer. */
static void close_shape(const struct wf_canvas *canvas, const char *tag, size_t point,
                        size_t series) {
    const struct wf_chart *chart = canvas->chart;
    const char *tip =
        wf_format(chart->arena, "%s, %s: %s", chart->points[point].label, chart->series[series],
                  wf_canvas_value_text(chart, value_at(canvas, point, series)));
    wf_buf_puts(canvas->out, "><title>");
    wf_markup_escape(canvas->out, wf_str_of(tip));
    wf_buf_printf(canvas->out, "</title></%s>\n", tag);
}

static void draw_dot(const struct wf_canvas *canvas, size_t point, size_t series,
                     const char *classes, double radius) {
    wf_buf_printf(canvas->out, "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\"", classes,
                  wf_canvas_place(canvas, point),
                  wf_canvas_value(canvas, value_at(canvas, point, series)), radius);
    close_shape(canvas, "circle", point, series);
}

/* Points `first` to `end` have no gap between them. */
static void draw_stretch(const struct wf_canvas *canvas, size_t series, size_t first, size_t end) {
    const struct wf_chart *chart = canvas->chart;
    const char *color = wf_canvas_color(chart, series);
    if (end - first > 1) {
        if (chart->series_count == 1 && canvas->values.low <= 0 && canvas->values.high >= 0) {
            const double zero = wf_canvas_value(canvas, 0);
            wf_buf_printf(canvas->out, "<polygon class=\"area %s\" points=\"%.1f,%.1f", color,
                          wf_canvas_place(canvas, first), zero);
            add_vertices(canvas, series, first, end);
            wf_buf_printf(canvas->out, " %.1f,%.1f\"/>\n", wf_canvas_place(canvas, end - 1), zero);
        }
        wf_buf_printf(canvas->out, "<polyline class=\"line %s%s\" points=\"", color,
                      (double)chart->point_count > canvas->width / 3 ? " fine" : "");
        add_vertices(canvas, series, first, end);
        wf_buf_puts(canvas->out, "\"/>\n");
    }
    if (end - first == 1 || chart->point_count <= MAX_DOTTED_POINTS)
        for (size_t i = first; i < end; i++)
            draw_dot(canvas, i, series, color, chart->point_count > 200 ? 1.2 : 2.8);
}

/* The room that a highlighted dot or its value takes, around its centre. */
struct box {
    double x, y, half_width;
};

static bool is_free(const struct wf_canvas *canvas, struct box box, const struct box *taken,
                    size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fabs(box.x - taken[i].x) < box.half_width + taken[i].half_width &&
            fabs(box.y - taken[i].y) < WF_CHART_FONT + 1)
            return false;
    return box.x - box.half_width >= canvas->left - 1 && box.x + box.half_width < canvas->width &&
           box.y + WF_CHART_FONT / 2.0 < canvas->bottom;
}

/* Writes a dot's value on the first side of it that is free, and adds that room to `taken`. */
static void draw_callout(const struct wf_canvas *canvas, size_t point, size_t series,
                         struct box *taken, size_t *count) {
    const double value = value_at(canvas, point, series);
    const char *text = wf_canvas_value_text(canvas->chart, value);
    const double half = wf_label_width(text, WF_CHART_FONT) / 2 + 2;
    const double x = wf_canvas_place(canvas, point), y = wf_canvas_value(canvas, value);
    const double centre = fmin(fmax(x, canvas->left + half), canvas->width - half - 4);
    const bool dip = point > 0 && value < value_at(canvas, point - 1, series);
    const struct box sides[] = {{centre, y + 15, half},
                                {centre, y - 15, half},
                                {x - half - RING - 1, y, half},
                                {x + half + RING + 1, y, half}};
    for (const struct box *side = dip ? sides : sides + 1; side < sides + WF_COUNT(sides); side++)
        if (is_free(canvas, *side, taken, *count)) {
            wf_canvas_text(canvas, side->x, side->y + 4, "middle callout", text);
            taken[(*count)++] = *side;
            return;
        }
}

/* Marks the first series that has a value. A few marks get their values written too. */
static void draw_highlights(const struct wf_canvas *canvas) {
    const struct wf_chart *chart = canvas->chart;
    struct {
        size_t point, series;
    } marks[MAX_CALLOUTS];
    struct box taken[2 * MAX_CALLOUTS];
    size_t count = 0;
    for (size_t i = 0; i < chart->point_count; i++) {
        size_t series = 0;
        while (series < chart->series_count && isnan(value_at(canvas, i, series)))
            series++;
        if (!chart->points[i].highlighted || series == chart->series_count)
            continue;
        draw_dot(canvas, i, series, "ring highlight", RING);
        if (count < MAX_CALLOUTS) {
            marks[count].point = i;
            marks[count].series = series;
            taken[count] = (struct box){wf_canvas_place(canvas, i),
                                        wf_canvas_value(canvas, value_at(canvas, i, series)), RING};
        }
        count++;
    }
    for (size_t i = 0, boxes = count; i < count && count <= MAX_CALLOUTS; i++)
        draw_callout(canvas, marks[i].point, marks[i].series, taken, &boxes);
}

void wf_draw_lines(const struct wf_canvas *canvas) {
    const struct wf_chart *chart = canvas->chart;
    for (size_t series = chart->series_count; series-- > 0;) /* the first lies on top */
        for (size_t first = 0, end = 0; first < chart->point_count; first = ++end) {
            while (end < chart->point_count && !isnan(value_at(canvas, end, series)))
                end++;
            if (end > first)
                draw_stretch(canvas, series, first, end);
        }
    draw_highlights(canvas);
}

struct bar {
    size_t point, series;
    double centre, thickness; /* pixels */
    double from, to;          /* values */
};

static void draw_bar(const struct wf_canvas *canvas, const struct bar *bar) {
    const struct wf_chart *chart = canvas->chart;
    const bool own_color = chart->series_count == 1 && wf_count(chart->colors) > 1;
    const bool marked = chart->points[bar->point].highlighted && bar->series == 0;
    const char *color =
        marked ? "highlight" : wf_canvas_color(chart, own_color ? bar->point : bar->series);
    const double a = wf_canvas_value(canvas, bar->from), b = wf_canvas_value(canvas, bar->to);
    const bool flat = canvas->horizontal;
    /* A marked bar shows even at zero, which is often why it is marked. */
    const double length = fmax(fabs(a - b), marked ? 3 : bar->from != bar->to);
    const double start = b < a || (b == a && !flat) ? a - length : a;
    const double side = bar->centre - bar->thickness / 2;
    wf_buf_printf(
        canvas->out, "<rect class=\"%s\" x=\"%.2f\" y=\"%.2f\" width=\"%.2f\" height=\"%.2f\"%s",
        color, flat ? start : side, flat ? side : start, flat ? length : bar->thickness,
        flat ? bar->thickness : length, bar->thickness > 8 && !chart->stacked ? " rx=\"2\"" : "");
    close_shape(canvas, "rect", bar->point, bar->series);
}

static void draw_bar_value(const struct wf_canvas *canvas, double centre, double value) {
    const char *text = wf_canvas_value_text(canvas->chart, value);
    const double end = wf_canvas_value(canvas, value);
    if (canvas->horizontal) /* beside the axis for a negative bar, where there is always room */
        wf_canvas_text(canvas, wf_canvas_value(canvas, fmax(value, 0)) + 6, centre + 4, "value",
                       text);
    else if (value < 0)
        wf_canvas_text(canvas, centre, wf_canvas_value(canvas, 0) - 6, "middle value", text);
    else
        wf_canvas_text(canvas, centre, end - 6, "middle value", text);
}

static bool values_fit(const struct wf_canvas *canvas, double room) {
    const struct wf_chart *chart = canvas->chart;
    for (size_t i = 0; i < chart->point_count && !canvas->horizontal; i++)
        for (size_t series = 0; series < chart->series_count; series++) {
            const double value = value_at(canvas, i, series);
            if (!isnan(value) &&
                wf_label_width(wf_canvas_value_text(chart, value), WF_CHART_FONT) + 4 > room)
                return false;
        }
    return !chart->stacked;
}

void wf_draw_bars(const struct wf_canvas *canvas) {
    const struct wf_chart *chart = canvas->chart;
    const double extent =
        canvas->horizontal ? canvas->bottom - canvas->top : canvas->right - canvas->left;
    const double band = extent / (double)chart->point_count;
    const double lanes = chart->stacked ? 1 : (double)chart->series_count;
    const double lane = fmin(band * (band < 3 ? 1 : 0.72) / lanes, MAX_BAR);
    const bool labelled = values_fit(canvas, lanes > 1 ? lane : band);
    for (size_t i = 0; i < chart->point_count; i++) {
        double ends[2] = {0, 0}; /* of the stacks above and below zero */
        for (size_t series = 0; series < chart->series_count; series++) {
            const double value = value_at(canvas, i, series);
            if (isnan(value))
                continue;
            const double offset = chart->stacked ? 0 : ((double)series - (lanes - 1) / 2) * lane;
            struct bar bar = {.point = i,
                              .series = series,
                              .centre = wf_canvas_place(canvas, i) + offset,
                              .thickness = lanes > 1 && lane > 6 ? lane - 1.5 : fmax(lane, 0.4),
                              .from = chart->stacked ? ends[value < 0] : 0};
            bar.to = ends[value < 0] = bar.from + value;
            draw_bar(canvas, &bar);
            if (labelled)
                draw_bar_value(canvas, bar.centre, value);
        }
    }
}
