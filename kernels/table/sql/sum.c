#include "table/sql/sum.h"

typedef void stepper(sqlite3_context *context, int count, sqlite3_value **values);
typedef void giver(sqlite3_context *context);

static bool add_decimal(struct wf_sql_sum *sum, const struct wf_decimal *term) {
    struct wf_decimal total = {sum->units, sum->scale};
    const bool fits = wf_decimal_add(&total, term);
    sum->units = total.units;
    sum->scale = total.scale;
    return fits;
}

bool wf_sql_sum_add(struct wf_sql_sum *sum, struct wf_sql_value number, int64_t times) {
    struct wf_decimal term = {number.integer, 0};
    sum->count += times;
    sum->reals += number.type == SQLITE_FLOAT ? times : 0;
    return (number.type == SQLITE_INTEGER || wf_decimal_of_double(number.real, &term)) &&
           (times == 1 || !__builtin_mul_overflow(term.units, times, &term.units)) &&
           add_decimal(sum, &term);
}

bool wf_sql_sum_merge(struct wf_sql_sum *into, const struct wf_sql_sum *from) {
    into->count += from->count;
    into->reals += from->reals;
    return add_decimal(into, &(struct wf_decimal){from->units, from->scale});
}

static struct wf_sql_sum *sum_to_change(sqlite3_context *context) {
    struct wf_sql_sum *sum = sqlite3_aggregate_context(context, sizeof *sum);
    if (!sum)
        sqlite3_result_error_nomem(context);
    return sum;
}

static void change(sqlite3_context *context, sqlite3_value *value, int64_t times) {
    struct wf_sql_value number = {.type = sqlite3_value_numeric_type(value)};
    if (number.type == SQLITE_INTEGER)
        number.integer = sqlite3_value_int64(value);
    else if (number.type == SQLITE_FLOAT)
        number.real = sqlite3_value_double(value);
    else
        return;
    struct wf_sql_sum *sum = sum_to_change(context);
    if (sum && !wf_sql_sum_add(sum, number, times))
        sqlite3_result_error(context, WF_SUM_TOO_LARGE, -1);
}

static void add(sqlite3_context *context, int count, sqlite3_value **values) {
    change(context, values[0], count == 2 ? sqlite3_value_int64(values[1]) : 1);
}

static void take_away(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    change(context, values[0], -1);
}

static void add_count(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    struct wf_sql_sum *sum = sum_to_change(context);
    if (sum && sqlite3_value_type(values[0]) != SQLITE_NULL)
        sum->count += sqlite3_value_int64(values[1]);
}

static void add_folded(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    struct wf_sql_sum *sum = sum_to_change(context), part;
    const void *bytes = sqlite3_value_blob(values[0]);
    if (!sum || sqlite3_value_bytes(values[0]) != sizeof part)
        return;
    memcpy(&part, bytes, sizeof part);
    if (!wf_sql_sum_merge(sum, &part))
        sqlite3_result_error(context, WF_SUM_TOO_LARGE, -1);
}

static const struct wf_sql_sum *sum_of(sqlite3_context *context) {
    static const struct wf_sql_sum zero;
    const struct wf_sql_sum *sum = sqlite3_aggregate_context(context, 0);
    return sum ? sum : &zero;
}

void wf_sql_give_total(sqlite3_context *context, const struct wf_sql_sum *sum) {
    sqlite3_result_double(context, wf_decimal_double((struct wf_decimal){sum->units, sum->scale}));
}

void wf_sql_give_sum(sqlite3_context *context, const struct wf_sql_sum *sum) {
    struct wf_decimal whole = {sum->units, sum->scale};
    whole = sum->reals ? whole : wf_decimal_reduce(whole);
    if (!sum->count)
        sqlite3_result_null(context);
    else if (!sum->reals && whole.units == (int64_t)whole.units)
        sqlite3_result_int64(context, (int64_t)whole.units);
    else
        wf_sql_give_total(context, sum);
}

/* The double nearest to the exact mean, where one division gives that. */
static double mean_of(const struct wf_sql_sum *sum) {
    const __int128 exact = (__int128)1 << 53;
    struct wf_decimal total = {sum->units, sum->scale};
    for (int attempt = 0; attempt < 2; attempt++, total = wf_decimal_reduce(total)) {
        const __int128 divisor = (__int128)sum->count * wf_powers_of_ten[total.scale];
        if (divisor < exact && total.units < exact && total.units > -exact)
            return (double)(int64_t)total.units / (double)(int64_t)divisor;
    }
    return wf_decimal_double(wf_decimal_divide(total, sum->count, WF_MAX_SCALE));
}

void wf_sql_give_avg(sqlite3_context *context, const struct wf_sql_sum *sum) {
    if (sum->count)
        sqlite3_result_double(context, mean_of(sum));
    else
        sqlite3_result_null(context);
}

static void give_sum(sqlite3_context *context) { wf_sql_give_sum(context, sum_of(context)); }
static void give_total(sqlite3_context *context) { wf_sql_give_total(context, sum_of(context)); }
static void give_average(sqlite3_context *context) { wf_sql_give_avg(context, sum_of(context)); }

static void give_count(sqlite3_context *context) {
    sqlite3_result_int64(context, sum_of(context)->count);
}

static bool define(sqlite3 *db, const char *name, int arguments, stepper *step, giver *give) {
    const bool slides = step == add && arguments == 1;
    return sqlite3_create_window_function(
               db, name, arguments, SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, NULL,
               step, give, slides ? give : NULL, slides ? take_away : NULL, NULL) == SQLITE_OK;
}

bool wf_sql_use_exact_sums(sqlite3 *db) {
    return define(db, "sum", 1, add, give_sum) && define(db, "total", 1, add, give_total) &&
           define(db, "avg", 1, add, give_average);
}

bool wf_sql_use_folded_sums(sqlite3 *db) {
    static const struct {
        const char *name;
        stepper *add_times;
        giver *give;
    } functions[] = {{"wf_sum", add, give_sum},
                     {"wf_total", add, give_total},
                     {"wf_avg", add, give_average},
                     {"wf_count", add_count, give_count}};
    for (size_t i = 0; i < WF_COUNT(functions); i++)
        if (!define(db, functions[i].name, 1, add_folded, functions[i].give) ||
            !define(db, functions[i].name, 2, functions[i].add_times, functions[i].give))
            return false;
    return true;
}
