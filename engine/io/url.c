#include "io/http_loop.h"

#include "base/dynlib.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <idn2.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* libcurl would convert the name by the locale, which wfrun does not set. A name that cannot be
 * converted stays as it is, and is then not found. */
static const char *ascii_name(struct wf_arena *arena, const char *name) {
    static const struct wf_symbol symbols[] = {{"idn2_to_ascii_8z", 0}};
    __typeof__(idn2_to_ascii_8z) *convert;
    char *converted = NULL;
    if (wf_ascii_length(wf_str_of(name)) == strlen(name) ||
        !wf_dynlib_load("libidn2.so.0", symbols, 1, (void *)&convert, &(struct wf_error){0}) ||
        convert(name, &converted, IDN2_NONTRANSITIONAL | IDN2_NFC_INPUT) != IDN2_OK)
        return name;
    /* Some wide characters stand for a slash or an at sign, which would end the host. */
    if (!converted[wf_word_length(converted, ".-")])
        name = wf_strdup(arena, converted);
    free(converted);
    return name;
}

static bool needs_escape(const char *at) {
    if (*at == '%')
        return !isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2]);
    return (unsigned char)*at >= 0x80 || strchr(" \"<>`", *at);
}

const char *wf_url_tidy(struct wf_arena *arena, const char *text) {
    text = wf_trimmed(arena, wf_str_of(text));
    const size_t scheme = strcspn(text, ":/?#");
    const char *slashes = text + scheme + (text[scheme] == ':');
    const char *host = wf_starts_with(slashes, "//") ? slashes + 2 : text;
    const char *rest = host == text ? text : host + strcspn(host, "/?#");
    const char *user_end = memrchr(host, '@', (size_t)(rest - host));
    host = user_end ? user_end + 1 : host;
    const char *port = host == rest ? rest : host + strcspn(host, ":/?#");
    struct wf_buf url = {0};
    wf_buf_add(&url, text, (size_t)(host - text));
    wf_buf_puts(&url, ascii_name(arena, wf_strndup(arena, host, (size_t)(port - host))));
    wf_buf_add(&url, port, (size_t)(rest - port));
    for (; *rest; rest++) {
        if (needs_escape(rest))
            wf_url_encode(&url, (struct wf_str){rest, 1}, "");
        else
            wf_buf_putc(&url, *rest);
    }
    return wf_buf_finish(&url, arena);
}

const char *wf_url_resolve(struct wf_http *http, struct wf_arena *arena, const char *base,
                           const char *reference) {
    const struct wf_curl *curl = wf_http_curl(http, &(struct wf_error){0});
    if (!curl)
        return NULL;
    CURLU *parsed = curl->url();
    char *whole = NULL;
    if (curl->url_set(parsed, CURLUPART_URL, wf_url_tidy(arena, base), 0) == CURLUE_OK &&
        curl->url_set(parsed, CURLUPART_URL, wf_url_tidy(arena, reference), 0) == CURLUE_OK)
        curl->url_get(parsed, CURLUPART_URL, &whole, 0);
    const char *copy = wf_strdup(arena, whole);
    curl->free(whole);
    curl->url_cleanup(parsed);
    return copy;
}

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
    text = wf_url_tidy(arena, text);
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
            wf_error_hint(err, "it holds a line break, a tab, or a space in its host");
    }
    curl->url_cleanup(parsed);
    return code == CURLUE_OK;
}

static bool entry_matches(struct wf_arena *arena, const struct wf_url *url, const char *entry) {
    size_t length = strlen(entry);
    const char *colon = strrchr(entry, ':');
    if (colon && !strchr(colon, ']')) {
        char *end;
        if (strtol(colon + 1, &end, 10) != url->port || *end)
            return false;
        length = (size_t)(colon - entry);
    }
    const size_t star = wf_starts_with(entry, "*.") ? 2 : 0, host_length = strlen(url->host);
    const char *name = ascii_name(arena, wf_strndup(arena, entry + star, length - star));
    if (!star)
        return strcasecmp(url->host, name) == 0;
    const char *suffix =
        host_length > strlen(name) + 1 ? url->host + host_length - strlen(name) : NULL;
    return suffix && suffix[-1] == '.' && strcasecmp(suffix, name) == 0;
}

bool wf_url_matches(const struct wf_url *url, const struct wf_value *hosts) {
    struct wf_arena scratch = {0};
    bool matches = false;
    for (size_t i = 0; !matches && i < wf_count(hosts); i++) {
        const char *entry = wf_text(wf_at(hosts, i));
        matches = entry && entry_matches(&scratch, url, entry);
    }
    wf_arena_release(&scratch);
    return matches;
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
