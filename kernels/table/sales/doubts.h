/* The words in which each doubt about a sales export's rows is asked and answered. */
#ifndef WF_TABLE_SALES_DOUBTS_H
#define WF_TABLE_SALES_DOUBTS_H

#include "table/sales/books.h"

enum { WF_MOST_ANSWERS = 5 };

struct wf_answer {
    const char *word; /* NULL after the last */
    enum wf_reading reading;
    const char *meaning;
};

/* The first answer is what an open doubt comes to. */
struct wf_doubt_words {
    const char *input, *rows, *question;
    struct wf_answer answers[WF_MOST_ANSWERS];
};

extern const struct wf_doubt_words wf_doubts[WF_DOUBT_COUNT];

#endif
