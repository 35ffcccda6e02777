/* Decides what a person must be asked about a sales export. The books are kept again under each
 * other reading of a doubt, and it is a question if one moves the revenue, the orders or their
 * average by more than 0.5%; between dates, also the revenue of a week. A smaller one becomes a
 * note. */
#ifndef WF_TABLE_SALES_QUESTIONS_H
#define WF_TABLE_SALES_QUESTIONS_H

#include "table/sales/account.h"

/* Each sets `question` to {input, text, answers}, or leaves it NULL. The first is about how dates
 * and numbers are written, and comes before adding up. */
void wf_ask_about_spelling(const struct wf_account *account, const struct wf_value **question);
bool wf_ask_about_figures(const struct wf_account *account, const struct wf_value **question,
                          struct wf_error *err);
/* The part of that about rival dates. */
bool wf_ask_about_date(const struct wf_account *account, const struct wf_value **question,
                       struct wf_error *err);

#endif
