/* A sales export under one set of arguments: its columns, and the books that they give. */
#ifndef WF_TABLE_SALES_ACCOUNT_H
#define WF_TABLE_SALES_ACCOUNT_H

#include "table/sales/books.h"

/* It points into itself, so it stays where it was made. */
struct wf_account {
    const struct wf_value *args;
    struct wf_sales_columns columns;
    struct wf_entries entries;
    struct wf_repeats repeats;
    struct wf_bookkeeping how;
    struct wf_books books;
};

/* Finds the columns. Then wf_account_add_up reads the table, and keeps its sorter in `arena`. */
bool wf_account_open(struct wf_account *account, const struct wf_sample *sample,
                     const struct wf_value *args, struct wf_error *err);
bool wf_account_add_up(struct wf_account *account, struct wf_arena *arena, struct wf_error *err);
/* Spares a reading, where `like` is added up and differs only in `not_sales`. */
bool wf_account_add_up_like(struct wf_account *account, const struct wf_account *like,
                            struct wf_error *err);

/* The place of the currency that the report is about; WF_MAX_CURRENCIES while that is open. */
size_t wf_account_currency(const struct wf_account *account);
/* As `only_currency` takes it. */
const char *wf_account_currency_name(const struct wf_account *account, size_t currency);
/* "$1,234.50", "CHF 20.00" */
const char *wf_money_text(struct wf_arena *arena, struct wf_decimal amount, const char *currency);

#endif
