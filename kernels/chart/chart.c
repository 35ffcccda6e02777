#include "chart/chart.h"

enum { WIDTH = 800, NARROW_WIDTH = 360 };

const struct wf_value *wf_chart_render(struct wf_kernel_call *call, struct wf_error *err) {
    struct wf_arena *arena = call->arena;
    struct wf_chart chart = {.arena = arena};
    if (!wf_chart_read(&chart, call->args, err))
        return NULL;

    struct wf_buf svg = {0}, narrow = {0};
    wf_chart_draw(&narrow, &chart, NARROW_WIDTH);
    wf_buf_puts(&narrow, "</svg>\n");
    wf_chart_draw(&svg, &chart, WIDTH);
    wf_buf_puts(&svg, WF_CHART_NARROW_TAG);
    wf_markup_base64(&svg, (struct wf_str){narrow.data, narrow.length});
    wf_buf_puts(&svg, "</metadata>\n</svg>\n");
    const char *name = wf_get_text(call->args, "name");
    const char *path = wf_artifact_write(call, name ? name : "chart", ".svg",
                                         (struct wf_str){svg.data, svg.length}, err);
    wf_buf_free(&svg);
    wf_buf_free(&narrow);
    if (!path)
        return NULL;
    return WF_OBJECT_OF(arena, {"path", wf_string(arena, path)},
                        {"points", wf_int(arena, (int64_t)chart.point_count)},
                        {"series", wf_int(arena, (int64_t)chart.series_count)});
}
