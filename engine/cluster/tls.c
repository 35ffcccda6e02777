#include "cluster/tls.h"

#include "base/curl.h"
#include "base/file.h"
#include "base/setting.h"

#include <strings.h>
#include <unistd.h>

static bool read_flag(const char *name, bool otherwise, bool *flag, struct wf_error *err) {
    const char *text = wf_setting(name, otherwise ? "true" : "false");
    *flag = strcasecmp(text, "true") == 0 || strcmp(text, "1") == 0;
    return *flag || strcasecmp(text, "false") == 0 || strcmp(text, "0") == 0 ||
           WF_FAIL(err, WF_ERR_INPUT, "%s takes true or false, not '%s'", name, text);
}

/* `short_name` is the command line's other name for the path. */
static bool read_pem(struct wf_pem *pem, const char *path_name, const char *data_name,
                     const char *short_name, struct wf_error *err) {
    pem->data = wf_setting(data_name, NULL);
    pem->path = wf_setting(path_name, pem->data ? NULL : wf_setting(short_name, NULL));
    if (pem->path && pem->data)
        return WF_FAIL(err, WF_ERR_INPUT, "set %s or %s, not both", path_name, data_name);
    if (pem->data && !strstr(pem->data, "-----BEGIN "))
        return WF_FAIL(err, WF_ERR_INPUT, "%s takes PEM text, which starts with -----BEGIN",
                       data_name);
    if (!pem->path || access(pem->path, R_OK) == 0)
        return true;
    wf_file_error(err, "read", pem->path);
    wf_error_hint(err, "check %s", wf_setting(path_name, NULL) ? path_name : short_name);
    return false;
}

static bool is_set(struct wf_pem pem) { return pem.path || pem.data; }

#define READ_PEM(pem, name, short_name)                                                            \
    read_pem(pem, "TEMPORAL_TLS_" name "_PATH", "TEMPORAL_TLS_" name "_DATA",                      \
             "TEMPORAL_TLS_" short_name, err)

bool wf_tls_read(struct wf_tls *tls, bool has_api_key, struct wf_error *err) {
    tls->server_name = wf_setting("TEMPORAL_TLS_SERVER_NAME", NULL);
    if (tls->server_name && tls->server_name[wf_word_length(tls->server_name, ".-")])
        return WF_FAIL(err, WF_ERR_INPUT, "TEMPORAL_TLS_SERVER_NAME takes a host's name, not '%s'",
                       tls->server_name);
    if (!READ_PEM(&tls->certificate, "CLIENT_CERT", "CERT") ||
        !READ_PEM(&tls->key, "CLIENT_KEY", "KEY") ||
        !READ_PEM(&tls->authority, "SERVER_CA_CERT", "CA") ||
        !read_flag("TEMPORAL_TLS_DISABLE_HOST_VERIFICATION", false, &tls->trusts_any_server, err))
        return false;
    return read_flag("TEMPORAL_TLS",
                     has_api_key || is_set(tls->certificate) || is_set(tls->key) ||
                         is_set(tls->authority) || tls->server_name || tls->trusts_any_server,
                     &tls->is_on, err);
}

static void set_pem(const struct wf_curl *curl, void *easy, struct wf_pem pem, CURLoption of_path,
                    CURLoption of_data) {
    if (pem.path)
        curl->easy_setopt(easy, of_path, pem.path);
    if (pem.data)
        curl->easy_setopt(easy, of_data,
                          &(struct curl_blob){(void *)pem.data, strlen(pem.data), CURL_BLOB_COPY});
}

void wf_tls_apply(const struct wf_tls *tls, const struct wf_curl *curl, void *easy) {
    set_pem(curl, easy, tls->certificate, CURLOPT_SSLCERT, CURLOPT_SSLCERT_BLOB);
    set_pem(curl, easy, tls->key, CURLOPT_SSLKEY, CURLOPT_SSLKEY_BLOB);
    set_pem(curl, easy, tls->authority, CURLOPT_CAINFO, CURLOPT_CAINFO_BLOB);
    if (tls->trusts_any_server) {
        curl->easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
        curl->easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
    }
}
