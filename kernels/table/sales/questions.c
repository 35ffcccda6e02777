#include "table/sales/questions.h"

#include "table/cell/period.h"
#include "table/cell/spelling.h"
#include "table/read/reader.h"
#include "table/sales/weeks.h"

#include <math.h>
#include <strings.h>

enum { MOST_READINGS = 5 };
static const double TOLERANCE = 0.005;

/* The first reading of each is what an open doubt comes to. */
static const struct doubt {
    const char *input, *rows, *question;
    struct reading {
        const char *word;
        enum wf_reading reading;
        const char *meaning;
    } readings[MOST_READINGS];
} doubts[WF_DOUBT_COUNT] = {
    [WF_DOUBT_SUBTOTALS] = {"subtotals",
                            "Rows that look like subtotals",
                            "Are they sales?",
                            {{"keep", WF_READING_KEEP, "count them as sales"},
                             {"drop", WF_READING_DROP, "leave them out"}}},
    [WF_DOUBT_CANCELLED] = {"cancelled",
                            "Rows that were cancelled, failed or were refunded",
                            "Do they count?",
                            {{"keep", WF_READING_KEEP, "count them in full"},
                             {"drop", WF_READING_DROP, "leave them out"},
                             {"subtract", WF_READING_SUBTRACT,
                              "take them off, since their sales have rows of their own"}}},
    [WF_DOUBT_OUTGOING] = {"outgoing",
                           "Rows whose money goes out",
                           "Do they lessen the revenue?",
                           {{"keep", WF_READING_KEEP, "add them as they are written"},
                            {"drop", WF_READING_DROP, "count only what comes in"},
                            {"subtract", WF_READING_SUBTRACT, "take them off what comes in"}}},
    [WF_DOUBT_IDENTICAL] = {"dedupe",
                            "Rows identical to an earlier one",
                            "Are they duplicates?",
                            {{"false", WF_READING_KEEP, "each is a sale"},
                             {"true", WF_READING_DROP, "leave them out"}}},
    [WF_DOUBT_UNDATED] = {"undated",
                          "Rows without a readable date",
                          "Do they count?",
                          {{"keep", WF_READING_KEEP, "count them, in no week"},
                           {"drop", WF_READING_DROP, "leave them out"},
                           {"above", WF_READING_ABOVE, "give each the date above it"}}},
    [WF_DOUBT_ORDER_TOTALS] = {"order_totals",
                               "Rows that repeat the amount of their order",
                               "Is that the total of the whole order?",
                               {{"each", WF_READING_KEEP, "each row has its own amount"},
                                {"once", WF_READING_DROP, "count it once for each order"}}},
    [WF_DOUBT_MISSING] = {"missing",
                          "Rows without a readable amount",
                          "What do they count as?",
                          {{"zero", WF_READING_KEEP, "count them as zero"},
                           {"product", WF_READING_PRODUCT, "take the quantity times the price"},
                           {"median", WF_READING_MEDIAN, "fill in the median"},
                           {"mean", WF_READING_MEAN, "fill in the mean"},
                           {"drop", WF_READING_DROP, "leave them out"}}},
    [WF_DOUBT_DISCOUNTS] = {"discounts",
                            "Rows with a discount beside the price",
                            "How is it taken off?",
                            {{"included", WF_READING_KEEP, "the price allows for it already"},
                             {"fraction", WF_READING_FRACTION, "0.1 is a tenth off"},
                             {"percent", WF_READING_PERCENT, "10 is a tenth off"},
                             {"amount", WF_READING_SUBTRACT, "it is money off the row"}}},
};

bool wf_account_open(struct wf_account *account, const struct wf_sample *sample,
                     const struct wf_value *args, struct wf_error *err) {
    account->args = args;
    account->entries = (struct wf_entries){.sample = sample, .columns = &account->columns};
    account->how =
        (struct wf_bookkeeping){.entries = &account->entries, .repeats = &account->repeats};
    for (size_t i = 0; i < WF_DOUBT_COUNT; i++) {
        const struct wf_value *given = wf_get(args, doubts[i].input);
        const char *word = !wf_is(given, WF_BOOL) ? wf_text(given)
                           : given->boolean       ? "true"
                                                  : "false";
        for (size_t j = 0; j < MOST_READINGS; j++)
            if (word && wf_text_equal(word, doubts[i].readings[j].word))
                account->how.readings[i] = doubts[i].readings[j].reading;
        if (!wf_is_nothing(given) && !account->how.readings[i])
            return WF_FAIL(err, WF_ERR_INPUT, "that is no answer to `%s`", doubts[i].input);
    }
    return wf_sales_columns_find(sample, args, &account->columns, err);
}

