#include "table/tools/sql_sum.h"

#include "table/cell/decimal.h"

/* SQLite does not align its memory for an __int128, so this is copied in and out. */
struct state {
    struct wf_decimal sum;
    int64_t count, reals;
};

static struct state state_of(sqlite3_context *context) {
    struct state state = {0};
    const void *kept = sqlite3_aggregate_context(context, 0);
    if (kept)
        memcpy(&state, kept, sizeof state);
    return state;
}

static void change(sqlite3_context *context, sqlite3_value *value, int sign) {
    const int type = sqlite3_value_numeric_type(value);
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
        return;
    void *kept = sqlite3_aggregate_context(context, sizeof(struct state));
    struct state state = state_of(context);
    struct wf_decimal term = {sqlite3_value_int64(value), 0};
    const bool fits =
        type == SQLITE_INTEGER || wf_decimal_of_double(sqlite3_value_double(value), &term);
    term.units *= sign;
    if (!kept || !fits || !wf_decimal_add(&state.sum, &term)) {
        sqlite3_result_error(context, "a sum has more than 38 digits", -1);
        return;
    }
    state.count += sign;
    state.reals += type == SQLITE_FLOAT ? sign : 0;
    memcpy(kept, &state, sizeof state);
}

static void add(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    change(context, values[0], 1);
}

static void take_away(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    change(context, values[0], -1);
}

static void give_total(sqlite3_context *context) {
    sqlite3_result_double(context, wf_decimal_double(state_of(context).sum));
}

static void give_sum(sqlite3_context *context) {
    const struct state state = state_of(context);
    const struct wf_decimal sum = wf_decimal_reduce(state.sum);
    if (!state.count)
        sqlite3_result_null(context);
    else if (!state.reals && sum.units == (int64_t)sum.units)
        sqlite3_result_int64(context, (int64_t)sum.units);
    else
        give_total(context);
}

static void give_average(sqlite3_context *context) {
    const struct state state = state_of(context);
    if (state.count)
        sqlite3_result_double(
            context, wf_decimal_double(wf_decimal_divide(state.sum, state.count, WF_MAX_SCALE)));
    else
        sqlite3_result_null(context);
}

bool wf_sql_use_exact_sums(sqlite3 *db) {
    static const struct {
        const char *name;
        void (*give)(sqlite3_context *context);
    } functions[] = {{"sum", give_sum}, {"total", give_total}, {"avg", give_average}};
    for (size_t i = 0; i < WF_COUNT(functions); i++)
        if (sqlite3_create_window_function(
                db, functions[i].name, 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS,
                NULL, add, functions[i].give, functions[i].give, take_away, NULL) != SQLITE_OK)
            return false;
    return true;
}
