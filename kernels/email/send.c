#include "email/email.h"

#include "base/curl.h"
#include "base/digest.h"
#include "base/setting.h"

#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* Below the toolspec's timeout, so that a stall before the message is sent is a plain failure. */
enum { CONNECT_SECONDS = 30, TOTAL_SECONDS = 270 };

struct server {
    const char *url, *host;
    bool tls;
};

struct delivery {
    struct wf_str unsent;
    char last_command[5];
    char refusal[400]; /* what was refused first, and the reply */
    int verdict;       /* the reply to the whole message; 0 without one */
};

bool wf_mail_needs_tls(const char *host, const char *tls) {
    struct in_addr address;
    const bool loopback =
        strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0 ||
        (inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
    return tls ? strcmp(tls, "off") != 0 : !loopback;
}

/* The URL may hold a password, so no message repeats it. */
static bool find_server(struct wf_arena *arena, const struct wf_curl *curl, struct server *server,
                        struct wf_error *err) {
    const char *url = wf_setting("SMTP_URL", NULL), *tls = wf_setting("SMTP_TLS", NULL);
    if (tls && strcmp(tls, "off") != 0 && strcmp(tls, "required") != 0)
        return WF_FAIL(err, WF_ERR_INPUT, "SMTP_TLS is '%s'; it can be required or off", tls);
    CURLU *parts = curl->url();
    char *host = NULL;
    const bool valid = url && (wf_starts_with(url, "smtp://") || wf_starts_with(url, "smtps://")) &&
                       curl->url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK &&
                       curl->url_get(parts, CURLUPART_HOST, &host, 0) == CURLUE_OK;
    if (valid) {
        *server = (struct server){url, wf_strdup(arena, host), wf_mail_needs_tls(host, tls)};
    } else {
        wf_error_set(err, WF_ERR_INPUT,
                     url ? "SMTP_URL is not an smtp:// or smtps:// address"
                         : "no mail server is set");
        wf_error_hint(err, "set SMTP_URL, as in smtp://mail.example.com:587, and SMTP_USER and "
                           "SMTP_PASSWORD if the server asks for them");
    }
    curl->free(host);
    curl->url_cleanup(parts);
    return valid;
}

static size_t give_text(char *buffer, size_t size, size_t count, void *context) {
    struct wf_str *unsent = &((struct delivery *)context)->unsent;
    const size_t length = unsent->len < size * count ? unsent->len : size * count;
    memcpy(buffer, unsent->ptr, length);
    *unsent = (struct wf_str){unsent->ptr + length, unsent->len - length};
    return length;
}

/* libcurl's result does not tell a refused message from one that got no answer; the dialogue does.
 */
static int note_traffic(CURL *handle, curl_infotype type, char *text, size_t length,
                        void *context) {
    (void)handle;
    struct delivery *delivery = context;
    if (type == CURLINFO_HEADER_OUT && length >= 4)
        memcpy(delivery->last_command, text, 4);
    if (type != CURLINFO_HEADER_IN || length < 3 || text[0] < '2' || text[0] > '5')
        return 0;
    if (!delivery->unsent.len && !delivery->verdict && strcmp(delivery->last_command, "DATA") == 0)
        delivery->verdict = text[0] - '0';
    if (text[0] >= '4' && !delivery->refusal[0] && strcmp(delivery->last_command, "EHLO") != 0) {
        const struct wf_str reply = wf_str_trim((struct wf_str){text, length});
        snprintf(delivery->refusal, sizeof delivery->refusal, "%s: %.*s",
                 strcmp(delivery->last_command, "RCPT") == 0   ? "a recipient"
                 : strcmp(delivery->last_command, "MAIL") == 0 ? "the sender"
                 : strcmp(delivery->last_command, "DATA") == 0 ? "the message"
                                                               : "the connection",
                 (int)reply.len, reply.ptr);
    }
    return 0;
}

static CURLcode transfer(struct wf_arena *arena, const struct wf_curl *curl,
                         const struct server *server, const struct wf_mail *mail,
                         struct delivery *delivery, char reason[CURL_ERROR_SIZE]) {
    CURL *handle = curl->easy_init();
    if (!handle)
        return CURLE_FAILED_INIT;
    struct curl_slist *recipients = NULL;
    for (size_t i = 0; i < mail->recipients->count; i++)
        recipients = curl->slist_append(
            recipients, wf_format(arena, "<%s>", wf_text(mail->recipients->items[i])));
    curl->easy_setopt(handle, CURLOPT_URL, server->url);
    curl->easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "smtp,smtps");
    curl->easy_setopt(handle, CURLOPT_PROXY, "");
    curl->easy_setopt(handle, CURLOPT_USE_SSL,
                      (long)(server->tls ? CURLUSESSL_ALL : CURLUSESSL_NONE));
    if (wf_setting("SMTP_CA_FILE", NULL))
        curl->easy_setopt(handle, CURLOPT_CAINFO, wf_setting("SMTP_CA_FILE", NULL));
    curl->easy_setopt(handle, CURLOPT_USERNAME, wf_setting("SMTP_USER", NULL));
    curl->easy_setopt(handle, CURLOPT_PASSWORD, wf_setting("SMTP_PASSWORD", NULL));
    curl->easy_setopt(handle, CURLOPT_MAIL_FROM, wf_format(arena, "<%s>", mail->sender));
    curl->easy_setopt(handle, CURLOPT_MAIL_RCPT, recipients);
    curl->easy_setopt(handle, CURLOPT_UPLOAD, 1L);
    curl->easy_setopt(handle, CURLOPT_READFUNCTION, give_text);
    curl->easy_setopt(handle, CURLOPT_READDATA, delivery);
    curl->easy_setopt(handle, CURLOPT_VERBOSE, 1L);
    curl->easy_setopt(handle, CURLOPT_DEBUGFUNCTION, note_traffic);
    curl->easy_setopt(handle, CURLOPT_DEBUGDATA, delivery);
    curl->easy_setopt(handle, CURLOPT_ERRORBUFFER, reason);
    curl->easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl->easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl->easy_setopt(handle, CURLOPT_TIMEOUT, (long)TOTAL_SECONDS);
    signal(SIGPIPE, SIG_IGN);
    const CURLcode code = curl->easy_perform(handle);
    curl->easy_setopt(handle, CURLOPT_VERBOSE, 0L);
    curl->easy_cleanup(handle);
    curl->slist_free_all(recipients);
    return code;
}

