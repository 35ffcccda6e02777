/* Where a test's replay left the test (see app/testing/replay.h), in words. */
#ifndef WF_CLI_DIFFERENCE_H
#define WF_CLI_DIFFERENCE_H

#include "cli/page.h"

void wf_page_difference(struct wf_page *page, const struct wf_value *difference);

#endif
