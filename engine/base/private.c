#include "base/private.h"

#include "base/file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Larger than any key, and smaller than any state.db: closing that would drop SQLite's locks. */
enum { SMALLEST_KEY_BYTES = 32, LARGEST_KEY_BYTES = 16 << 10 };

static const char key_names[] =
    " id_rsa* id_dsa* id_ecdsa* id_ed25519* *_rsa *_dsa *_ecdsa *_ed25519 ssh_host_* *.key *.pem"
    " *.p8 *.p12 *.pfx *.pkcs12 *.jks *.keystore *.ppk *.kdbx *.keytab *.ovpn *.env *.tfstate"
    " *.tfstate.backup *.tfvars *.kubeconfig kubeconfig htpasswd _netrc credentials"
    " credentials.json *-credentials.json *_credentials.json client_secret.json client_secret_*"
    " service-account.json service_account.json token.json secrets.json secrets.yaml secrets.yml"
    " secrets.toml secring.gpg ";

/* As journal/folder.c has them. */
static const char state_names[] =
    " state.db* state.lock server.lock secret.key runs tenants"
    " tenant-secrets tool-lists delivered oauth-grants conversation-files ";

static bool holds(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path &&
           access(path, F_OK) == 0;
}

/* Other programs have a state.db too. */
bool wf_is_state_folder(const char *path) {
    return holds(path, "state.db") && (holds(path, "state.lock") || holds(path, "runs"));
}

/* For a state folder that is itself the folder to start from. */
static bool is_part_of_state(const char *path, const char *name) {
    if (!wf_name_matches(state_names, name))
        return false;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    return wf_is_state_folder(folder);
}

/* In a text about keys, no key follows the first line of one. */
static bool shows_private_key(const char *text) {
    static const char *const marks[] = {"PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"};
    for (size_t i = 0; i < WF_COUNT(marks); i++) {
        const char *first = strstr(text, marks[i]);
        if (first && strstr(first + 1, marks[i]))
            return true;
    }
    return wf_starts_with(text, "PuTTY-User-Key-File-") || strstr(text, "AGE-SECRET-KEY-1") ||
           (wf_starts_with(text, "-----BEGIN ") && strstr(text, marks[0]));
}

static bool is_key_file(const char *path, const char *name, const struct stat *status) {
    const bool by_name = wf_name_matches(key_names, name) && !wf_ends_with(name, ".pub");
    if (!S_ISREG(status->st_mode) || status->st_size < SMALLEST_KEY_BYTES ||
        status->st_size > LARGEST_KEY_BYTES)
        return by_name;
    char text[LARGEST_KEY_BYTES + 1];
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (fd < 0)
        return by_name;
    const ssize_t length = read(fd, text, LARGEST_KEY_BYTES);
    close(fd);
    text[length > 0 ? length : 0] = '\0';
    const bool is_certificate =
        wf_starts_with(text, "-----BEGIN CERTIFICATE-----") && !strstr(text, "PRIVATE KEY");
    return (by_name && !is_certificate) || shows_private_key(text);
}

const char *wf_private_kind(const char *path) {
    const char *name = wf_path_name(path);
    if (name[0] == '.')
        return "hidden";
    struct stat status;
    if (lstat(path, &status) != 0)
        status = (struct stat){0};
    if (is_part_of_state(path, name))
        return "part of a state folder";
    if (S_ISDIR(status.st_mode))
        return wf_is_state_folder(path) ? "a state folder" : NULL;
    return is_key_file(path, name, &status) ? "a key file" : NULL;
}

size_t wf_private_part(const char *path, size_t from, const char **kind) {
    char part[PATH_MAX];
    for (size_t end = from; path[end += strspn(path + end, "/")];) {
        end += strcspn(path + end, "/");
        snprintf(part, sizeof part, "%.*s", (int)end, path);
        *kind = wf_private_kind(part);
        if (*kind)
            return end;
    }
    return 0;
}
