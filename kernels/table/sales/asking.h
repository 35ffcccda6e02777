/* A question as it is put together, with the figures that each answer would give. */
#ifndef WF_TABLE_SALES_ASKING_H
#define WF_TABLE_SALES_ASKING_H

#include "table/sales/account.h"

struct wf_asking {
    struct wf_arena *arena;
    const char *input;
    struct wf_buf options;
    struct wf_list_builder answers;
};

struct wf_asking wf_asking_begin(const struct wf_account *account, const char *input);
void wf_asking_add(struct wf_asking *asking, const char *word, const char *meaning);
/* {input, text, answers}. It must be called, as it frees the options. */
const struct wf_value *wf_asking_finish(struct wf_asking *asking, const char *question);

/* "$35.00 from 10 orders" */
const char *wf_book_text(struct wf_arena *arena, const struct wf_book *book, const char *code);
/* The same for each currency that is wanted, after "revenue". */
const char *wf_figures_text(const struct wf_account *account, const struct wf_books *books);
/* Whether `only_currency` leaves the currency in. */
bool wf_wants_currency(const struct wf_account *account, const char *code);

/* By more than 0.5%. */
bool wf_figures_differ(double a, double b);
/* Whether the revenue, the orders or their average differ from the account's own. */
bool wf_moves_a_figure(const struct wf_account *account, const struct wf_books *other);

#endif
