#include "table/sales/asking.h"

#include <strings.h>

static const double TOLERANCE = 0.005;

struct wf_asking wf_asking_begin(const struct wf_account *account, const char *input) {
    struct wf_arena *arena = account->entries.sample->arena;
    return (struct wf_asking){arena, input, {0}, {.arena = arena}};
}

void wf_asking_add(struct wf_asking *asking, const char *word, const char *meaning) {
    wf_buf_printf(&asking->options, "\n  %s: %s", word, meaning);
    wf_list_add(&asking->answers, wf_string(asking->arena, word));
}

const struct wf_value *wf_asking_finish(struct wf_asking *asking, const char *question) {
    struct wf_arena *arena = asking->arena;
    const char *options = wf_buf_finish(&asking->options, arena);
    return WF_OBJECT_OF(
        arena, {"input", wf_string(arena, asking->input)},
        {"text", wf_stringf(arena, "%s%s\nThe input `%s` answers this ahead of time.", question,
                            options, asking->input)},
        {"answers", wf_list_done(&asking->answers)});
}

const char *wf_book_text(struct wf_arena *arena, const struct wf_book *book, const char *code) {
    return wf_format(arena, "%s from %s", wf_money_text(arena, book->revenue.amount, code),
                     wf_counted(arena, book->orders, "order"));
}

bool wf_wants_currency(const struct wf_account *account, const char *code) {
    const char *wanted = wf_get_text(account->args, "only_currency");
    return !wanted || strcasecmp(wanted, *code ? code : "none") == 0;
}

const char *wf_figures_text(const struct wf_account *account, const struct wf_books *books) {
    struct wf_arena *arena = account->entries.sample->arena;
    struct wf_buf text = {0};
    for (size_t i = 0; i < account->entries.currency_count; i++) {
        const char *code = account->entries.currencies[i];
        if (books->by_currency[i].revenue.rows && wf_wants_currency(account, code))
            wf_buf_printf(&text, "%s%s", text.length ? "; " : "revenue ",
                          wf_book_text(arena, &books->by_currency[i], code));
    }
    if (!text.length)
        wf_buf_puts(&text, "no revenue");
    return wf_buf_finish(&text, arena);
}

bool wf_figures_differ(double a, double b) {
    return fabs(a - b) > TOLERANCE * fmin(fabs(a), fabs(b));
}

bool wf_moves_a_figure(const struct wf_account *account, const struct wf_books *other) {
    for (size_t i = 0; i < WF_MAX_CURRENCIES; i++) {
        const struct wf_book *a = &account->books.by_currency[i], *b = &other->by_currency[i];
        const double revenues[] = {wf_decimal_double(a->revenue.amount),
                                   wf_decimal_double(b->revenue.amount)},
                     orders[] = {(double)a->orders, (double)b->orders};
        if (wf_wants_currency(account, account->entries.currencies[i]) &&
            (wf_figures_differ(revenues[0], revenues[1]) ||
             wf_figures_differ(orders[0], orders[1]) ||
             wf_figures_differ(revenues[0] * orders[1], revenues[1] * orders[0])))
            return true;
    }
    return false;
}
