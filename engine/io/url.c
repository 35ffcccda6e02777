#include "io/http_loop.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const char *lower_part(const struct wf_curl *curl, struct wf_arena *arena, CURLU *parsed,
                              CURLUPart which) {
    char *part = NULL;
    curl->url_get(parsed, which, &part, CURLU_DEFAULT_PORT);
    char *copy = wf_strdup(arena, part ? part : "");
    curl->free(part);
    for (char *c = copy; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return copy;
}

bool wf_url_parse(struct wf_http *http, struct wf_arena *arena, const char *text,
                  struct wf_url *url, struct wf_error *err) {
    if (strncasecmp(text, "http://", 7) != 0 && strncasecmp(text, "https://", 8) != 0)
        return WF_FAIL(err, WF_ERR_HTTP, "the URL does not start with http:// or https://");
    const struct wf_curl *curl = wf_http_curl(http, err);
    if (!curl)
        return false;
    CURLU *parsed = curl->url();
    const CURLUcode code = curl->url_set(parsed, CURLUPART_URL, text, 0);
    if (code == CURLUE_OK) {
        url->scheme = lower_part(curl, arena, parsed, CURLUPART_SCHEME);
        url->host = lower_part(curl, arena, parsed, CURLUPART_HOST);
        url->port = (int)strtol(lower_part(curl, arena, parsed, CURLUPART_PORT), NULL, 10);
    } else {
        wf_error_set(err, WF_ERR_HTTP, "the URL is not valid: %s", curl->url_strerror(code));
        if (strpbrk(text, " \t\r\n"))
            wf_error_hint(err, "it holds a space or a line break; a space is written %%20");
    }
    curl->url_cleanup(parsed);
    return code == CURLUE_OK;
}

static bool entry_matches(const struct wf_url *url, const char *entry) {
    size_t length = strlen(entry);
    const char *colon = strrchr(entry, ':');
    if (colon && !strchr(colon, ']')) {
        char *end;
        if (strtol(colon + 1, &end, 10) != url->port || *end)
            return false;
        length = (size_t)(colon - entry);
    }
    const size_t host_length = strlen(url->host);
    if (!wf_starts_with(entry, "*."))
        return host_length == length && strncasecmp(url->host, entry, length) == 0;
    const size_t suffix = length - 1;
    return host_length > suffix &&
           strncasecmp(url->host + host_length - suffix, entry + 1, suffix) == 0;
}

bool wf_url_matches(const struct wf_url *url, const struct wf_value *hosts) {
    for (size_t i = 0; i < wf_count(hosts); i++) {
        const char *entry = wf_text(wf_at(hosts, i));
        if (entry && entry_matches(url, entry))
            return true;
    }
    return false;
}

bool wf_url_is_loopback(const struct wf_url *url) {
    unsigned char address[4];
    if (inet_pton(AF_INET, url->host, address) == 1)
        return address[0] == 127 || wf_text_equal(url->host, "0.0.0.0");
    return wf_text_equal(url->host, "localhost") || wf_ends_with(url->host, ".localhost") ||
           wf_text_equal(url->host, "[::1]");
}

static bool is_private_ipv4(const unsigned char *bytes) {
    const unsigned first = bytes[0], second = bytes[1];
    return first == 0 || first == 10 || first == 127 || first >= 224 ||
           (first == 100 && second >> 6 == 1) || (first == 169 && second == 254) ||
           (first == 172 && second >> 4 == 1) || (first == 192 && second == 168) ||
           (first == 192 && second == 0 && bytes[2] == 0);
}

bool wf_address_is_private(const char *address) {
    static const unsigned char zeros[10], translated[12] = {0, 0x64, 0xFF, 0x9B};
    unsigned char bytes[16];
    if (inet_pton(AF_INET, address, bytes) == 1)
        return is_private_ipv4(bytes);
    if (inet_pton(AF_INET6, address, bytes) != 1)
        return false;
    if (memcmp(bytes, zeros, sizeof zeros) == 0 ||
        memcmp(bytes, translated, sizeof translated) == 0)
        return is_private_ipv4(bytes + 12);
    return bytes[0] >= 0xFC;
}

bool wf_url_is_private(const struct wf_url *url) {
    char address[INET6_ADDRSTRLEN];
    const char *host = url->host + (url->host[0] == '[');
    snprintf(address, sizeof address, "%.*s", (int)strcspn(host, "]%"), host);
    return wf_text_equal(url->host, "localhost") || wf_address_is_private(address);
}

const char *wf_url_authority(struct wf_arena *arena, const struct wf_url *url) {
    const int usual = wf_text_equal(url->scheme, "https") ? 443 : 80;
    return url->port == usual ? url->host : wf_format(arena, "%s:%d", url->host, url->port);
}

void wf_url_encode(struct wf_buf *out, struct wf_str text) {
    for (size_t i = 0; i < text.len; i++) {
        const unsigned char byte = (unsigned char)text.ptr[i];
        if (byte && byte < 0x80 && (isalnum(byte) || strchr("-._~", byte)))
            wf_buf_putc(out, (char)byte);
        else
            wf_buf_printf(out, "%%%02X", byte);
    }
}