bool wf_account_add_up(struct wf_account *account, struct wf_arena *arena, struct wf_error *err) {
    return wf_repeats_find(arena, &account->entries, &account->repeats, err) &&
           wf_books_keep(&account->how, &account->books, err);
}

const char *wf_money_text(struct wf_arena *arena, struct wf_decimal amount, const char *currency) {
    amount = wf_decimal_round(amount, 2);
    wf_decimal_add(&amount, &(struct wf_decimal){0, 2});
    const char *digits = wf_decimal_pretty(arena, amount);
    if (wf_is_letter(*currency) || wf_is_digit(*currency))
        return wf_format(arena, "%s %s", currency, digits);
    return wf_format(arena, "%s%s%s", *digits == '-' ? "-" : "", currency,
                     digits + (*digits == '-'));
}

const char *wf_account_currency_name(const struct wf_account *account, size_t currency) {
    const char *code = account->entries.currencies[currency];
    return *code ? code : "none";
}

size_t wf_account_currency(const struct wf_account *account) {
    const char *wanted = wf_get_text(account->args, "only_currency");
    size_t found = WF_MAX_CURRENCIES, with_sales = 0;
    for (size_t i = 0; i < account->entries.currency_count; i++) {
        if (wanted ? strcasecmp(wanted, wf_account_currency_name(account, i)) == 0
                   : account->books.by_currency[i].revenue.rows > 0) {
            found = i;
            with_sales++;
        }
    }
    return with_sales == 1 ? found : !with_sales && !wanted ? 0 : WF_MAX_CURRENCIES;
}

/* A question as it is put together. */
struct asking {
    struct wf_arena *arena;
    const struct wf_account *account;
    const char *input;
    struct wf_buf options;
    struct wf_list_builder answers;
};

static struct asking begin(const struct wf_account *account, const char *input) {
    struct wf_arena *arena = account->entries.sample->arena;
    return (struct asking){arena, account, input, {0}, {.arena = arena}};
}

static void add_option(struct asking *asking, const char *word, const char *meaning) {
    wf_buf_printf(&asking->options, "\n  %s: %s", word, meaning);
    wf_list_add(&asking->answers, wf_string(asking->arena, word));
}

static const struct wf_value *finish(struct asking *asking, const char *question) {
    struct wf_arena *arena = asking->arena;
    const char *options = wf_buf_finish(&asking->options, arena);
    return WF_OBJECT_OF(
        arena, {"input", wf_string(arena, asking->input)},
        {"text", wf_stringf(arena, "%s%s\nThe input `%s` answers this ahead of time.", question,
                            options, asking->input)},
        {"answers", wf_list_done(&asking->answers)});
}

static const char *book_text(struct wf_arena *arena, const struct wf_book *book, const char *code) {
    return wf_format(arena, "%s from %s", wf_money_text(arena, book->revenue.amount, code),
                     wf_counted(arena, book->orders, "order"));
}

static bool is_wanted(const struct wf_account *account, const char *code) {
    const char *wanted = wf_get_text(account->args, "only_currency");
    return !wanted || strcasecmp(wanted, *code ? code : "none") == 0;
}

static const char *figures_text(const struct wf_account *account, const struct wf_books *books) {
    struct wf_arena *arena = account->entries.sample->arena;
    struct wf_buf text = {0};
    for (size_t i = 0; i < account->entries.currency_count; i++) {
        const char *code = account->entries.currencies[i];
        if (books->by_currency[i].revenue.rows && is_wanted(account, code))
            wf_buf_printf(&text, "%s%s", text.length ? "; " : "revenue ",
                          book_text(arena, &books->by_currency[i], code));
    }
    if (!text.length)
        wf_buf_puts(&text, "no revenue");
    return wf_buf_finish(&text, arena);
}

static bool differ(double a, double b) { return fabs(a - b) > TOLERANCE * fmin(fabs(a), fabs(b)); }

