/* Exact quartiles of any number of values, for several series at once. The values go through a
 * sorter, so memory stays bounded. All of it lives in the arena. */
#ifndef WF_TABLE_TOOLS_SPREAD_H
#define WF_TABLE_TOOLS_SPREAD_H

#include "base/value.h"
#include "table/read/sorter.h"

enum wf_quartile { WF_MIN, WF_Q1, WF_MEDIAN, WF_Q3, WF_MAX, WF_QUARTILE_COUNT };

struct wf_spread {
    int64_t count, distinct;
    double
        quartiles[WF_QUARTILE_COUNT]; /* between two values, in proportion, as in a spreadsheet */
    int64_t seen;
    double last;
};

struct wf_spreads {
    struct wf_sorter *sorter; /* of values, their series, and how often each stands */
    struct wf_record *recent;
    struct wf_spread *series;
};

struct wf_spreads wf_spreads_new(struct wf_arena *arena, size_t series);
void wf_spreads_add(struct wf_spreads *spreads, size_t series, double value, uint64_t times);
/* Sets `distinct` and `quartiles`. */
bool wf_spreads_finish(struct wf_spreads *spreads, struct wf_error *err);

/* A computed figure, rounded to `digits` significant ones; an integer where it is one. */
const struct wf_value *wf_figure(struct wf_arena *arena, double number, int digits);

#endif
