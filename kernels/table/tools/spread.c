#include "table/tools/spread.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Most columns repeat their values, and counting those is far quicker than sorting them. */
enum { RECENT_BITS = 14, RECENT_COUNT = 1 << RECENT_BITS };

struct wf_spreads wf_spreads_new(struct wf_arena *arena, size_t series) {
    return (struct wf_spreads){wf_sorter_new(arena, WF_SORTER_RECORDS),
                               WF_NEW_ARRAY(arena, struct wf_record, RECENT_COUNT),
                               WF_NEW_ARRAY(arena, struct wf_spread, series + 1)};
}

void wf_spreads_add(struct wf_spreads *spreads, size_t series, double value, uint64_t times) {
    const struct wf_record record = {wf_key_of_double(value), series, times};
    const uint64_t hash = ((record.high ^ record.high >> 32) + series) * 0x9E3779B97F4A7C15U;
    struct wf_record *recent = &spreads->recent[hash >> (64 - RECENT_BITS)];
    spreads->series[series].count += (int64_t)times;
    if (wf_record_same_key(recent, &record)) {
        recent->tag += times;
        return;
    }
    if (recent->tag)
        wf_sorter_add(spreads->sorter, *recent);
    *recent = record;
}

/* Takes the next `times` values in order, which are all `value`. */
static void take_sorted(struct wf_spread *spread, double value, int64_t times) {
    for (int64_t quartile = 0; quartile < WF_QUARTILE_COUNT; quartile++) {
        const int64_t past = spread->seen * 4 - quartile * (spread->count - 1); /* in quarters */
        if (past + 4 * (times - 1) >= 0 && past < 4)
            spread->quartiles[quartile] =
                past > 0 ? value - (value - spread->last) * (double)past / 4 : value;
    }
    spread->distinct += spread->seen == 0 || value != spread->last;
    spread->seen += times;
    spread->last = value;
}

bool wf_spreads_finish(struct wf_spreads *spreads, struct wf_error *err) {
    for (size_t i = 0; i < RECENT_COUNT; i++)
        if (spreads->recent[i].tag)
            wf_sorter_add(spreads->sorter, spreads->recent[i]);
    wf_sorter_rewind(spreads->sorter);
    for (struct wf_record record; wf_sorter_next(spreads->sorter, &record);)
        take_sorted(&spreads->series[record.low], wf_double_of_key(record.high),
                    (int64_t)record.tag);
    return wf_sorter_check(spreads->sorter, err);
}

const struct wf_value *wf_figure(struct wf_arena *arena, double number, int digits) {
    char text[40];
    snprintf(text, sizeof text, "%.*g", digits, number);
    number = strtod(text, NULL);
    return number == floor(number) && fabs(number) < 1e15 ? wf_int(arena, (int64_t)number)
                                                          : wf_float(arena, number);
}
