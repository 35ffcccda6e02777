/* A step to a line. From each step a lane runs down to the last one that waits for it. */
#include "base/map.h"
#include "cli/render/drawing.h"

struct row {
    const char *lanes;
    const struct wf_value *step;
};
struct rows {
    struct wf_arena *arena;
    struct row *items;
    size_t count;
};

struct lanes {
    const char **owners; /* a step's id, or NULL where the lane is free */
    size_t count;
    struct wf_map waiters; /* id -> how many steps below still wait for it */
};

static bool ends(const struct lanes *lanes, size_t lane) {
    return wf_map_find(&lanes->waiters, wf_str_of(lanes->owners[lane]))->number == 0;
}

static bool joins(const struct lanes *lanes, size_t lane, const struct wf_value *after) {
    return lanes->owners[lane] && wf_list_has_text(after, lanes->owners[lane]);
}

/* The lane of a step that it is the last to wait for, else a free one. */
static size_t choose_lane(struct lanes *lanes, const struct wf_value *after) {
    for (size_t i = 0; i < lanes->count; i++)
        if (joins(lanes, i, after) && ends(lanes, i))
            return i;
    for (size_t i = 0; i < lanes->count; i++)
        if (!lanes->owners[i])
            return i;
    return lanes->count++;
}

static const char *junction(const struct lanes *lanes, size_t lane, size_t first, size_t last) {
    if (ends(lanes, lane))
        return lane == first ? "╰" : lane == last ? "╯" : "┴";
    return lane == first ? "├" : lane == last ? "┤" : "┼";
}

static const char *draw_row(struct wf_arena *arena, const char *prefix, const struct lanes *lanes,
                            const struct wf_value *step, size_t own) {
    const struct wf_value *after = wf_get(step, "after");
    size_t first = own, last = own;
    for (size_t i = 0; i < lanes->count; i++) {
        first = joins(lanes, i, after) && i < first ? i : first;
        last = joins(lanes, i, after) && i > last ? i : last;
    }
    struct wf_buf out = {0};
    wf_buf_puts(&out, prefix);
    for (size_t i = 0; i < lanes->count; i++) {
        const bool is_spanned = i >= first && i < last;
        /* Above a first step there may be a finished one, which it must not seem to follow. */
        wf_buf_puts(&out, i == own                 ? (after->count ? "●" : "○")
                          : joins(lanes, i, after) ? junction(lanes, i, first, last)
                          : lanes->owners[i]       ? "│"
                          : is_spanned             ? "─"
                                                   : " ");
        wf_buf_puts(&out, is_spanned ? "─" : " ");
    }
    return wf_buf_finish(&out, arena);
}

static void add_rows(struct rows *rows, const char *prefix, const struct wf_value *steps) {
    struct wf_arena *arena = rows->arena;
    struct lanes lanes = {WF_NEW_ARRAY(arena, const char *, steps->count + 1), 0, {.arena = arena}};
    for (size_t i = 0; i < steps->count; i++)
        for (size_t k = 0; wf_at(wf_get(steps->items[i], "after"), k); k++)
            wf_map_entry(&lanes.waiters, wf_get(steps->items[i], "after")->items[k]->string)
                ->number++;
    for (size_t i = 0; i < steps->count; i++) {
        const struct wf_value *step = steps->items[i], *after = wf_get(step, "after");
        const char *id = wf_field(step, "id");
        for (size_t k = 0; k < after->count; k++)
            wf_map_entry(&lanes.waiters, after->items[k]->string)->number--;
        const size_t own = choose_lane(&lanes, after);
        const struct row row = {draw_row(arena, prefix, &lanes, step, own), step};
        WF_APPEND(arena, rows->items, rows->count, row);
        wf_map_entry(&lanes.waiters, wf_str_of(id));
        lanes.owners[own] = id;
        struct wf_buf passing = {0};
        for (size_t k = 0; k < lanes.count; k++) {
            lanes.owners[k] = lanes.owners[k] && !ends(&lanes, k) ? lanes.owners[k] : NULL;
            wf_buf_puts(&passing, lanes.owners[k] ? "│ " : "  ");
        }
        const char *inner = wf_format(arena, "%s%s┆ ", prefix, wf_buf_finish(&passing, arena));
        if (wf_get(step, "steps"))
            add_rows(rows, inner, wf_get(step, "steps"));
        while (lanes.count && !lanes.owners[lanes.count - 1])
            lanes.count--;
    }
}

static void draw_block(struct wf_page *page, const char *title, const struct wf_value *steps) {
    struct wf_arena *arena = &page->scratch;
    struct rows rows = {.arena = arena};
    add_rows(&rows, "", steps);
    WF_PAGE_LINE(page, WF_BOLD, "%s", title);
    struct wf_grid grid = {.page = page, .columns = 6};
    for (size_t i = 0; i < rows.count; i++) {
        const struct wf_value *step = rows.items[i].step;
        const char *risk = wf_field(step, "risk"), *lanes = rows.items[i].lanes;
        wf_grid_add(&grid, WF_ACCENT, wf_strndup(arena, lanes, strlen(lanes) - 1));
        wf_grid_add(&grid, WF_COMMAND, wf_field(step, "id"));
        wf_grid_add(&grid, WF_PLAIN, wf_text_clip(arena, wf_step_caption(arena, step), 50));
        wf_grid_add(&grid, WF_ACCENT, wf_get_bool(step, "model", false) ? "model" : NULL);
        wf_grid_add(&grid, wf_risk_style(risk), strcmp(risk, "read") == 0 ? NULL : risk);
        wf_grid_add(&grid, WF_DIM, wf_joined(arena, wf_get(step, "marks"), ", "));
    }
    wf_grid_finish(&grid);
}

void wf_draw_lanes(struct wf_page *page, const struct wf_value *sketch) {
    draw_block(page, wf_field(sketch, "workflow"), wf_get(sketch, "steps"));
    static const char *const besides[] = {"finally", "notify"};
    for (size_t i = 0; i < WF_COUNT(besides); i++) {
        if (!wf_count(wf_get(sketch, besides[i])))
            continue;
        wf_page_newline(page);
        draw_block(page, besides[i], wf_get(sketch, besides[i]));
    }
}
