/* Dates and numbers. Where a quick path answers, the full parser must agree. */
#include "fuzz.h"

#include "table/cell/date.h"
#include "table/cell/number.h"

static void read_date(struct wf_str input) {
    int32_t quick_days = 0;
    const bool quick = wf_date_quick(input, &quick_days);
    for (int order = WF_DMY; order <= WF_YMD; order++) {
        const struct wf_date_rules rules = {(enum wf_date_order)order, false, order == WF_YMD};
        struct wf_date date, again;
        char text[WF_DATE_TEXT];
        const bool parsed = wf_date_parse(input, rules, &date);
        assert(!quick || (parsed && date.days == quick_days));
        if (!parsed)
            continue;
        const bool reread = wf_date_parse(wf_date_text(&date, true, text), rules, &again);
        assert(reread && again.days == date.days && again.seconds == date.seconds);
    }
}

static void read_number(struct wf_arena *arena, struct wf_str input) {
    struct wf_number number;
    struct wf_decimal quick;
    wf_number_parse(input, WF_MARK_COMMA, &number);
    const bool parsed = wf_number_parse(input, WF_MARK_POINT, &number);
    char *padded = memcpy(WF_NEW_ARRAY(arena, char, input.len + 8), input.ptr, input.len);
    if (wf_number_quick((struct wf_str){padded, input.len}, &quick))
        assert(parsed && quick.units == number.value.units && quick.scale == number.value.scale);
}

void fuzz(struct wf_arena *arena, struct wf_str input) {
    input = wf_str_trim(input);
    read_date(input);
    read_number(arena, input);
}
