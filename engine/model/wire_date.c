/* Dates as a model copies them from its prompt. A grammar that wants the year first makes
 * "15.01.2027" the year 1501, so no server is given one, and the date is read here. */
#include "base/spelling.h"
#include "base/written_date.h"
#include "model/wire_schema.h"

#define DIGITS "0123456789"

static bool read_in_full(struct wf_str text, enum wf_date_order order, struct wf_date *date) {
    char written[WF_DATE_TEXT], folded[WF_LONGEST_SPELLING];
    if (!wf_date_parse(text, (struct wf_date_rules){.order = order}, date) || date->lacks_day)
        return false;
    /* In "15.01.27" or "15-17 May", any number may be the year. */
    wf_date_text(date, false, written);
    written[strcspn(written, "-")] = '\0';
    return wf_spelling_fold(text, folded) && strstr(folded, written);
}

/* As a set of bits: the orders that only one reading of a date in `text` fits. */
static unsigned orders_in(const char *text, char separator) {
    const char members[] = {'0', '1', '2', '3', '4', '5', '6', '7', '8', '9', separator, '\0'};
    unsigned orders = 0;
    for (size_t length; (text = strpbrk(text, DIGITS)); text += length) {
        length = strspn(text, members);
        struct wf_date date;
        if (read_in_full((struct wf_str){text, length}, WF_DMY, &date) && date.shows <= WF_MDY)
            orders |= 1U << date.shows;
    }
    return orders;
}

/* As a column settles it. Only a text that holds the date says how its writer orders them. */
static unsigned orders_beside(const char *date, const struct wf_value *messages) {
    const char *separator = strpbrk(date, "./-");
    unsigned orders = 0;
    for (size_t i = 0; separator && i < wf_count(messages); i++) {
        const char *text = wf_get_text(messages->items[i], "content");
        if (text && !wf_text_equal(wf_get_text(messages->items[i], "role"), "assistant") &&
            strstr(text, date))
            orders |= orders_in(text, *separator);
    }
    return orders;
}

/* In "9:30-10:30" the second time is the end, and no offset from UTC. After seconds it is one. */
static bool may_be_span(const char *text) {
    const char *minutes = strchr(text, ':');
    return minutes && minutes[1 + strspn(minutes + 1, DIGITS)] != ':' && strchr(minutes, '-') &&
           !strcasestr(minutes, "GMT") && !strcasestr(minutes, "UTC");
}

const struct wf_value *wf_read_written_date(struct wf_arena *arena, const char *format,
                                            const struct wf_value *text,
                                            const struct wf_value *messages) {
    struct wf_date date;
    struct wf_time time;
    const bool has_time = wf_text_equal(format, "date-time");
    if (!(has_time || wf_text_equal(format, "date")) ||
        (has_time && wf_time_read(text->string, &time) && strchr(text->string.ptr, 'T')) ||
        !read_in_full(text->string, WF_DMY, &date))
        return text;
    if (date.shows == WF_ORDER_EITHER) {
        const unsigned orders = orders_beside(text->string.ptr, messages);
        if (orders != 1U << WF_DMY &&
            !(orders == 1U << WF_MDY && read_in_full(text->string, WF_MDY, &date)))
            return text;
    }
    char buffer[WF_DATE_TEXT];
    const struct wf_str written = wf_date_text(&date, has_time, buffer);
    if (!has_time)
        return wf_string_n(arena, written);
    return wf_time_read(written, &time) && time.has_offset && !may_be_span(text->string.ptr)
               ? wf_string(arena, wf_time_text(arena, time))
               : text;
}
