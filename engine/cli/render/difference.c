#include "cli/render/difference.h"

#include "base/json.h"

enum { INDENT = 2, SHOWN_BYTES = 2000 };

static void put_side(struct wf_page *page, enum wf_style style, const char *label,
                     const struct wf_value *value) {
    wf_page_pad(page, INDENT + 2);
    WF_PAGE_LINE(page, style, "%-9s %s", label,
                 value ? wf_json_brief(&page->scratch, value, SHOWN_BYTES) : "nothing");
}

void wf_page_difference(struct wf_page *page, const struct wf_value *difference) {
    const char *step = wf_get_text(difference, "step"), *at = wf_get_text(difference, "at");
    wf_page_pad(page, INDENT);
    if (wf_get(difference, "line"))
        wf_page_put(page, WF_DIM, "%s:%lld: ", wf_field(difference, "file"),
                    (long long)wf_get_int(difference, "line", 0));
    if (step)
        wf_page_put(page, WF_BOLD, "step %s: ", step);
    WF_PAGE_LINE(page, WF_PLAIN, "%s", wf_field(difference, "message"));
    if (at) {
        wf_page_pad(page, INDENT + 2);
        WF_PAGE_LINE(page, WF_PLAIN, "%-9s %s", "at", at);
        put_side(page, WF_GOOD, "expected", wf_get(difference, "expected"));
    }
    if (at || wf_get(difference, "actual"))
        put_side(page, WF_BAD, "actual", wf_get(difference, "actual"));
    if (wf_get_text(difference, "hint")) {
        wf_page_pad(page, INDENT);
        WF_PAGE_LINE(page, WF_DIM, "hint: %s", wf_field(difference, "hint"));
    }
}
