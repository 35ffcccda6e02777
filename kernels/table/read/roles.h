/* What a column's name says of its use, in English, Chinese and a few European languages. A score
 * is a guess from the name alone, which callers weigh against the column's values. */
#ifndef WF_TABLE_READ_ROLES_H
#define WF_TABLE_READ_ROLES_H

#include <stdbool.h>

enum wf_role {
    WF_ROLE_DATE,
    WF_ROLE_SALE_DATE, /* says outright that it dates the sale; against, that it cannot */
    WF_ROLE_PAYMENT_DATE,
    WF_ROLE_YEAR,
    WF_ROLE_MONTH,
    WF_ROLE_DAY,
    WF_ROLE_AMOUNT,
    WF_ROLE_TAKINGS,  /* an amount before fees */
    WF_ROLE_ADJUSTED, /* an amount with or without something, as in "incl. tax" */
    WF_ROLE_FEE,
    WF_ROLE_CHANGE, /* what a customer got back */
    WF_ROLE_QUANTITY,
    WF_ROLE_PRICE,
    WF_ROLE_RATE, /* a price for each of something */
    WF_ROLE_ORDER,
    WF_ROLE_ORDER_COUNT,
    WF_ROLE_TILL, /* a place that may number its own receipts */
    WF_ROLE_ITEM,
    WF_ROLE_CATEGORY,
    WF_ROLE_IDENTIFIER,
    WF_ROLE_NOT_AN_ORDER, /* numbers something else: a customer, a product, a day */
    WF_ROLE_VERSION,
    WF_ROLE_BALANCE,
    WF_ROLE_CURRENCY,
    WF_ROLE_EXCHANGE_RATE,
    WF_ROLE_TENDER, /* how it was paid */
    WF_ROLE_STATUS,
    WF_ROLE_KIND, /* of a ledger's row */
    WF_ROLE_DISCOUNT,
    WF_ROLE_UNDOING, /* filled only where a sale came to nothing, as "Cancel Reason" is */
    /* These fit a column's name or a value in it. */
    WF_ROLE_CANCELLED,
    WF_ROLE_SETTLED,   /* a sale that holds */
    WF_ROLE_UNDER_WAY, /* one that may yet come to nothing */
    WF_ROLE_REFUND,
    WF_ROLE_OUTGOING,
    WF_ROLE_SALE_KIND,
    WF_ROLE_CHARGE,
    WF_ROLE_OTHER_KIND, /* a payout, a fee, an estimate */
    WF_ROLE_CASH,
    WF_ROLE_COUNT
};

/* Higher for a better fit; 0 when the name says nothing, and below 0 when it speaks against. */
int wf_role_score(const char *name, enum wf_role role);
/* Whether each of its words is one that leaves an amount the sale's own: true of "Order Total",
 * and false of "Amount Due". */
bool wf_is_plain_amount(const char *name);

#endif