static bool moves_a_figure(const struct wf_account *account, const struct wf_books *other) {
    for (size_t i = 0; i < WF_MAX_CURRENCIES; i++) {
        const struct wf_book *a = &account->books.by_currency[i], *b = &other->by_currency[i];
        const double revenues[] = {wf_decimal_double(a->revenue.amount),
                                   wf_decimal_double(b->revenue.amount)},
                     orders[] = {(double)a->orders, (double)b->orders};
        if (is_wanted(account, account->entries.currencies[i]) &&
            (differ(revenues[0], revenues[1]) || differ(orders[0], orders[1]) ||
             differ(revenues[0] * orders[1], revenues[1] * orders[0])))
            return true;
    }
    return false;
}

void wf_ask_about_spelling(const struct wf_account *account, const struct wf_value **question) {
    const struct wf_sample *sample = account->entries.sample;
    const struct wf_sales_columns *columns = &account->columns;
    struct wf_error doubt;
    if (!wf_date_column_settle(&sample->survey.columns[columns->date].date, &doubt)) {
        struct asking asking = begin(account, "date_order");
        add_option(&asking, "dmy", "the day");
        add_option(&asking, "mdy", "the month");
        add_option(&asking, "ymd", "the year");
        *question =
            finish(&asking, wf_format(sample->arena, "On %s. What comes first?", doubt.message));
    }
    for (size_t i = 0; !*question && i < columns->factor_count; i++) {
        struct wf_number_column column = sample->survey.columns[columns->factors[i]].number;
        column.currencies[1] = NULL; /* no note of them: they are kept apart */
        if (wf_settle_numbers(sample->table, &column, &doubt)) {
            sample->survey.columns[columns->factors[i]].number.mark = column.mark;
            continue;
        }
        struct asking asking = begin(account, "decimal");
        add_option(&asking, "point", "as in 1,234.5");
        add_option(&asking, "comma", "as in 1.234,5");
        *question = finish(
            &asking, wf_format(sample->arena, "On %s. What is the decimal mark?", doubt.message));
    }
}

/* Nothing says how much such a row is worth, so even one is a question. */
static void ask_about_unreadable(const struct wf_account *account,
                                 const struct wf_value **question) {
    const struct wf_table *table = account->entries.sample->table;
    if (!table->unreadable.count || !wf_is_nothing(wf_get(account->args, "skip_unreadable")))
        return;
    struct asking asking = begin(account, "skip_unreadable");
    add_option(&asking, "true",
               wf_format(table->arena, "go on, with %s", figures_text(account, &account->books)));
    add_option(&asking, "false", "stop, so that the file can be mended");
    *question = finish(&asking, wf_format(table->arena, "%s cannot be read (%s). Leave that out?",
                                          wf_counted(table->arena, table->unreadable.count, "row"),
                                          wf_problems_text(table->arena, &table->unreadable)));
}

static bool ask_about_column(const struct wf_account *account, const char *input,
                             const struct wf_list_builder *candidates, const char *text,
                             const struct wf_value **question, struct wf_error *err) {
    if (*question || candidates->count < 2)
        return true;
    struct asking asking = begin(account, input);
    const char *const figures = figures_text(account, &account->books), *alternative = NULL;
    add_option(&asking, wf_text(candidates->items[0]), figures);
    bool matters = false, done = true;
    for (size_t i = 1; done && i < candidates->count; i++) {
        struct wf_arena arena = {0};
        struct wf_account *other = WF_NEW(&arena, struct wf_account);
        done = wf_account_open(other, account->entries.sample,
                               wf_with(&arena, account->args, input, candidates->items[i]), err) &&
               wf_account_add_up(other, &arena, err);
        if (done) {
            const char *word = wf_text(candidates->items[i]),
                       *others = figures_text(other, &other->books);
            add_option(&asking, word, others);
            if (!alternative && strcmp(others, figures) != 0)
                alternative = wf_format(asking.arena, "%s=%s gives %s", input, word, others);
            matters |= moves_a_figure(account, &other->books);
        }
        wf_arena_release(&arena);
    }
    const struct wf_value *asked = finish(&asking, text);
    *question = matters ? asked : NULL;
    if (!matters && alternative)
        wf_table_note(account->entries.sample->table, "Another reading changes little: %s",
                      alternative);
    return done;
}

