#include "chart/axis.h"

#include "common/markup.h"

#include <math.h>

struct wf_axis wf_axis_fit(double low, double high, int steps, bool whole) {
    const double size = fmax(fabs(low), fabs(high));
    if (high - low <= size * 1e-12 || size < 1e-100) {
        low = fmin(low, 0);
        high = size < 1e-100 ? 1 : fmax(high, 0);
    }
    const double rough = fmax((high - low) / steps, whole ? 1 : 0);
    const double power = pow(10, floor(log10(rough)));
    static const double factors[] = {1, 2, 2.5, 5, 10};
    struct wf_axis axis = {0};
    for (size_t i = 0; i < WF_COUNT(factors); i++) {
        axis.step = factors[i] * power;
        if (axis.step >= rough * (1 - 1e-9) && (!whole || axis.step == floor(axis.step)))
            break;
    }
    const double first = floor(low / axis.step + 1e-9);
    const double last = fmax(ceil(high / axis.step - 1e-9), first + 1);
    axis.low = first * axis.step;
    axis.high = last * axis.step;
    axis.ticks = (int)(last - first) + 1;
    return axis;
}

double wf_axis_tick(const struct wf_axis *axis, int index) {
    return (round(axis->low / axis->step) + index) * axis->step;
}

const char *wf_axis_label(struct wf_arena *arena, const struct wf_axis *axis, int index,
                          const char *prefix, const char *suffix) {
    static const struct {
        double size;
        const char *letter;
    } units[] = {{1e12, "T"}, {1e9, "B"}, {1e6, "M"}};
    const double value = wf_axis_tick(axis, index), top = fmax(-axis->low, axis->high);
    double size = 1;
    const char *letter = "";
    for (size_t i = 0; i < WF_COUNT(units) && size == 1 && top < 1e15; i++)
        if (top >= units[i].size && axis->step >= units[i].size / 10) {
            size = units[i].size;
            letter = value == 0 ? "" : units[i].letter;
        }
    const struct wf_number_style style = {
        .decimals = value == 0 ? 0 : wf_number_decimals(axis->step / size),
        .prefix = prefix,
        .suffix = wf_format(arena, "%s%s", letter, suffix ? suffix : "")};
    return wf_number_text(arena, wf_float(arena, value / size), style);
}

static double character_width(uint32_t code) {
    if (code >= 0x2E80 || (code >= 0x1100 && code < 0x1200) || (code >= 0x2600 && code < 0x27C0))
        return 1.05; /* East Asian scripts and emoji */
    if (code >= 0x300 && code < 0x370)
        return 0; /* combining marks */
    if (code >= 0x80)
        return 0.68;
    if (strchr(" .,:;'|!ijlftrI()[]/-", (int)code))
        return 0.37;
    if (strchr("mwMW@%", (int)code))
        return 0.95;
    return code >= 'A' && code <= 'Z' ? 0.72 : 0.62;
}

/* The bytes of `text` that fit in `*width`, which becomes the room that they take. */
static size_t fit(struct wf_str text, double font_size, double *width) {
    double used = 0;
    size_t at = 0;
    while (at < text.len) {
        uint32_t code = 0;
        const size_t length = wf_utf8_decode((struct wf_str){text.ptr + at, text.len - at}, &code);
        const double next = used + character_width(code) * font_size;
        if (!length || next > *width)
            break;
        used = next;
        at += length;
    }
    *width = used;
    return at;
}

double wf_label_width(const char *text, double font_size) {
    double width = INFINITY;
    fit(wf_str_of(text), font_size, &width);
    return width;
}

const char *wf_label_clip(struct wf_arena *arena, const char *text, double font_size,
                          double width) {
    if (wf_label_width(text, font_size) <= width + 0.01)
        return text;
    width -= font_size;
    return wf_format(arena, "%.*s…", (int)fit(wf_str_of(text), font_size, &width), text);
}
