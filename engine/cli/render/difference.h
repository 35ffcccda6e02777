/* Where a test's replay left the test (see replay/replay.h), in words. The terminal and the JUnit
 * file show the same text. */
#ifndef WF_CLI_RENDER_DIFFERENCE_H
#define WF_CLI_RENDER_DIFFERENCE_H

#include "cli/render/page.h"

void wf_page_difference(struct wf_page *page, const struct wf_value *difference);

#endif