static bool ask_about_status(const struct wf_account *account, const struct wf_value **question,
                             struct wf_error *err) {
    const struct wf_list_builder *statuses = &account->columns.statuses;
    struct wf_buf text = {0};
    wf_buf_puts(&text, "Which values of ");
    for (size_t i = 0; i < statuses->count; i++)
        wf_buf_printf(&text, "%s%s", i ? " or " : "", wf_text(statuses->items[i]));
    wf_buf_puts(&text, " mean that there was no sale?");
    return ask_about_column(account, "not_sales", &account->columns.no_sales,
                            wf_buf_finish(&text, statuses->arena), question, err);
}

/* The export as one column dates it. */
struct dating {
    struct wf_account account;
    struct wf_weeks weeks;
};

static bool date_by(const struct wf_account *account, const struct wf_value *column,
                    struct dating *dating, struct wf_error *err) {
    const struct wf_sample *sample = account->entries.sample;
    struct wf_account *other = &dating->account;
    if (!wf_account_open(other, sample, wf_with(sample->arena, account->args, "date", column), err))
        return false;
    dating->weeks = (struct wf_weeks){.entries = &other->entries, .revenues.arena = sample->arena};
    other->how.visit = wf_weeks_add;
    other->how.context = &dating->weeks;
    struct wf_arena arena = {0};
    const bool done = wf_account_add_up(other, &arena, err);
    wf_arena_release(&arena);
    return done;
}

/* The week whose revenue another column moves most; NULL if none moves by enough to matter. */
static const struct wf_week *most_moved_week(const struct dating *datings, size_t count) {
    const struct wf_week *found = NULL;
    double widest = 0;
    for (const struct dating *other = datings + 1; other < datings + count; other++) {
        const size_t own = datings->weeks.count;
        for (size_t i = 0; i < own + other->weeks.count; i++) {
            const struct wf_week *week =
                i < own ? &datings->weeks.seen[i] : &other->weeks.seen[i - own];
            const double a = wf_decimal_double(wf_weeks_revenue(&datings->weeks, week)),
                         b = wf_decimal_double(wf_weeks_revenue(&other->weeks, week));
            if (is_wanted(&other->account, week->currency) && differ(a, b) &&
                fabs(a - b) > widest) {
                widest = fabs(a - b);
                found = week;
            }
        }
    }
    return found;
}

static bool ask_about_date(const struct wf_account *account, const struct wf_value **question,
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
        matters |= moves_a_figure(account, &datings[i].account.books);
    }
    const struct wf_week *week = most_moved_week(datings, dates->count);
    if (!week && !matters)
        return true;
    struct asking asking = begin(account, "date");
    for (size_t i = 0; i < dates->count; i++) {
        const char *figures = figures_text(&datings[i].account, &datings[i].account.books);
        if (week)
            figures = wf_format(
                arena, "%s, with %s in %s", figures,
                wf_money_text(arena, wf_weeks_revenue(&datings[i].weeks, week), week->currency),
                wf_period_label(arena, WF_WEEK, week->number));
        add_option(&asking, wf_text(dates->items[i]), figures);
    }
    *question = finish(&asking, "Which date puts a sale in its week?");
    return true;
}

/* A few negative amounts among sales are returns. They may be expenses or payouts if they are many
 * or much, larger than any sale, or beside a balance. */
static bool is_plausible(const struct wf_account *account, enum wf_doubt kind) {
    const struct wf_books *books = &account->books;
    const int64_t rows = books->doubted[kind].rows;
    if (!rows || kind != WF_DOUBT_OUTGOING)
        return rows > 0;
    return account->columns.balance != WF_NO_COLUMN || account->columns.has_sides ||
           rows > books->negative ||
           (!account->columns.is_line_total &&
            ((rows > 1 && rows * 4 > account->entries.sample->survey.rows) ||
             books->out.sum * 4 > books->in.sum || books->out.largest > books->in.largest));
}

static bool is_offered(const struct wf_account *account, enum wf_doubt kind,
                       const struct reading *reading) {
    if (reading->reading == WF_READING_PRODUCT)
        return account->books.products > 0;
    if (reading->reading == WF_READING_FRACTION)
        return account->columns.largest_discount <= 1;
    if (reading->reading == WF_READING_PERCENT)
        return account->columns.largest_discount <= 100;
    if (reading->reading != WF_READING_SUBTRACT || kind == WF_DOUBT_DISCOUNTS)
        return reading->word != NULL;
    return kind == WF_DOUBT_CANCELLED ? account->columns.names_refunds
                                      : account->books.doubted[kind].rows > account->books.negative;
}

