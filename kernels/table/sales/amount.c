/* Which column holds what a row brought in, and which others might. */
#include "table/sales/measures.h"

#include <math.h>

enum { MOST_CANDIDATES = 6, LARGEST_QUANTITY = 1000 };

static const char HUNDREDTHS[] = " / 100";

static bool could_count(const struct wf_measures *all, const struct wf_measure *measure) {
    for (size_t row = 0; row < all->sample->rows; row++)
        if (fabs(wf_measure_at(all, row, measure)) > LARGEST_QUANTITY)
            return false;
    return !all->sample->survey.columns[measure->column].has_fractions;
}

static const struct wf_measure *best_named(const struct wf_measures *all, enum wf_role role) {
    const struct wf_measure *best = NULL;
    for (const struct wf_measure *each = all->items; each < all->items + all->count; each++)
        if (!each->is_balance &&
            wf_role_score(each->name, role) > (best ? wf_role_score(best->name, role) : 0))
            best = each;
    return best;
}

/* "Amount" may be how many were sold: then it multiplies a price to give a third column. */
static bool is_multiplier(const struct wf_measures *all, const struct wf_measure *measure) {
    for (const struct wf_measure *whole = all->items; whole < all->items + all->count; whole++)
        for (size_t i = 0; whole->factors[0] && whole->named >= 0 && i < 2; i++)
            if (whole->factors[i] == measure && (wf_is_named(whole->factors[!i], WF_ROLE_PRICE) ||
                                                 wf_is_named(whole->factors[!i], WF_ROLE_QUANTITY)))
                return true;
    return false;
}

static bool may_be_amount(const struct wf_measures *all, const struct wf_measure *measure) {
    return !measure->is_balance && !measure->is_quantity &&
           (measure->named >= 0 || measure == best_named(all, WF_ROLE_PRICE)) &&
           !is_multiplier(all, measure);
}

/* The data shows it to be what a row comes to. */
static bool is_whole(const struct wf_measure *measure) {
    return measure->terms[0] || (measure->factors[0] && (measure->factors[0]->is_quantity ||
                                                         measure->factors[1]->is_quantity));
}

/* 0 without the name of an amount, or where another such name has far more values to show. */
static int rank_of(const struct wf_measures *all, const struct wf_measure *measure) {
    if (measure->named <= 0 || !may_be_amount(all, measure))
        return 0;
    for (const struct wf_measure *each = all->items; each < all->items + all->count; each++)
        if (each->named > 0 && may_be_amount(all, each) && measure->filled * 10 < each->filled)
            return 0;
    return 4 * measure->named + 2 * wf_is_plain_amount(measure->name) + is_whole(measure);
}

static const struct wf_measure *named_amount(const struct wf_measures *all) {
    const struct wf_measure *best = NULL;
    for (const struct wf_measure *each = all->items; each < all->items + all->count; each++)
        if (rank_of(all, each) > (best ? rank_of(all, best) : 0))
            best = each;
    return best;
}

/* A marketplace's "total" is what its fees leave of the sales. */
static bool is_before_fees(const struct wf_measures *all, const struct wf_measure *takings,
                           const struct wf_measure *rest) {
    for (size_t i = 0; takings->terms[0] && i < 2; i++)
        if (takings->terms[i] == rest && wf_is_named(takings->terms[!i], WF_ROLE_FEE) &&
            !wf_is_named(rest, WF_ROLE_TAKINGS))
            return true;
    size_t larger = 0;
    for (size_t row = 0; row < all->sample->rows; row++)
        larger += wf_measure_at(all, row, takings) > wf_measure_at(all, row, rest) &&
                  wf_measure_at(all, row, rest) > 0;
    return larger * 2 > takings->filled && may_be_amount(all, takings) &&
           wf_is_named(takings, WF_ROLE_TAKINGS) && !wf_is_named(rest, WF_ROLE_TAKINGS) &&
           best_named(all, WF_ROLE_FEE);
}

