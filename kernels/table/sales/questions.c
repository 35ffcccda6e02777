#include "table/sales/questions.h"

#include "table/read/reader.h"
#include "table/sales/asking.h"
#include "table/sales/doubts.h"

void wf_ask_about_spelling(const struct wf_account *account, const struct wf_value **question) {
    const struct wf_sample *sample = account->entries.sample;
    const struct wf_sales_columns *columns = &account->columns;
    struct wf_error doubt;
    if (!wf_date_column_settle(&sample->survey.columns[columns->date].date, &doubt)) {
        struct wf_asking asking = wf_asking_begin(account, "date_order");
        wf_asking_add(&asking, "dmy", "the day");
        wf_asking_add(&asking, "mdy", "the month");
        wf_asking_add(&asking, "ymd", "the year");
        *question = wf_asking_finish(
            &asking, wf_format(sample->arena, "On %s. What comes first?", doubt.message));
    }
    for (size_t i = 0; !*question && i < columns->factor_count; i++) {
        struct wf_number_column column = sample->survey.columns[columns->factors[i]].number;
        column.currencies[1] = NULL; /* no note of them: they are kept apart */
        if (wf_settle_numbers(sample->table, &column, &doubt)) {
            sample->survey.columns[columns->factors[i]].number.mark = column.mark;
            continue;
        }
        struct wf_asking asking = wf_asking_begin(account, "decimal");
        wf_asking_add(&asking, "point", "as in 1,234.5");
        wf_asking_add(&asking, "comma", "as in 1.234,5");
        *question = wf_asking_finish(
            &asking, wf_format(sample->arena, "On %s. What is the decimal mark?", doubt.message));
    }
}

/* Nothing says how much such a row is worth, so even one is a question. */
static void ask_about_unreadable(const struct wf_account *account,
                                 const struct wf_value **question) {
    const struct wf_table *table = account->entries.sample->table;
    if (!table->unreadable.count || !wf_is_nothing(wf_get(account->args, "skip_unreadable")))
        return;
    struct wf_asking asking = wf_asking_begin(account, "skip_unreadable");
    wf_asking_add(
        &asking, "true",
        wf_format(table->arena, "go on, with %s", wf_figures_text(account, &account->books)));
    wf_asking_add(&asking, "false", "stop, so that the file can be mended");
    *question = wf_asking_finish(&asking,
                                 wf_format(table->arena, "%s cannot be read (%s). Leave that out?",
                                           wf_counted(table->arena, table->unreadable.count, "row"),
                                           wf_problems_text(table->arena, &table->unreadable)));
}

static bool ask_about_column(const struct wf_account *account, const char *input,
                             const struct wf_list_builder *candidates, const char *text,
                             const struct wf_value **question, struct wf_error *err) {
    if (*question || candidates->count < 2)
        return true;
    struct wf_asking asking = wf_asking_begin(account, input);
    const char *const figures = wf_figures_text(account, &account->books), *alternative = NULL;
    wf_asking_add(&asking, wf_text(candidates->items[0]), figures);
    bool matters = false, done = true;
    for (size_t i = 1; done && i < candidates->count; i++) {
        struct wf_arena arena = {0};
        struct wf_account *other = WF_NEW(&arena, struct wf_account);
        done =
            wf_account_open(other, account->entries.sample,
                            wf_with(&arena, account->args, input, candidates->items[i]), err) &&
            (candidates == &account->columns.no_sales ? wf_account_add_up_like(other, account, err)
                                                      : wf_account_add_up(other, &arena, err));
        if (done) {
            const char *word = wf_text(candidates->items[i]),
                       *others = wf_figures_text(other, &other->books);
            wf_asking_add(&asking, word, others);
            if (!alternative && strcmp(others, figures) != 0)
                alternative = wf_format(asking.arena, "%s=%s gives %s", input, word, others);
            matters |= wf_moves_a_figure(account, &other->books);
        }
        wf_arena_release(&arena);
    }
    const struct wf_value *asked = wf_asking_finish(&asking, text);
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
                       const struct wf_answer *answer) {
    if (answer->reading == WF_READING_PRODUCT)
        return account->books.products > 0;
    if (answer->reading == WF_READING_FRACTION)
        return account->columns.largest_discount <= 1;
    if (answer->reading == WF_READING_PERCENT)
        return account->columns.largest_discount <= 100;
    if (answer->reading != WF_READING_SUBTRACT || kind == WF_DOUBT_DISCOUNTS)
        return answer->word != NULL;
    return kind == WF_DOUBT_CANCELLED ? account->columns.names_refunds
                                      : account->books.doubted[kind].rows > account->books.negative;
}

static const char *rows_text(const struct wf_account *account, enum wf_doubt kind) {
    const struct wf_doubted *doubted = &account->books.doubted[kind];
    struct wf_arena *arena = account->entries.sample->arena;
    struct wf_buf text = {0};
    wf_buf_printf(&text, "%s: %s (line%s", wf_doubts[kind].rows, wf_grouped(arena, doubted->rows),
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
    const struct wf_doubt_words *doubt = &wf_doubts[kind];
    struct wf_asking asking = wf_asking_begin(account, doubt->input);
    struct wf_books *books = WF_NEW(asking.arena, struct wf_books);
    const char *alternative = NULL;
    bool matters = kind == WF_DOUBT_MISSING && account->books.garbled, done = true;
    for (size_t i = 0; done && i < WF_MOST_ANSWERS; i++) {
        const struct wf_answer *answer = &doubt->answers[i];
        if (!is_offered(account, kind, answer))
            continue;
        struct wf_bookkeeping how = account->how;
        how.readings[kind] = answer->reading;
        done = !i || wf_books_keep(&how, books, err);
        const char *figures = wf_figures_text(account, i ? books : &account->books);
        wf_asking_add(&asking, answer->word,
                      wf_format(asking.arena, "%s (%s)", answer->meaning, figures));
        matters |= i && wf_moves_a_figure(account, books);
        if (i && !alternative)
            alternative =
                wf_format(asking.arena, "%s=%s gives %s", doubt->input, answer->word, figures);
    }
    const char *rows = rows_text(account, kind);
    const struct wf_value *asked =
        wf_asking_finish(&asking, wf_format(asking.arena, "%s %s", rows, doubt->question));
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
    struct wf_asking asking = wf_asking_begin(account, "only_currency");
    for (size_t i = 0; i < account->entries.currency_count; i++)
        if (account->books.by_currency[i].revenue.rows)
            wf_asking_add(&asking, wf_account_currency_name(account, i),
                          wf_book_text(asking.arena, &account->books.by_currency[i], ""));
    const char *wanted = wf_get_text(account->args, "only_currency");
    *question = wf_asking_finish(
        &asking,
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
        !wf_ask_about_date(account, question, err) ||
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
