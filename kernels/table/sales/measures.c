#include "table/sales/measures.h"

/* 1, 2, 3 and so on, to the last row. */
static bool numbers_rows(const struct wf_sample *sample, size_t column) {
    enum { FEWEST_ROWS = 8 };
    for (size_t row = 1; row < sample->rows; row++)
        if (wf_sample_number(sample, row, column) != wf_sample_number(sample, row - 1, column) + 1)
            return false;
    return sample->rows >= FEWEST_ROWS;
}

struct wf_columns wf_measure_columns(const struct wf_sample *sample) {
    size_t *items = WF_NEW_ARRAY(sample->arena, size_t, WF_MOST_MEASURES), count = 0;
    size_t spare = WF_MOST_MEASURES / 2; /* the rest of the room is for names that speak of money */
    for (size_t i = 0; i < sample->width && count < WF_MOST_MEASURES; i++) {
        const char *name = wf_sample_name(sample, i);
        if (sample->survey.columns[i].type != WF_COLUMN_NUMBER ||
            wf_role_score(name, WF_ROLE_IDENTIFIER) > 0)
            continue;
        const bool named = wf_role_score(name, WF_ROLE_AMOUNT) > 0 ||
                           wf_role_score(name, WF_ROLE_PRICE) > 0 ||
                           wf_role_score(name, WF_ROLE_QUANTITY) > 0;
        if (!named && numbers_rows(sample, i))
            continue;
        if (named || spare)
            items[count++] = i;
        spare -= !named && spare;
    }
    return (struct wf_columns){items, count};
}

/* A few steps may match by chance, and so may steps of one size: 10, 20, 30 beside a fee of 10. */
static bool is_beyond_chance(const struct wf_measure *balance, size_t explained, bool varied) {
    enum { MANY = 5 };
    if (wf_is_named(balance, WF_ROLE_BALANCE))
        return explained > 0;
    if (balance->named > 0 || wf_is_named(balance, WF_ROLE_PRICE))
        return explained >= 3;
    return varied || explained >= MANY;
}

/* What has an amount's name is no balance of taxes or discounts. */
static bool may_move(const struct wf_measure *balance, const struct wf_measure *by) {
    return by != balance && !by->is_quantity &&
           (balance->named <= 0 || by->named >= 0 || by->is_outgoing);
}

/* The share of its steps that are as large as another cell of the row that made them. That is the
 * later row, or the earlier one where the newest stand first. */
static double follow_steps(struct wf_measures *all, const struct wf_measure *balance,
                           bool newest_first, bool record) {
    size_t steps = 0, explained = 0;
    double first = 0;
    bool varied = false;
    for (size_t row = 1; row < all->sample->rows; row++) {
        const size_t own = row - newest_first, other = row - !newest_first;
        const double step = wf_measure_at(all, own, balance) - wf_measure_at(all, other, balance);
        if (isnan(step) || fabs(step) < 0.02)
            continue;
        steps++;
        bool found = false;
        for (struct wf_measure *by = all->items; by < all->items + all->count; by++) {
            if (!may_move(balance, by) || fabs(step) == 1 ||
                !wf_same_money(fabs(step), fabs(wf_measure_at(all, own, by))))
                continue;
            found = true;
            by->raises += record && step > 0;
            by->lowers += record && step < 0;
        }
        if (found && !explained++)
            first = fabs(step);
        varied |= found && !wf_same_money(first, fabs(step));
    }
    return is_beyond_chance(balance, explained, varied) ? (double)explained / (double)steps : 0;
}

static void find_balance(struct wf_measures *all, struct wf_measure *balance) {
    const double forward = follow_steps(all, balance, false, false),
                 backward = follow_steps(all, balance, true, false);
    balance->is_balance =
        !balance->factors[0] && !balance->is_quantity && fmax(forward, backward) >= 0.75;
    if (!balance->is_balance)
        return;
    follow_steps(all, balance, backward > forward, true);
    all->columns->balance = balance->column;
    all->columns->newest_first = backward > forward;
    for (const struct wf_measure *by = all->items; by < all->items + all->count; by++)
        all->columns->pays_out |= by->lowers > 0;
    wf_list_add(&all->columns->evidence,
                wf_stringf(all->sample->arena, "%s is a running balance.", balance->name));
}

/* In four rows of five, and in some row where neither part leaves the other as it is. */
static bool is_made_of(const struct wf_measures *all, const struct wf_measure *whole,
                       const struct wf_measure *a, const struct wf_measure *b, bool multiplied) {
    enum { PATIENCE = 20 };
    size_t held = 0, failed = 0, telling = 0;
    for (size_t row = 0; row < all->sample->rows && failed <= held + PATIENCE; row++) {
        const double x = fabs(wf_measure_at(all, row, a)), y = fabs(wf_measure_at(all, row, b)),
                     z = fabs(wf_measure_at(all, row, whole));
        if (isnan(x + y + z) || z == 0)
            continue;
        const bool holds = wf_same_money(z, multiplied ? x * y : x + y);
        held += holds;
        failed += !holds;
        telling += holds && !wf_same_money(z, x) && !wf_same_money(z, y);
    }
    return telling && held > 1 && held >= 4 * failed;
}

static void find_parts(const struct wf_measures *all, struct wf_measure *whole) {
    const struct wf_measure *end = all->items + all->count;
    for (const struct wf_measure *a = all->items; a < end; a++) {
        for (const struct wf_measure *b = a + 1; a != whole && b < end; b++) {
            if (b == whole)
                continue;
            if (!whole->factors[0] && is_made_of(all, whole, a, b, true))
                whole->factors[0] = a, whole->factors[1] = b;
            if (!whole->terms[0] && is_made_of(all, whole, a, b, false))
                whole->terms[0] = a, whole->terms[1] = b;
        }
    }
}

void wf_measures_study(const struct wf_sample *sample, struct wf_sales_columns *columns,
                       struct wf_measures *all) {
    const struct wf_columns found = wf_measure_columns(sample);
    *all = (struct wf_measures){.sample = sample, .columns = columns, .count = found.count};
    for (size_t i = 0; i < all->count; i++) {
        struct wf_measure *measure = &all->items[i];
        measure->column = found.items[i];
        measure->name = wf_sample_name(sample, measure->column);
        measure->named = wf_role_score(measure->name, WF_ROLE_AMOUNT);
        measure->is_quantity = wf_is_named(measure, WF_ROLE_QUANTITY);
        measure->is_outgoing = wf_is_named(measure, WF_ROLE_OUTGOING);
        for (size_t row = 0; row < sample->rows; row++)
            measure->filled += fabs(wf_measure_at(all, row, measure)) > 0;
    }
    for (size_t i = 0; i < all->count; i++)
        find_parts(all, &all->items[i]);
    for (size_t i = 0; i < all->count; i++)
        find_balance(all, &all->items[i]);
}
