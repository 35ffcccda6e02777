/* From rows to points and series. */
#include "chart/chart.h"

#include "base/calendar.h"
#include "base/json.h"
#include "base/map.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_POINTS = 200000, MAX_BARS = 10000 };
static const double LARGEST_VALUE = 1e100;

static bool read_value(struct wf_arena *arena, const struct wf_value *row, const char *field,
                       size_t index, double *number, struct wf_error *err) {
    const struct wf_value *value = wf_get(row, field);
    const char *text = wf_text(value);
    *number = NAN;
    if (wf_is_nothing(value) || (text && !*text))
        return true;
    *number = wf_number(text ? wf_json_parse(arena, value->string, err) : value, NAN);
    if (fabs(*number) <= LARGEST_VALUE)
        return true;
    wf_error_set(err, WF_ERR_INPUT, "row %zu: '%s' is %s, which is %s", index + 1, field,
                 wf_json_brief(arena, value, 60), isnan(*number) ? "not a number" : "too large");
    wf_error_hint(err, "`y` names fields that hold numbers; null leaves a gap");
    return false;
}

/* Whether `text` begins like `shape`, in which '0' is any digit. */
static bool has_shape(const char *text, const char *shape) {
    for (; *shape; shape++, text++)
        if (*shape == '0' ? *text < '0' || *text > '9' : *text != *shape)
            return false;
    return true;
}

static int number_at(const char *text, size_t offset) {
    return (int)strtol(text + offset, NULL, 10);
}

/* The seconds by which a time, such as 2026-03-01T09:30:00+01:00, is ahead of UTC. */
static int zone_offset(const char *time) {
    const char *zone = strpbrk(time + strlen("0000-00-00"), "+-");
    if (!zone || !has_shape(zone + 1, "00"))
        return 0;
    const char *minutes = zone + 3 + (zone[3] == ':');
    const int seconds =
        ((zone[1] - '0') * 10 + zone[2] - '0') * 3600 +
        (has_shape(minutes, "00") ? (minutes[0] - '0') * 10 + minutes[1] - '0' : 0) * 60;
    return *zone == '-' ? -seconds : seconds;
}

/* Reads the ISO spellings of months, weeks, days and times. */
static enum wf_chart_scale read_time(const char *text, double *seconds) {
    const size_t length = strlen(text);
    const bool week = length == 8 && has_shape(text, "0000-W00");
    const bool month = length == 7 && has_shape(text, "0000-00");
    const bool day = has_shape(text, "0000-00-00");
    const bool timed = day && (has_shape(text + 10, " 00:00") || has_shape(text + 10, "T00:00"));
    if (!week && !month && !timed && !(day && length == 10))
        return WF_SCALE_NAMES;
    /* 4 January always lies in the first week. */
    struct wf_civil date = wf_civil_date(number_at(text, 0), week ? 1 : number_at(text, 5),
                                         day ? number_at(text, 8) : 4);
    if (!wf_civil_exists(date))
        return WF_SCALE_NAMES;
    if (timed) {
        date.hour = number_at(text, 11);
        date.minute = number_at(text, 14);
        date.second = has_shape(text + 16, ":00") ? number_at(text, 17) : 0;
    }
    if (week)
        date.day += 7 * (number_at(text, 6) - 1) - wf_civil_of(wf_civil_seconds(date)).weekday;
    *seconds = (double)wf_civil_seconds(date);
    return timed ? WF_SCALE_TIMES : WF_SCALE_DATES;
}

static const char *label_of(struct wf_arena *arena, const struct wf_value *value) {
    const char *label = wf_is_nothing(value) ? "" : wf_value_text(arena, value).ptr;
    return *label ? label : "(blank)";
}

static void add_point(struct wf_chart *chart, const struct wf_value *x) {
    struct wf_chart_point *point = &chart->points[chart->point_count];
    point->label = label_of(chart->arena, x);
    point->order = chart->point_count;
    point->position = wf_number(x, NAN);
    const enum wf_chart_scale scale = fabs(point->position) <= LARGEST_VALUE
                                          ? WF_SCALE_NUMBERS
                                          : read_time(point->label, &point->position);
    chart->scale = chart->point_count++ == 0 || scale == chart->scale ? scale : WF_SCALE_NAMES;
    if (chart->scale == WF_SCALE_TIMES) /* all in the first one's zone */
        point->position += zone_offset(chart->points->label) - zone_offset(point->label);
    for (size_t i = 0; i < WF_CHART_MAX_SERIES; i++)
        point->values[i] = NAN;
}

static bool too_many_series(struct wf_error *err) {
    wf_error_set(err, WF_ERR_INPUT, "a chart shows at most %d series", WF_CHART_MAX_SERIES);
    wf_error_hint(err, "keep the largest ones, or draw several charts");
    return false;
}

/* One point for each row, and one series for each field. */
static bool read_wide(struct wf_chart *chart, const struct wf_value *rows, const char *x,
                      const struct wf_value *fields, struct wf_error *err) {
    if (fields->count > WF_CHART_MAX_SERIES)
        return too_many_series(err);
    for (size_t i = 0; i < fields->count; i++)
        chart->series[chart->series_count++] = wf_text(fields->items[i]);
    for (size_t row = 0; row < wf_count(rows); row++) {
        add_point(chart, wf_get(wf_at(rows, row), x));
        for (size_t i = 0; i < fields->count; i++)
            if (!read_value(chart->arena, wf_at(rows, row), chart->series[i], row,
                            &chart->points[row].values[i], err))
                return false;
    }
    return true;
}

