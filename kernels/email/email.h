/* email.send: compose.c writes a MIME message, and send.c hands it to an SMTP server. What a caller
 * wrote is checked or encoded, so none of it can become a header or a command. */
#ifndef WF_EMAIL_EMAIL_H
#define WF_EMAIL_EMAIL_H

#include "base/buf.h"
#include "kernel.h"

wf_kernel wf_kernel_email_send;

/* A message and its envelope. */
struct wf_mail {
    const char *sender, *id;
    const struct wf_value *recipients; /* bare addresses, each once */
    struct wf_buf text;                /* 7-bit, in lines that end in CRLF */
};

/* From the arguments of email.send. The same `key` gives the same Message-ID. The caller frees
 * `mail->text`, after a failure too. */
bool wf_mail_compose(struct wf_arena *arena, const struct wf_value *args, const char *default_from,
                     const char *key, struct wf_mail *mail, struct wf_error *err);

/* html.c. Markdown as HTML in which nothing runs or is fetched, and any HTML as plain text. */
bool wf_mail_render(struct wf_arena *arena, const struct wf_value *markdown, struct wf_str *html,
                    struct wf_error *err);
struct wf_str wf_mail_text_of(struct wf_arena *arena, const char *html);

/* Whether mail for the server `host` has to travel encrypted. `setting` is SMTP_TLS, or NULL. */
bool wf_mail_needs_tls(const char *host, const char *setting);

#endif
