#include "table/sales/weeks.h"

#include "table/cell/period.h"

static struct wf_str key_of(const struct wf_week *week) {
    return (struct wf_str){(const char *)week, sizeof *week};
}

bool wf_weeks_add(void *context, const struct wf_posting *posting, struct wf_error *err) {
    struct wf_weeks *weeks = context;
    const struct wf_entry *entry = &posting->entry;
    if (posting->left_out || !entry->dated)
        return true;
    struct wf_week week = {.number = wf_period_of(WF_WEEK, entry->date.days)};
    memcpy(week.currency, weeks->entries->currencies[entry->currency], sizeof week.currency);
    struct wf_map_entry *revenue = wf_map_entry(&weeks->revenues, key_of(&week));
    if (!revenue->pointer) {
        revenue->pointer = WF_NEW(weeks->revenues.arena, struct wf_decimal);
        WF_APPEND(weeks->revenues.arena, weeks->seen, weeks->count, week);
    }
    return wf_decimal_add(revenue->pointer, &entry->amount) ||
           WF_FAIL(err, WF_ERR_INPUT, "line %lld: the amounts are too large to add up",
                   (long long)entry->row->line);
}

struct wf_decimal wf_weeks_revenue(const struct wf_weeks *weeks, const struct wf_week *week) {
    const struct wf_map_entry *revenue = wf_map_find(&weeks->revenues, key_of(week));
    return revenue ? *(const struct wf_decimal *)revenue->pointer : (struct wf_decimal){0};
}
