#include "gate/secret_names.h"

#include <ctype.h>

enum { LONGEST_NAME = 64 };

#define ENDS_WITH(name, ...) ends_with_any(name, (const char *const[]){__VA_ARGS__, NULL})

static bool ends_with_any(const char *name, const char *const *endings) {
    while (*endings && !wf_ends_with(name, *endings))
        endings++;
    return *endings != NULL;
}

/* A place in a list, a word of a text, or the name of a request. */
static bool is_ordinary_token(const char *name) {
    static const char *const words[] = {"page",  "paging", "pagination", "cursor",  "continu",
                                        "next",  "prev",   "sync",       "resum",   "idempoten",
                                        "delta", "scroll", "change",     "forward", "backward"};
    for (size_t i = 0; i < WF_COUNT(words); i++)
        if (strstr(name, words[i]))
            return true;
    return ENDS_WITH(name, "starttoken", "startingtoken", "stoptoken", "endtoken", "eostoken",
                     "bostoken", "padtoken", "unktoken", "masktoken", "pertoken", "requesttoken");
}

/* Every field of every output is asked about, so most names must be ruled out at once. These are
 * the last three letters of the endings below. */
static bool may_end_a_secret_name(struct wf_str name) {
    static const char tails[][4] = {"ken", "ord", "swd", "ase", "ret", "key", "ing", "ion",
                                    "ial", "als", "kie", "pwd", "jwt", "rer", "ass"};
    const char *end = name.ptr + name.len;
    const char tail[4] = {(char)(end[-3] | 0x20), (char)(end[-2] | 0x20), (char)(end[-1] | 0x20)};
    for (size_t i = 0; i < WF_COUNT(tails); i++)
        if (memcmp(tails[i], tail, sizeof tail) == 0)
            return true;
    return false;
}

enum wf_name_sense wf_sense_of_name(struct wf_str name) {
    if (name.len < 3 || name.len > LONGEST_NAME || !may_end_a_secret_name(name) ||
        WF_IS_ONE_OF(name.ptr, "PWD", "OLDPWD"))
        return WF_NAME_ORDINARY;
    char plain[LONGEST_NAME + 1] = "";
    for (size_t i = 0, length = 0; i < name.len; i++)
        if (isalnum((unsigned char)name.ptr[i]))
            plain[length++] = (char)tolower((unsigned char)name.ptr[i]);
    if (wf_ends_with(plain, "token")) {
        if (ENDS_WITH(plain, "accesstoken", "refreshtoken", "idtoken", "authtoken", "apitoken",
                      "bearertoken", "sessiontoken", "securitytoken", "privatetoken", "secrettoken",
                      "bottoken"))
            return WF_NAME_SECRET;
        return is_ordinary_token(plain) ? WF_NAME_ORDINARY : WF_NAME_MAY_BE_SECRET;
    }
    if (ENDS_WITH(plain, "password", "passwd", "passphrase", "clientsecret", "apisecret",
                  "appsecret", "apikey", "secretkey", "privatekey", "accesskey", "signingkey",
                  "encryptionkey", "subscriptionkey", "authkey"))
        return WF_NAME_SECRET;
    return ENDS_WITH(plain, "secret", "secretstring", "authorization", "credential", "credentials",
                     "cookie", "pwd", "jwt", "bearer", "dbpass", "smtppass")
               ? WF_NAME_MAY_BE_SECRET
               : WF_NAME_ORDINARY;
}

struct wf_str wf_url_password(struct wf_str text) {
    const size_t scheme = text.len ? wf_word_length(text.ptr, "+.-:") : 0;
    if (!scheme || text.ptr[scheme - 1] != ':' || !wf_starts_with(text.ptr + scheme, "//"))
        return (struct wf_str){"", 0};
    const char *user = text.ptr + scheme + 2;
    /* libpq takes a password as an option too, and one with a bare ? or #. A bare / is a typo. */
    const bool is_postgres = wf_starts_with(text.ptr, "postgres");
    const char *option = is_postgres ? strstr(user, "password=") : NULL;
    if (option && strchr("?&", option[-1])) {
        option += strlen("password=");
        return (struct wf_str){option, strcspn(option, "& \n")};
    }
    const char *at = memrchr(user, '@', strcspn(user, is_postgres ? "/\n" : "/?# \n"));
    at = at || !is_postgres ? at : memchr(user, '@', strcspn(user, "? \n"));
    const char *colon = at ? memchr(user, ':', (size_t)(at - user)) : NULL;
    return colon ? (struct wf_str){colon + 1, (size_t)(at - colon - 1)} : (struct wf_str){"", 0};
}