static void hint_cause(CURLcode code, const char *refusal, struct wf_error *err) {
    if (code == CURLE_LOGIN_DENIED || strstr(refusal, ": 530"))
        wf_error_hint(err, "check SMTP_USER and SMTP_PASSWORD");
    else if (code == CURLE_USE_SSL_FAILED)
        wf_error_hint(err, "the server offers no TLS; use one that does, or set SMTP_TLS=off to "
                           "send the message and the password unencrypted");
    else if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
        wf_error_hint(err, "for a private authority, set SMTP_CA_FILE to its certificate");
    else if (refusal[0])
        wf_error_hint(err, "nothing was sent to anyone; a 4xx reply may pass on a later try");
    else
        wf_error_hint(err, "nothing was sent; check SMTP_URL (port 465 takes smtps://, and 587 "
                           "takes smtp://)");
}

static bool deliver(struct wf_kernel_call *call, const struct wf_curl *curl,
                    const struct server *server, const struct wf_mail *mail, struct wf_error *err) {
    struct delivery delivery = {.unsent = {mail->text.data, mail->text.length}};
    char reason[CURL_ERROR_SIZE] = "";
    const CURLcode code = transfer(call->arena, curl, server, mail, &delivery, reason);
    if (code == CURLE_OK || delivery.verdict == 2)
        return true;
    const char *cause = reason[0] ? reason : curl->easy_strerror(code);
    call->in_doubt = !delivery.unsent.len && delivery.verdict < 4;
    if (call->in_doubt) {
        wf_error_set(err, WF_ERR_TOOL, "%s got the whole message but never answered: %s",
                     server->host, cause);
        wf_error_hint(err,
                      "it may have been delivered; look for Message-ID %s in the server's log "
                      "or the recipient's mailbox",
                      mail->id);
        return false;
    }
    if (delivery.refusal[0])
        wf_error_set(err, WF_ERR_TOOL, "%s refused %s", server->host,
                     wf_text_printable(call->arena, delivery.refusal, false));
    else
        wf_error_set(err, WF_ERR_TOOL, "cannot send mail through %s: %s", server->host, cause);
    hint_cause(code, delivery.refusal, err);
    return false;
}

const struct wf_value *wf_kernel_email_send(struct wf_kernel_call *call, struct wf_error *err) {
    struct wf_arena *arena = call->arena;
    const char *key = wf_setting("WFRUN_IDEMPOTENCY_KEY", NULL);
    struct wf_curl curl;
    struct server server;
    struct wf_mail mail = {0};
    const bool sent = wf_curl_load(&curl, err) && find_server(arena, &curl, &server, err) &&
                      wf_mail_compose(arena, call->args, wf_setting("SMTP_FROM", NULL),
                                      key ? key : wf_random_hex(arena, 32), &mail, err) &&
                      deliver(call, &curl, &server, &mail, err);
    wf_buf_free(&mail.text);
    if (!sent)
        return NULL;
    const int64_t others = (int64_t)mail.recipients->count - 1;
    return WF_OBJECT_OF(
        arena, {"message_id", wf_string(arena, mail.id)}, {"recipients", mail.recipients},
        {"summary", wf_stringf(arena, "Sent \"%s\" to %s%s%s.", wf_get_text(call->args, "subject"),
                               wf_text(mail.recipients->items[0]), others ? " and " : "",
                               others ? wf_counted(arena, others, "other") : "")});
}
