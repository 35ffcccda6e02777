/* Columns that could each date the sales are compared by the revenue of each week. */
#include "table/sales/questions.h"

#include "base/map.h"
#include "table/cell/period.h"
#include "table/sales/asking.h"

struct week {
    int32_t number;
    char currency[WF_CURRENCY_BYTES];
};

/* Starts with `entries` set, and the arena of `revenues`. */
struct weeks {
    const struct wf_entries *entries;
    struct wf_map revenues;
    struct week *seen;
    size_t count;
};

static struct wf_str key_of(const struct week *week) {
    return (struct wf_str){(const char *)week, sizeof *week};
}

static bool add_to_week(void *context, const struct wf_posting *posting, struct wf_error *err) {
    struct weeks *weeks = context;
    const struct wf_entry *entry = &posting->entry;
    if (posting->left_out || !entry->dated)
        return true;
    struct week week = {.number = wf_period_of(WF_WEEK, entry->date.days)};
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

static struct wf_decimal revenue_in(const struct weeks *weeks, const struct week *week) {
    const struct wf_map_entry *revenue = wf_map_find(&weeks->revenues, key_of(week));
    return revenue ? *(const struct wf_decimal *)revenue->pointer : (struct wf_decimal){0};
}

/* The export as one column dates it. */
struct dating {
    struct wf_account account;
    struct weeks weeks;
};

static bool date_by(const struct wf_account *account, const struct wf_value *column,
                    struct dating *dating, struct wf_error *err) {
    const struct wf_sample *sample = account->entries.sample;
    struct wf_account *other = &dating->account;
    if (!wf_account_open(other, sample, wf_with(sample->arena, account->args, "date", column), err))
        return false;
    dating->weeks = (struct weeks){.entries = &other->entries, .revenues.arena = sample->arena};
    other->how.visit = add_to_week;
    other->how.context = &dating->weeks;
    struct wf_arena arena = {0};
    const bool done = wf_account_add_up(other, &arena, err);
    wf_arena_release(&arena);
    return done;
}

/* The week whose revenue another column moves most; NULL if none moves by enough to matter. */
static const struct week *most_moved_week(const struct dating *datings, size_t count) {
    const struct week *found = NULL;
    double widest = 0;
    for (const struct dating *other = datings + 1; other < datings + count; other++) {
        const size_t own = datings->weeks.count;
        for (size_t i = 0; i < own + other->weeks.count; i++) {
            const struct week *week =
                i < own ? &datings->weeks.seen[i] : &other->weeks.seen[i - own];
            const double a = wf_decimal_double(revenue_in(&datings->weeks, week)),
                         b = wf_decimal_double(revenue_in(&other->weeks, week));
            if (wf_wants_currency(&other->account, week->currency) && wf_figures_differ(a, b) &&
                fabs(a - b) > widest) {
                widest = fabs(a - b);
                found = week;
            }
        }
    }
    return found;
}

bool wf_ask_about_date(const struct wf_account *account, const struct wf_value **question,
                       struct wf_error *err) {
    const struct wf_list_builder *dates = &account->columns.dates;
    if (*question || dates->count < 2)
        return true;
    struct wf_arena *arena = dates->arena;
    struct dating *datings = WF_NEW_ARRAY(arena, struct dating, dates->count);
    bool matters = false;
    for (size_t i = 0; i < dates->count; i++) {
        if (!date_by(account, dates->items[i], &datings[i], err))
            return false;
        matters |= wf_moves_a_figure(account, &datings[i].account.books);
    }
    const struct week *week = most_moved_week(datings, dates->count);
    if (!week && !matters)
        return true;
    struct wf_asking asking = wf_asking_begin(account, "date");
    for (size_t i = 0; i < dates->count; i++) {
        const char *figures = wf_figures_text(&datings[i].account, &datings[i].account.books);
        if (week)
            figures =
                wf_format(arena, "%s, with %s in %s", figures,
                          wf_money_text(arena, revenue_in(&datings[i].weeks, week), week->currency),
                          wf_period_label(arena, WF_WEEK, week->number));
        wf_asking_add(&asking, wf_text(dates->items[i]), figures);
    }
    *question = wf_asking_finish(&asking, "Which date puts a sale in its week?");
    return true;
}