static void offer(const struct wf_measures *all, const struct wf_measure *a,
                  const struct wf_measure *b) {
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

static bool shows(const struct wf_measures *all, const struct wf_measure *measure, enum clue clue) {
    switch (clue) {
    case IS_SUM:
        return measure->terms[0] && !measure->terms[0]->is_balance &&
               !measure->terms[1]->is_balance;
    case IS_PRODUCT:
        return measure->factors[0] != NULL;
    case RAISES_BALANCE:
        return measure->raises > 0;
    case IS_PRICE:
        return wf_is_named(measure, WF_ROLE_PRICE);
    default:
        return all->sample->survey.columns[measure->column].has_fractions == (clue == HAS_CENTS);
    }
}

static bool offer_all(const struct wf_measures *all, enum clue clue) {
    for (const struct wf_measure *each = all->items; each < all->items + all->count; each++)
        if (may_be_amount(all, each) && shows(all, each, clue))
            offer(all, each, NULL);
    return all->columns->amounts.count > 0;
}

/* Whole numbers from 1 up, with 1 in a fifth of the rows or more. */
static bool looks_counted(const struct wf_measures *all, const struct wf_measure *measure) {
    size_t ones = 0;
    for (size_t row = 0; row < all->sample->rows; row++)
        ones += wf_measure_at(all, row, measure) == 1;
    return measure->named == 0 && could_count(all, measure) && ones < measure->filled &&
           ones * 5 >= all->sample->rows;
}

static void offer_products(const struct wf_measures *all, enum clue clue, bool per_unit) {
    const struct wf_measure *end = all->items + all->count;
    for (const struct wf_measure *count = all->items; count < end; count++)
        for (const struct wf_measure *each = all->items; each < end; each++)
            if (each != count && may_be_amount(all, each) && shows(all, each, clue) &&
                (per_unit ? count->named == 0 && could_count(all, count)
                          : looks_counted(all, count)))
                offer(all, count, each);
}

/* What is sold by weight or by the hour has a quantity with fractions. */
static void offer_rate(const struct wf_measures *all, const struct wf_measure *rate) {
    for (const struct wf_measure *each = all->items; each < all->items + all->count; each++)
        if (each != rate && each->named == 0 && !each->is_balance &&
            all->sample->survey.columns[each->column].has_fractions)
            offer(all, each, rate);
}

/* A name settles it if it is plain or the data bears it out, and no other is as good. */
static void offer_named(const struct wf_measures *all, const struct wf_measure *named,
                        const struct wf_measure *price, const struct wf_measure *quantity) {
    const bool settled = wf_is_plain_amount(named->name) || is_whole(named);
    offer(all, named, NULL);
    for (const struct wf_measure *each = all->items; each < all->items + all->count; each++)
        if (each != named && (rank_of(all, each) >= (settled ? rank_of(all, named) : 1) ||
                              is_before_fees(all, each, named)))
            offer(all, each, NULL);
    for (size_t i = 0; named->terms[0] && i < 2; i++)
        if (wf_is_named(named->terms[i], WF_ROLE_CHANGE))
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
static void offer_doubtful(const struct wf_measures *all) {
    for (const struct wf_measure *each = all->items; each < all->items + all->count; each++)
        if (each->named < 0 && !each->is_balance && !each->is_quantity &&
            !wf_is_named(each, WF_ROLE_BALANCE) && !each->is_outgoing &&
            wf_is_named(each, WF_ROLE_ADJUSTED))
            offer(all, each, NULL);
}

static void list_candidates(const struct wf_measures *all) {
    const struct wf_measure *named = named_amount(all), *price = best_named(all, WF_ROLE_PRICE),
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
    if (!quantity && has_price && (wf_is_named(price, WF_ROLE_RATE) || strchr(price->name, '/')))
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
    for (const struct wf_measure *each = all->items; quantity && each < all->items + all->count;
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
static bool is_opposite(const struct wf_measures *all, const struct wf_measure *amount,
                        const struct wf_measure *other) {
    if (other->is_balance || (other->lowers <= other->raises && !other->is_outgoing))
        return false;
    for (size_t row = 0; row < all->sample->rows; row++)
        if (fabs(wf_measure_at(all, row, amount)) > 0 && fabs(wf_measure_at(all, row, other)) > 0)
            return false;
    return other->filled > 0;
}

static void describe_choice(const struct wf_measures *all, const struct wf_measure *amount) {
    struct wf_sales_columns *columns = all->columns;
    struct wf_arena *arena = all->sample->arena;
    const struct wf_measure *quantity = best_named(all, WF_ROLE_QUANTITY);
    columns->quantity = quantity && quantity != amount ? quantity->column : WF_NO_COLUMN;
    columns->is_line_total = amount->factors[0] != NULL;
    for (size_t i = 0; amount->factors[0] && i < 2; i++)
        columns->parts[i] = amount->factors[i]->column;
    const struct wf_measure *const *parts = amount->factors[0] ? amount->factors : amount->terms;
    if (parts[0])
        wf_list_add(&columns->evidence,
                    wf_stringf(arena, "In most rows, %s is %s %s %s.", amount->name, parts[0]->name,
                               amount->factors[0] ? "times" : "plus", parts[1]->name));
    for (const struct wf_measure *other = all->items; other < all->items + all->count; other++)
        if (other != amount && is_opposite(all, amount, other))
            columns->opposite = other->column;
}

bool wf_find_amount(const struct wf_sample *sample, const char *given,
                    struct wf_sales_columns *columns, struct wf_error *err) {
    struct wf_measures all;
    wf_measures_study(sample, columns, &all);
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