/* One point for each value of `x`, and one series for each value of `by`. */
static bool read_long(struct wf_chart *chart, const struct wf_value *rows, const char *x,
                      const char *y, const char *by, struct wf_error *err) {
    struct wf_map places = {.arena = chart->arena};
    for (size_t row = 0; row < wf_count(rows); row++) {
        const struct wf_value *item = wf_at(rows, row);
        const char *name = label_of(chart->arena, wf_get(item, by));
        int series = wf_name_index(name, chart->series, chart->series_count);
        if (series < 0) {
            if (chart->series_count == WF_CHART_MAX_SERIES)
                return too_many_series(err);
            series = (int)chart->series_count;
            chart->series[chart->series_count++] = name;
        }
        struct wf_map_entry *place =
            wf_map_entry(&places, wf_str_of(label_of(chart->arena, wf_get(item, x))));
        if (!place->number) {
            add_point(chart, wf_get(item, x));
            place->number = (int64_t)chart->point_count;
        }
        double *value = &chart->points[place->number - 1].values[series];
        if (!isnan(*value)) {
            wf_error_set(err, WF_ERR_INPUT, "row %zu: '%s' has a second value at '%s'", row + 1,
                         name, place->key.ptr);
            wf_error_hint(err, "sum the rows first, with data.aggregate or data.query");
            return false;
        }
        if (!read_value(chart->arena, item, y, row, value, err))
            return false;
    }
    return true;
}

static int by_position(const void *left, const void *right) {
    const struct wf_chart_point *a = left, *b = right;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static void arrange(struct wf_chart *chart, const struct wf_value *highlight) {
    struct wf_map marked = {.arena = chart->arena};
    for (size_t i = 0; i < wf_count(highlight); i++)
        wf_map_put(&marked, label_of(chart->arena, wf_at(highlight, i)), chart);
    for (size_t i = 0; i < chart->point_count; i++) {
        chart->points[i].highlighted = wf_map_get(&marked, chart->points[i].label) != NULL;
        if (chart->scale == WF_SCALE_NAMES)
            chart->points[i].position = (double)i;
    }
    if (!chart->bars)
        qsort(chart->points, chart->point_count, sizeof *chart->points, by_position);
}

static bool check_size(const struct wf_chart *chart, size_t rows, struct wf_error *err) {
    const size_t most = chart->bars ? MAX_BARS : MAX_POINTS;
    if (rows <= most)
        return true;
    wf_error_set(err, WF_ERR_INPUT, "%zu rows are too many for a %s chart; the limit is %zu", rows,
                 chart->bars ? "bar" : "line", most);
    wf_error_hint(err, "group them first, with data.aggregate or data.query");
    return false;
}

bool wf_chart_read(struct wf_chart *chart, const struct wf_value *args, struct wf_error *err) {
    const struct wf_value *rows = wf_get(args, "rows"), *y = wf_get(args, "y");
    const struct wf_value *fields = wf_is(y, WF_LIST) ? y : WF_LIST_OF(chart->arena, y);
    const char *x = wf_get_text(args, "x"), *by = wf_get_text(args, "by");
    chart->title = wf_get_text(args, "title");
    chart->x_label = wf_get_text(args, "x_label");
    chart->y_label = wf_get_text(args, "y_label");
    chart->highlight_label = wf_get_text(args, "highlight_label");
    chart->prefix = wf_get_text(args, "prefix");
    chart->suffix = wf_get_text(args, "suffix");
    chart->bars = wf_text_equal(wf_get_text(args, "kind"), "bar");
    chart->stacked = chart->bars && wf_get_bool(args, "stacked", false);
    chart->horizontal = wf_get(args, "horizontal");
    chart->colors = wf_get(args, "colors");
    if (!x || !fields->count)
        return WF_FAIL(err, WF_ERR_INPUT, "`x` and `y` must name fields of the rows");
    if (by && fields->count > 1)
        return WF_FAIL(err, WF_ERR_INPUT, "with `by`, `y` must name one field");
    if (!check_size(chart, wf_count(rows), err) || !wf_rows_have_field(rows, x, err) ||
        (by && !wf_rows_have_field(rows, by, err)))
        return false;
    for (size_t i = 0; i < fields->count; i++)
        if (!wf_rows_have_field(rows, wf_text(fields->items[i]), err))
            return false;

    chart->points = WF_NEW_ARRAY(chart->arena, struct wf_chart_point, wf_count(rows) + 1);
    if (by ? !read_long(chart, rows, x, wf_text(fields->items[0]), by, err)
           : !read_wide(chart, rows, x, fields, err))
        return false;
    for (size_t i = 0; i < chart->series_count; i++) {
        const char *label = wf_get_text(wf_get(args, "labels"), chart->series[i]);
        chart->series[i] = label ? label : chart->series[i];
    }
    arrange(chart, wf_get(args, "highlight"));
    return true;
}