static const char *rows_text(const struct wf_account *account, enum wf_doubt kind) {
    const struct wf_doubted *doubted = &account->books.doubted[kind];
    struct wf_arena *arena = account->entries.sample->arena;
    struct wf_buf text = {0};
    wf_buf_printf(&text, "%s: %s (line%s", doubts[kind].rows, wf_grouped(arena, doubted->rows),
                  doubted->rows > 1 ? "s" : "");
    for (int64_t i = 0; i < doubted->rows && i < WF_EXAMPLE_LINES; i++)
        wf_buf_printf(&text, "%s %lld", i ? "," : "", (long long)doubted->lines[i]);
    wf_buf_puts(&text, doubted->rows > WF_EXAMPLE_LINES ? " and more)." : ").");
    return wf_buf_finish(&text, arena);
}

static bool ask_about_doubt(const struct wf_account *account, enum wf_doubt kind,
                            const struct wf_value **question, struct wf_error *err) {
    if (*question || account->how.readings[kind] || !is_plausible(account, kind))
        return true;
    const struct doubt *doubt = &doubts[kind];
    struct asking asking = begin(account, doubt->input);
    struct wf_books *books = WF_NEW(asking.arena, struct wf_books);
    const char *alternative = NULL;
    bool matters = kind == WF_DOUBT_MISSING && account->books.garbled, done = true;
    for (size_t i = 0; done && i < MOST_READINGS; i++) {
        const struct reading *reading = &doubt->readings[i];
        if (!is_offered(account, kind, reading))
            continue;
        struct wf_bookkeeping how = account->how;
        how.readings[kind] = reading->reading;
        done = !i || wf_books_keep(&how, books, err);
        const char *figures = figures_text(account, i ? books : &account->books);
        add_option(&asking, reading->word,
                   wf_format(asking.arena, "%s (%s)", reading->meaning, figures));
        matters |= i && moves_a_figure(account, books);
        if (i && !alternative)
            alternative =
                wf_format(asking.arena, "%s=%s gives %s", doubt->input, reading->word, figures);
    }
    const char *rows = rows_text(account, kind);
    const struct wf_value *asked =
        finish(&asking, wf_format(asking.arena, "%s %s", rows, doubt->question));
    if (matters)
        *question = asked;
    else
        wf_table_note(account->entries.sample->table, "%s They count as written; %s", rows,
                      alternative);
    return done;
}

static void ask_about_currency(const struct wf_account *account, const struct wf_value **question) {
    if (*question || wf_account_currency(account) < WF_MAX_CURRENCIES)
        return;
    struct asking asking = begin(account, "only_currency");
    for (size_t i = 0; i < account->entries.currency_count; i++)
        if (account->books.by_currency[i].revenue.rows)
            add_option(&asking, wf_account_currency_name(account, i),
                       book_text(asking.arena, &account->books.by_currency[i], ""));
    const char *wanted = wf_get_text(account->args, "only_currency");
    *question =
        finish(&asking,
               wf_format(asking.arena, "%s Which is the report about?",
                         wanted ? wf_format(asking.arena, "No amount is in %s.", wanted)
                                : "The amounts are in several currencies, which cannot be added."));
}

bool wf_ask_about_figures(const struct wf_account *account, const struct wf_value **question,
                          struct wf_error *err) {
    const struct wf_sales_columns *columns = &account->columns;
    ask_about_unreadable(account, question);
    if (!ask_about_column(account, "amount", &columns->amounts,
                          "Which is the money that a row brought in?", question, err) ||
        !ask_about_date(account, question, err) ||
        !ask_about_column(account, "order", &columns->orders,
                          "Which column tells orders apart? With none, each row is an order.",
                          question, err) ||
        !ask_about_status(account, question, err))
        return false;
    for (enum wf_doubt kind = 0; kind < WF_DOUBT_COUNT; kind++)
        if (!ask_about_doubt(account, kind, question, err))
            return false;
    ask_about_currency(account, question);
    return true;
}
