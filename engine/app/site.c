#include "app/site.h"

#include "base/text.h"

#include <stdlib.h>

const char *wf_site(struct wf_arena *arena, const char *given, const char *otherwise) {
    const char *variable = getenv(WF_SITE_VARIABLE);
    const char *site = given ? given : variable && variable[0] ? variable : otherwise;
    size_t length = site ? strlen(site) : 0;
    while (length && site[length - 1] == '/')
        length--;
    return site ? wf_strndup(arena, site, length) : NULL;
}

bool wf_check_site(const char *site, struct wf_error *err) {
    if (!site || ((wf_starts_with(site, "http://") || wf_starts_with(site, "https://")) &&
                  !strpbrk(site, " \t\r\n?#")))
        return true;
    wf_error_set(err, WF_ERR_INPUT, "'%s' cannot be the server's public address", site);
    wf_error_hint(err, "give --public-url or " WF_SITE_VARIABLE
                       " as a browser would open it, such as https://flows.example.com");
    return false;
}
