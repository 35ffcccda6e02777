#include "base/curl.h"

#include "base/dynlib.h"

#define SYMBOL(name) {"curl_" #name, offsetof(struct wf_curl, name)},

bool wf_curl_load(struct wf_curl *curl, struct wf_error *err) {
    static const struct wf_symbol symbols[] = {WF_CURL_FUNCTIONS(SYMBOL)};
    if (!wf_dynlib_load("libcurl.so.4", symbols, WF_COUNT(symbols), curl, err))
        return false;
    const curl_version_info_data *found = curl->version_info(CURLVERSION_NOW);
    if (found->version_num < WF_LEAST_CURL_NUMBER)
        return WF_FAIL(err, WF_ERR_HTTP, "wfrun needs libcurl " WF_LEAST_CURL " or later, not %s",
                       found->version);
    const CURLcode code = curl->global_init(CURL_GLOBAL_DEFAULT);
    return code == CURLE_OK ||
           WF_FAIL(err, WF_ERR_HTTP, "cannot start libcurl: %s", curl->easy_strerror(code));
}
