/* Which column holds what a row brought in. Number columns give each other away: a balance moves by
 * another's values, a line's total is a product, and a gross amount is the sum of its parts. */
#include "table/sales/columns.h"

#include "table/read/roles.h"

#include <math.h>

enum { MOST_MEASURES = 32, MOST_CANDIDATES = 6, LARGEST_QUANTITY = 1000 };

static const char HUNDREDTHS[] = " / 100";

struct measure {
    size_t column;
    const char *name;
    size_t filled;
    int named;
    bool is_quantity, is_outgoing, is_balance;
    size_t raises, lowers; /* how often it moved a balance each way */
    const struct measure *factors[2], *terms[2];
};

struct measures {
    const struct wf_sample *sample;
    struct wf_sales_columns *columns;
    struct measure items[MOST_MEASURES];
    size_t count;
};

/* 1, 2, 3 and so on, to the last row. */
static bool numbers_rows(const struct wf_sample *sample, size_t column) {
    enum { FEWEST_ROWS = 8 };
    for (size_t row = 1; row < sample->rows; row++)
        if (wf_sample_number(sample, row, column) != wf_sample_number(sample, row - 1, column) + 1)
            return false;
    return sample->rows >= FEWEST_ROWS;
}

struct wf_columns wf_measures(const struct wf_sample *sample) {
    size_t *items = WF_NEW_ARRAY(sample->arena, size_t, MOST_MEASURES), count = 0;
    size_t spare = MOST_MEASURES / 2; /* the rest of the room is for names that speak of money */
    for (size_t i = 0; i < sample->width && count < MOST_MEASURES; i++) {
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

static bool is_named(const struct measure *measure, enum wf_role role) {
    return wf_role_score(measure->name, role) > 0;
}

static double at(const struct measures *all, size_t row, const struct measure *measure) {
    return wf_sample_number(all->sample, row, measure->column);
}

/* A few steps may match by chance, and so may steps of one size: 10, 20, 30 beside a fee of 10. */
static bool is_beyond_chance(const struct measure *balance, size_t explained, bool varied) {
    enum { MANY = 5 };
    if (is_named(balance, WF_ROLE_BALANCE))
        return explained > 0;
    if (balance->named > 0 || is_named(balance, WF_ROLE_PRICE))
        return explained >= 3;
    return varied || explained >= MANY;
}

/* What has an amount's name is no balance of taxes or discounts. */
static bool may_move(const struct measure *balance, const struct measure *by) {
    return by != balance && !by->is_quantity &&
           (balance->named <= 0 || by->named >= 0 || by->is_outgoing);
}

/* The share of its steps that are as large as another cell of the row that made them. That is the
 * later row, or the earlier one where the newest stand first. */
static double follow_steps(struct measures *all, const struct measure *balance, bool newest_first,
                           bool record) {
    size_t steps = 0, explained = 0;
    double first = 0;
    bool varied = false;
    for (size_t row = 1; row < all->sample->rows; row++) {
        const size_t own = row - newest_first, other = row - !newest_first;
        const double step = at(all, own, balance) - at(all, other, balance);
        if (isnan(step) || fabs(step) < 0.02)
            continue;
        steps++;
        bool found = false;
        for (struct measure *by = all->items; by < all->items + all->count; by++) {
            if (!may_move(balance, by) || fabs(step) == 1 ||
                !wf_same_money(fabs(step), fabs(at(all, own, by))))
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

static void find_balance(struct measures *all, struct measure *balance) {
    const double forward = follow_steps(all, balance, false, false),
                 backward = follow_steps(all, balance, true, false);
    balance->is_balance =
        !balance->factors[0] && !balance->is_quantity && fmax(forward, backward) >= 0.75;
    if (!balance->is_balance)
        return;
    follow_steps(all, balance, backward > forward, true);
    all->columns->balance = balance->column;
    all->columns->newest_first = backward > forward;
    for (const struct measure *by = all->items; by < all->items + all->count; by++)
        all->columns->pays_out |= by->lowers > 0;
    wf_list_add(&all->columns->evidence,
                wf_stringf(all->sample->arena, "%s is a running balance.", balance->name));
}

/* In four rows of five, and in some row where neither part leaves the other as it is. */
static bool is_made_of(const struct measures *all, const struct measure *whole,
                       const struct measure *a, const struct measure *b, bool multiplied) {
    enum { PATIENCE = 20 };
    size_t held = 0, failed = 0, telling = 0;
    for (size_t row = 0; row < all->sample->rows && failed <= held + PATIENCE; row++) {
        const double x = fabs(at(all, row, a)), y = fabs(at(all, row, b)),
                     z = fabs(at(all, row, whole));
        if (isnan(x + y + z) || z == 0)
            continue;
        const bool holds = wf_same_money(z, multiplied ? x * y : x + y);
        held += holds;
        failed += !holds;
        telling += holds && !wf_same_money(z, x) && !wf_same_money(z, y);
    }
    return telling && held > 1 && held >= 4 * failed;
}

static void find_parts(const struct measures *all, struct measure *whole) {
    const struct measure *end = all->items + all->count;
    for (const struct measure *a = all->items; a < end; a++) {
        for (const struct measure *b = a + 1; a != whole && b < end; b++) {
            if (b == whole)
                continue;
            if (!whole->factors[0] && is_made_of(all, whole, a, b, true))
                whole->factors[0] = a, whole->factors[1] = b;
            if (!whole->terms[0] && is_made_of(all, whole, a, b, false))
                whole->terms[0] = a, whole->terms[1] = b;
        }
    }
}

static bool could_count(const struct measures *all, const struct measure *measure) {
    for (size_t row = 0; row < all->sample->rows; row++)
        if (fabs(at(all, row, measure)) > LARGEST_QUANTITY)
            return false;
    return !all->sample->survey.columns[measure->column].has_fractions;
}

static const struct measure *best_named(const struct measures *all, enum wf_role role) {
    const struct measure *best = NULL;
    for (const struct measure *each = all->items; each < all->items + all->count; each++)
        if (!each->is_balance &&
            wf_role_score(each->name, role) > (best ? wf_role_score(best->name, role) : 0))
            best = each;
    return best;
}

/* "Amount" may be how many were sold: then it multiplies a price to give a third column. */
static bool is_multiplier(const struct measures *all, const struct measure *measure) {
    for (const struct measure *whole = all->items; whole < all->items + all->count; whole++)
        for (size_t i = 0; whole->factors[0] && whole->named >= 0 && i < 2; i++)
            if (whole->factors[i] == measure && (is_named(whole->factors[!i], WF_ROLE_PRICE) ||
                                                 is_named(whole->factors[!i], WF_ROLE_QUANTITY)))
                return true;
    return false;
}

static bool may_be_amount(const struct measures *all, const struct measure *measure) {
    return !measure->is_balance && !measure->is_quantity &&
           (measure->named >= 0 || measure == best_named(all, WF_ROLE_PRICE)) &&
           !is_multiplier(all, measure);
}

/* The data shows it to be what a row comes to. */
static bool is_whole(const struct measure *measure) {
    return measure->terms[0] || (measure->factors[0] && (measure->factors[0]->is_quantity ||
                                                         measure->factors[1]->is_quantity));
}

/* 0 without the name of an amount, or where another such name has far more values to show. */
static int rank_of(const struct measures *all, const struct measure *measure) {
    if (measure->named <= 0 || !may_be_amount(all, measure))
        return 0;
    for (const struct measure *each = all->items; each < all->items + all->count; each++)
        if (each->named > 0 && may_be_amount(all, each) && measure->filled * 10 < each->filled)
            return 0;
    return 4 * measure->named + 2 * wf_is_plain_amount(measure->name) + is_whole(measure);
}

static const struct measure *named_amount(const struct measures *all) {
    const struct measure *best = NULL;
    for (const struct measure *each = all->items; each < all->items + all->count; each++)
        if (rank_of(all, each) > (best ? rank_of(all, best) : 0))
            best = each;
    return best;
}

/* A marketplace's "total" is what its fees leave of the sales. */
static bool is_before_fees(const struct measures *all, const struct measure *takings,
                           const struct measure *rest) {
    for (size_t i = 0; takings->terms[0] && i < 2; i++)
        if (takings->terms[i] == rest && is_named(takings->terms[!i], WF_ROLE_FEE) &&
            !is_named(rest, WF_ROLE_TAKINGS))
            return true;
    size_t larger = 0;
    for (size_t row = 0; row < all->sample->rows; row++)
        larger += at(all, row, takings) > at(all, row, rest) && at(all, row, rest) > 0;
    return larger * 2 > takings->filled && may_be_amount(all, takings) &&
           is_named(takings, WF_ROLE_TAKINGS) && !is_named(rest, WF_ROLE_TAKINGS) &&
           best_named(all, WF_ROLE_FEE);
}

static void offer(const struct measures *all, const struct measure *a, const struct measure *b) {
    struct wf_list_builder *amounts = &all->columns->amounts;
    const struct wf_value *text = b ? wf_stringf(amounts->arena, "%s * %s", a->name, b->name)
                                    : wf_string(amounts->arena, a->name);
    const char *reversed = b ? wf_format(amounts->arena, "%s * %s", b->name, a->name) : NULL;
    for (size_t i = 0; i < amounts->count; i++)
        if (wf_str_equal(amounts->items[i]->string, text->string) ||
            wf_text_equal(wf_text(amounts->items[i]), reversed))
            return;
    if (amounts->count < MOST_CANDIDATES)
        wf_list_add(amounts, text);
}

enum clue { IS_SUM, IS_PRODUCT, RAISES_BALANCE, IS_PRICE, HAS_CENTS, HAS_NO_CENTS };

static bool shows(const struct measures *all, const struct measure *measure, enum clue clue) {
    switch (clue) {
    case IS_SUM:
        return measure->terms[0] && !measure->terms[0]->is_balance &&
               !measure->terms[1]->is_balance;
    case IS_PRODUCT:
        return measure->factors[0] != NULL;
    case RAISES_BALANCE:
        return measure->raises > 0;
    case IS_PRICE:
        return is_named(measure, WF_ROLE_PRICE);
    default:
        return all->sample->survey.columns[measure->column].has_fractions == (clue == HAS_CENTS);
    }
}

static bool offer_all(const struct measures *all, enum clue clue) {
    for (const struct measure *each = all->items; each < all->items + all->count; each++)
        if (may_be_amount(all, each) && shows(all, each, clue))
            offer(all, each, NULL);
    return all->columns->amounts.count > 0;
}

/* Whole numbers from 1 up, with 1 in a fifth of the rows or more. */
static bool looks_counted(const struct measures *all, const struct measure *measure) {
    size_t ones = 0;
    for (size_t row = 0; row < all->sample->rows; row++)
        ones += at(all, row, measure) == 1;
    return measure->named == 0 && could_count(all, measure) && ones < measure->filled &&
           ones * 5 >= all->sample->rows;
}

static void offer_products(const struct measures *all, enum clue clue, bool per_unit) {
    const struct measure *end = all->items + all->count;
    for (const struct measure *count = all->items; count < end; count++)
        for (const struct measure *each = all->items; each < end; each++)
            if (each != count && may_be_amount(all, each) && shows(all, each, clue) &&
                (per_unit ? count->named == 0 && could_count(all, count)
                          : looks_counted(all, count)))
                offer(all, count, each);
}

/* What is sold by weight or by the hour has a quantity with fractions. */
static void offer_rate(const struct measures *all, const struct measure *rate) {
    for (const struct measure *each = all->items; each < all->items + all->count; each++)
        if (each != rate && each->named == 0 && !each->is_balance &&
            all->sample->survey.columns[each->column].has_fractions)
            offer(all, each, rate);
}

/* A name settles it if it is plain or the data bears it out, and no other is as good. */
static void offer_named(const struct measures *all, const struct measure *named,
                        const struct measure *price, const struct measure *quantity) {
    const bool settled = wf_is_plain_amount(named->name) || is_whole(named);
    offer(all, named, NULL);
    for (const struct measure *each = all->items; each < all->items + all->count; each++)
        if (each != named && (rank_of(all, each) >= (settled ? rank_of(all, named) : 1) ||
                              is_before_fees(all, each, named)))
            offer(all, each, NULL);
    for (size_t i = 0; named->terms[0] && i < 2; i++)
        if (is_named(named->terms[i], WF_ROLE_CHANGE))
            offer(all, named->terms[!i], NULL);
    if (!price || price == named)
        return;
    if (!quantity && !named->factors[0] && could_count(all, named))
        offer(all, named, price);
    if (!settled && quantity && quantity != price)
        offer(all, quantity, price);
    else if (!settled)
        offer(all, price, NULL);
}

/* "Total with tax" speaks both ways, and is no worse than a name that says nothing. A tax or a
 * quantity is never the revenue unless a person says so. */
static void offer_doubtful(const struct measures *all) {
    for (const struct measure *each = all->items; each < all->items + all->count; each++)
        if (each->named < 0 && !each->is_balance && !each->is_quantity &&
            !is_named(each, WF_ROLE_BALANCE) && !each->is_outgoing &&
            is_named(each, WF_ROLE_ADJUSTED))
            offer(all, each, NULL);
}

static void list_candidates(const struct measures *all) {
    const struct measure *named = named_amount(all), *price = best_named(all, WF_ROLE_PRICE),
                         *quantity = best_named(all, WF_ROLE_QUANTITY);
    if (named) {
        offer_named(all, named, price, quantity);
        return;
    }
    if (price && quantity && price != quantity) {
        if (wf_prices_whole_lines(all->sample, price->column, quantity->column))
            offer(all, price, NULL);
        offer(all, quantity, price);
        return;
    }
    if (offer_all(all, IS_SUM) || offer_all(all, IS_PRODUCT) || offer_all(all, RAISES_BALANCE))
        return;
    const bool has_price = offer_all(all, IS_PRICE);
    /* A price for each unit wants a quantity, so it settles nothing. */
    const bool per_unit = has_price && price->named < 0;
    if (!has_price || per_unit)
        offer_all(all, HAS_CENTS);
    if (!quantity && has_price && (is_named(price, WF_ROLE_RATE) || strchr(price->name, '/')))
        offer_rate(all, price);
    if (!quantity && all->count > 2)
        offer_products(all, has_price ? IS_PRICE : HAS_CENTS, per_unit);
    if (!has_price || per_unit)
        offer_all(all, HAS_NO_CENTS);
    /* What may be a price, beside what may be a quantity. */
    if (!quantity && all->count == 2)
        quantity = could_count(all, &all->items[0])   ? &all->items[0]
                   : could_count(all, &all->items[1]) ? &all->items[1]
                                                      : NULL;
    for (const struct measure *each = all->items; quantity && each < all->items + all->count;
         each++)
        if (each != quantity && may_be_amount(all, each))
            offer(all, quantity, each);
    offer_doubtful(all);
}

/* A column, "Quantity * Price" or "Amount / 100". */
static bool read_factors(const struct wf_sample *sample, const char *text,
                         struct wf_sales_columns *columns, struct wf_error *err) {
    columns->factor_count = 1;
    if (wf_table_find(sample->table, text, columns->factors, &(struct wf_error){0}))
        return true;
    const size_t length = strlen(text), suffix = strlen(HUNDREDTHS);
    columns->in_cents = length > suffix && strcmp(text + length - suffix, HUNDREDTHS) == 0;
    if (columns->in_cents)
        return wf_table_find(sample->table,
                             wf_format(sample->arena, "%.*s", (int)(length - suffix), text),
                             columns->factors, err);
    const char *star = strstr(text, " * ") ? strstr(text, " * ") + 1 : strchr(text, '*');
    if (!star)
        return wf_table_find(sample->table, text, columns->factors, err);
    columns->factor_count = 2;
    const char *first = wf_trimmed(sample->arena, (struct wf_str){text, (size_t)(star - text)}),
               *second = wf_trimmed(sample->arena, wf_str_of(star + 1));
    return wf_table_find(sample->table, first ? first : "", &columns->factors[0], err) &&
           wf_table_find(sample->table, second ? second : "", &columns->factors[1], err);
}

/* Debit beside Credit: no row has both. */
static bool is_opposite(const struct measures *all, const struct measure *amount,
                        const struct measure *other) {
    if (other->is_balance || (other->lowers <= other->raises && !other->is_outgoing))
        return false;
    for (size_t row = 0; row < all->sample->rows; row++)
        if (fabs(at(all, row, amount)) > 0 && fabs(at(all, row, other)) > 0)
            return false;
    return other->filled > 0;
}

static void describe_choice(const struct measures *all, const struct measure *amount) {
    struct wf_sales_columns *columns = all->columns;
    struct wf_arena *arena = all->sample->arena;
    const struct measure *quantity = best_named(all, WF_ROLE_QUANTITY);
    columns->quantity = quantity && quantity != amount ? quantity->column : WF_NO_COLUMN;
    columns->is_line_total = amount->factors[0] != NULL;
    for (size_t i = 0; amount->factors[0] && i < 2; i++)
        columns->parts[i] = amount->factors[i]->column;
    const struct measure *const *parts = amount->factors[0] ? amount->factors : amount->terms;
    if (parts[0])
        wf_list_add(&columns->evidence,
                    wf_stringf(arena, "In most rows, %s is %s %s %s.", amount->name, parts[0]->name,
                               amount->factors[0] ? "times" : "plus", parts[1]->name));
    for (const struct measure *other = all->items; other < all->items + all->count; other++)
        if (other != amount && is_opposite(all, amount, other))
            columns->opposite = other->column;
}

bool wf_find_amount(const struct wf_sample *sample, const char *given,
                    struct wf_sales_columns *columns, struct wf_error *err) {
    const struct wf_columns found = wf_measures(sample);
    struct measures all = {.sample = sample, .columns = columns, .count = found.count};
    for (size_t i = 0; i < all.count; i++) {
        struct measure *measure = &all.items[i];
        measure->column = found.items[i];
        measure->name = wf_sample_name(sample, measure->column);
        measure->named = wf_role_score(measure->name, WF_ROLE_AMOUNT);
        measure->is_quantity = is_named(measure, WF_ROLE_QUANTITY);
        measure->is_outgoing = is_named(measure, WF_ROLE_OUTGOING);
        for (size_t row = 0; row < sample->rows; row++)
            measure->filled += fabs(at(&all, row, measure)) > 0;
    }
    for (size_t i = 0; i < all.count; i++)
        find_parts(&all, &all.items[i]);
    for (size_t i = 0; i < all.count; i++)
        find_balance(&all, &all.items[i]);
    columns->amount_is_given = given != NULL;
    if (given)
        wf_list_add(&columns->amounts, wf_string(sample->arena, given));
    else
        list_candidates(&all);
    if (!columns->amounts.count) {
        wf_error_set(err, WF_ERR_INPUT, "no column holds amounts that came in");
        wf_error_hint(err, "name one with amount=COLUMN; data.inspect lists them");
        return false;
    }
    if (!read_factors(sample, wf_text(columns->amounts.items[0]), columns, err))
        return false;
    if (!given && wf_may_be_cents(sample, columns))
        wf_list_add(&columns->amounts, wf_stringf(sample->arena, "%s%s",
                                                  wf_text(columns->amounts.items[0]), HUNDREDTHS));
    columns->is_line_total = columns->factor_count == 2;
    for (size_t i = 0; i < columns->factor_count; i++)
        if (columns->in_cents || sample->in_cents[columns->factors[i]])
            wf_list_add(&columns->evidence,
                        wf_stringf(sample->arena, "%s is in cents, so 100 counts as 1.00.",
                                   wf_sample_name(sample, columns->factors[i])));
    for (size_t i = 0; columns->factor_count == 1 && i < all.count; i++)
        if (all.items[i].column == columns->factors[0])
            describe_choice(&all, &all.items[i]);
    return true;
}
