#include "table/spread.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct wf_spreads wf_spreads_new(struct wf_arena *arena, size_t series) {
    return (struct wf_spreads){wf_sorter_new(arena, WF_SORTER_RECORDS),
                               WF_NEW_ARRAY(arena, struct wf_spread, series + 1)};
}

void wf_spreads_add(struct wf_spreads *spreads, size_t series, double value) {
    spreads->series[series].count++;
    wf_sorter_add(spreads->sorter,
                  (struct wf_record){.high = wf_key_of_double(value), .low = series});
}

bool wf_spreads_finish(struct wf_spreads *spreads, struct wf_error *err) {
    wf_sorter_rewind(spreads->sorter);
    for (struct wf_record record; wf_sorter_next(spreads->sorter, &record);) {
        struct wf_spread *spread = &spreads->series[record.low];
        const double value = wf_double_of_key(record.high);
        for (int64_t quartile = 0; quartile < WF_QUARTILE_COUNT; quartile++) {
            const int64_t past =
                spread->seen * 4 - quartile * (spread->count - 1); /* in quarters */
            if (past >= 0 && past < 4)
                spread->quartiles[quartile] = value - (value - spread->last) * (double)past / 4;
        }
        spread->distinct += spread->seen++ == 0 || value != spread->last;
        spread->last = value;
    }
    return wf_sorter_check(spreads->sorter, err);
}

const struct wf_value *wf_figure(struct wf_arena *arena, double number, int digits) {
    char text[40];
    snprintf(text, sizeof text, "%.*g", digits, number);
    number = strtod(text, NULL);
    return number == floor(number) && fabs(number) < 1e15 ? wf_int(arena, (int64_t)number)
                                                          : wf_float(arena, number);
}
