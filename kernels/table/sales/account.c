#include "table/sales/account.h"

#include "table/cell/spelling.h"
#include "table/sales/doubts.h"

#include <strings.h>

bool wf_account_open(struct wf_account *account, const struct wf_sample *sample,
                     const struct wf_value *args, struct wf_error *err) {
    account->args = args;
    account->entries = (struct wf_entries){.sample = sample, .columns = &account->columns};
    account->how =
        (struct wf_bookkeeping){.entries = &account->entries, .repeats = &account->repeats};
    for (size_t i = 0; i < WF_DOUBT_COUNT; i++) {
        const struct wf_value *given = wf_get(args, wf_doubts[i].input);
        const char *word = !wf_is(given, WF_BOOL) ? wf_text(given)
                           : given->boolean       ? "true"
                                                  : "false";
        for (size_t j = 0; j < WF_MOST_ANSWERS; j++)
            if (word && wf_text_equal(word, wf_doubts[i].answers[j].word))
                account->how.readings[i] = wf_doubts[i].answers[j].reading;
        if (!wf_is_nothing(given) && !account->how.readings[i])
            return WF_FAIL(err, WF_ERR_INPUT, "that is no answer to `%s`", wf_doubts[i].input);
    }
    return wf_sales_columns_find(sample, args, &account->columns, err);
}

bool wf_account_add_up(struct wf_account *account, struct wf_arena *arena, struct wf_error *err) {
    return wf_repeats_find(arena, &account->entries, &account->repeats, err) &&
           wf_books_keep(&account->how, &account->books, err);
}

bool wf_account_add_up_like(struct wf_account *account, const struct wf_account *like,
                            struct wf_error *err) {
    account->entries = like->entries;
    account->entries.columns = &account->columns;
    account->repeats = like->repeats;
    return wf_books_keep(&account->how, &account->books, err);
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
