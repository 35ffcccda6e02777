#include "cli/render/turns.h"

#include "base/map.h"
#include "cli/render/describe.h"

void wf_page_runs_ahead(struct wf_page *page, const struct wf_cli *cli,
                        const struct wf_value *ahead) {
    const char *stuck = NULL;
    bool is_moving = false, was_cut_off = false;
    struct wf_map told = {.arena = &page->scratch};
    for (size_t i = 0; i < wf_count(ahead); i++) {
        const struct wf_value *other = ahead->items[i];
        const char *run = wf_field(other, "run"), *status = wf_field(other, "status");
        if (wf_map_entry(&told, wf_str_of(run))->number++)
            continue;
        wf_page_label(page, WF_NOTICE, "Queued");
        WF_PAGE_LINE(page, WF_PLAIN, "behind run %s (%s), for %s", run, status,
                     wf_field(other, "turn"));
        if (wf_text_equal(status, "running")) {
            is_moving = true;
        } else if (!stuck) {
            stuck = run;
            was_cut_off = wf_text_equal(status, "interrupted");
        }
    }
    if (!stuck || is_moving)
        return;
    wf_page_label(page, WF_ACCENT, "First");
    wf_page_command(page, wf_cli_command(cli, was_cut_off ? "resume" : "show", stuck, NULL),
                    was_cut_off ? "to finish that run" : "to see what that run needs");
    wf_page_label(page, WF_ACCENT, "Or");
    wf_page_command(page, wf_cli_command(cli, "cancel", stuck, NULL), "to end it");
}
