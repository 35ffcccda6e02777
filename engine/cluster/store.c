#include "cluster/store.h"

#include "base/curl.h"
#include "base/file.h"
#include "base/setting.h"

#include <fcntl.h>
#include <stdio.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define BUCKET_PREFIX "s3://"
enum { HASH_DIGITS = 64, MOST_TRIES = 4, PAUSE_MS = 250, STALLED_SECONDS = 60 };
/* A small object is sent sooner than it is asked for. */
enum { FRESH_SECONDS = 3600, ASKED_FOR_FROM_BYTES = 64 << 10 };
enum { COPY_BYTES = 1 << 30, LARGEST_VALUE_BYTES = 1 << 30, LARGEST_ERROR_BYTES = 1 << 20 };

static const char *without_last_slash(struct wf_arena *arena, const char *text) {
    return wf_strndup(arena, text, strlen(text) - wf_ends_with(text, "/"));
}

static const char *endpoint_in(struct wf_arena *arena, const char *region) {
    const char *amazons = wf_format(arena, "https://s3.%s.amazonaws.com%s", region,
                                    wf_starts_with(region, "cn-") ? ".cn" : "");
    if (strcasecmp(wf_setting("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "false"), "true") == 0)
        return amazons;
    return wf_setting("AWS_ENDPOINT_URL_S3", wf_setting("AWS_ENDPOINT_URL", amazons));
}

bool wf_store_open(struct wf_store *store, struct wf_arena *arena, struct wf_http *http,
                   struct wf_error *err) {
    const char *place = wf_setting("WFRUN_STORE", NULL);
    *store = (struct wf_store){.http = http, .place = place};
    if (!place || !strstr(place, "://"))
        return !place || access(place, W_OK) == 0 ||
               wf_file_error(err, "write to the folder of WFRUN_STORE,", place);
    const char *region = wf_setting("AWS_REGION", wf_setting("AWS_DEFAULT_REGION", "us-east-1"));
    const char *endpoint = endpoint_in(arena, region);
    store->authority = wf_setting("AWS_CA_BUNDLE", NULL);
    store->signature = wf_format(arena, "aws:amz:%s:s3", region);
    store->key_id = wf_setting("AWS_ACCESS_KEY_ID", NULL);
    store->secret = wf_setting("AWS_SECRET_ACCESS_KEY", NULL);
    store->token = wf_setting("AWS_SESSION_TOKEN", NULL);
    if (!wf_starts_with(place, BUCKET_PREFIX))
        return WF_FAIL(err, WF_ERR_INPUT, "WFRUN_STORE takes a folder, or s3://BUCKET/PREFIX");
    store->place = wf_format(arena, "%s/%s", without_last_slash(arena, endpoint),
                             without_last_slash(arena, place + strlen(BUCKET_PREFIX)));
    return (store->key_id && store->secret) ||
           WF_FAIL(err, WF_ERR_INPUT, "%s needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
                   place);
}

static bool exists(const struct wf_store *store, struct wf_error *err) {
    if (store->place)
        return true;
    wf_error_set(err, WF_ERR_CLUSTER, "there is no store for files and large values");
    wf_error_hint(err, "set WFRUN_STORE, for the run and for its workers, to a shared folder or "
                       "to s3://BUCKET/PREFIX");
    return false;
}

struct transfer {
    const struct wf_store *store;
    const char *method, *hash;
    struct wf_str body; /* of a PUT */
    int sink;           /* of a GET; else -1 */
    struct curl_slist *headers;
    const struct wf_value *reply_headers;
};

static size_t write_to_sink(char *bytes, size_t unit, size_t count, void *context) {
    const struct transfer *transfer = context;
    return wf_fd_write(transfer->sink, (struct wf_str){bytes, unit * count}) ? unit * count : 0;
}

static void sign(const void *context, const struct wf_curl *curl, void *easy) {
    const struct transfer *transfer = context;
    /* In place of the usual ones, whose removals ("Expect:") libcurl 7.88 would sign too. */
    curl->easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
    curl->easy_setopt(easy, CURLOPT_AWS_SIGV4, transfer->store->signature);
    curl->easy_setopt(easy, CURLOPT_USERNAME, transfer->store->key_id);
    curl->easy_setopt(easy, CURLOPT_PASSWORD, transfer->store->secret);
    curl->easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl->easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, (long)STALLED_SECONDS);
    if (transfer->store->authority)
        curl->easy_setopt(easy, CURLOPT_CAINFO, transfer->store->authority);
    if (transfer->sink < 0)
        return;
    curl->easy_setopt(easy, CURLOPT_WRITEFUNCTION, write_to_sink);
    curl->easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
}

static void add_header(struct transfer *transfer, struct wf_arena *arena, const char *name,
                       const char *value) {
    if (!value)
        return;
    struct curl_slist *line = WF_NEW(arena, struct curl_slist);
    *line = (struct curl_slist){wf_format(arena, "%s: %s", name, value), transfer->headers};
    transfer->headers = line;
}

static bool ask_bucket(struct transfer *transfer, struct wf_arena *arena, struct wf_wait wait,
                       struct wf_error *err) {
    const struct wf_store *store = transfer->store;
    const struct wf_digest of_nothing = wf_digest_bytes(wf_str_of(""));
    add_header(transfer, arena, "Content-Type", "application/octet-stream");
    add_header(transfer, arena, "x-amz-content-sha256",
               transfer->body.ptr ? transfer->hash : of_nothing.hex);
    add_header(transfer, arena, "x-amz-security-token", store->token);
    const struct wf_http_request request = {
        .method = transfer->method,
        .url = wf_format(arena, "%s/%s", store->place, transfer->hash),
        .body = transfer->body,
        .max_bytes = LARGEST_ERROR_BYTES,
        .tune = sign,
        .tune_context = transfer};
    for (int try = 1;; try++) {
        struct wf_http_reply reply;
        if (transfer->sink >= 0 &&
            (ftruncate(transfer->sink, 0) != 0 || lseek(transfer->sink, 0, SEEK_SET) != 0))
            return wf_file_error(err, "make room for", transfer->hash);
        const bool answered = wf_http_call(store->http, arena, &request, wait, &reply, err);
        if (answered && reply.status / 100 == 2) {
            transfer->reply_headers = reply.headers;
            return true;
        }
        if (answered) {
            wf_error_set(err, WF_ERR_CLUSTER, "the store answered HTTP %d to %s %s", reply.status,
                         request.method, request.url);
            wf_error_hint(err, "check WFRUN_STORE and the AWS_ variables, here and on the workers");
        }
        if ((answered && reply.status < 500) || try == MOST_TRIES ||
            !wf_sleep(wait, PAUSE_MS << try))
            return false;
    }
}

/* 0 when the header has none. */
static time_t time_in(const struct wf_value *headers, const char *name) {
    const char *text = wf_get_text(headers, name);
    struct tm parts = {0};
    return text && strptime(text, "%a, %d %b %Y %H:%M:%S GMT", &parts) ? timegm(&parts) : 0;
}

/* A bucket expires an object by when it was last written, so an old one is written again. */
static bool has_fresh_copy(const struct wf_store *store, struct wf_arena *arena, const char *hash,
                           struct wf_wait wait) {
    struct transfer head = {store, "HEAD", hash, .sink = -1};
    if (!ask_bucket(&head, arena, wait, &(struct wf_error){0}))
        return false;
    const time_t written = time_in(head.reply_headers, "last-modified");
    const time_t now = time_in(head.reply_headers, "date");
    return written && now && now - written < FRESH_SECONDS;
}

bool wf_store_put(const struct wf_store *store, struct wf_str bytes, struct wf_wait wait,
                  struct wf_digest *hash, struct wf_error *err) {
    if (!exists(store, err))
        return false;
    *hash = wf_digest_bytes(bytes);
    struct wf_arena scratch = {0};
    bool ok;
    if (store->signature) {
        ok = (bytes.len > ASKED_FOR_FROM_BYTES &&
              has_fresh_copy(store, &scratch, hash->hex, wait)) ||
             ask_bucket(&(struct transfer){store, "PUT", hash->hex, bytes, .sink = -1}, &scratch,
                        wait, err);
    } else {
        /* Its time is that of its last use, so that old ones can be swept away. */
        const char *path = wf_path_join(&scratch, store->place, hash->hex);
        ok = utimensat(AT_FDCWD, path, NULL, 0) == 0 || wf_file_replace(path, bytes, err);
    }
    wf_arena_release(&scratch);
    return ok;
}

static bool copy(int from, int to) {
    ssize_t moved;
    while ((moved = sendfile(to, from, NULL, COPY_BYTES)) > 0)
        continue;
    return moved == 0;
}

/* Through a copy of its own: a mapped file that shrinks, as a log may, would kill the process. */
bool wf_store_put_file(const struct wf_store *store, const char *path, struct wf_wait wait,
                       struct wf_digest *hash, struct wf_error *err) {
    if (!exists(store, err))
        return false;
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const int snapshot = open(wf_setting("TMPDIR", "/tmp"), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    const off_t size =
        fd >= 0 && snapshot >= 0 && copy(fd, snapshot) ? lseek(snapshot, 0, SEEK_END) : -1;
    void *bytes = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, snapshot, 0) : "";
    const bool ok = size >= 0 && bytes != MAP_FAILED
                        ? wf_store_put(store, (struct wf_str){bytes, (size_t)size}, wait, hash, err)
                        : wf_file_error(err, "copy", path);
    if (size > 0 && bytes != MAP_FAILED)
        munmap(bytes, (size_t)size);
    if (fd >= 0)
        close(fd);
    if (snapshot >= 0)
        close(snapshot);
    return ok;
}

static bool copy_from_folder(const char *path, int sink, struct wf_error *err) {
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const bool ok = (fd >= 0 && copy(fd, sink)) || wf_file_error(err, "fetch", path);
    if (fd >= 0)
        close(fd);
    else
        wf_error_hint(err, "WFRUN_STORE must be the same folder for the run and for its workers");
    return ok;
}

static bool fetch(const struct wf_store *store, struct wf_arena *arena, const char *hash, int sink,
                  struct wf_wait wait, struct wf_error *err) {
    if (!hash || strlen(hash) != HASH_DIGITS || hash[strspn(hash, "0123456789abcdef")])
        return WF_FAIL(err, WF_ERR_CLUSTER, "a stored file is named by something that is no hash");
    if (!exists(store, err) ||
        !(store->signature
              ? ask_bucket(&(struct transfer){store, "GET", hash, .sink = sink}, arena, wait, err)
              : copy_from_folder(wf_path_join(arena, store->place, hash), sink, err)))
        return false;
    struct wf_digest found;
    return (lseek(sink, 0, SEEK_SET) == 0 && wf_digest_file(sink, &found) &&
            strcmp(found.hex, hash) == 0 && lseek(sink, 0, SEEK_SET) == 0) ||
           WF_FAIL(err, WF_ERR_CLUSTER, "%s/%s is damaged: it does not have that hash",
                   store->place, hash);
}

bool wf_store_get(const struct wf_store *store, struct wf_arena *arena, const char *hash,
                  struct wf_wait wait, struct wf_str *bytes, struct wf_error *err) {
    const int fd = memfd_create("wfrun-value", MFD_CLOEXEC);
    if (fd < 0)
        return wf_file_error(err, "make room for", hash);
    const bool ok = fetch(store, arena, hash, fd, wait, err) &&
                    wf_fd_read(arena, fd, hash, LARGEST_VALUE_BYTES, bytes, err);
    close(fd);
    return ok;
}

bool wf_store_get_file(const struct wf_store *store, const char *hash, const char *path,
                       unsigned mode, struct wf_wait wait, struct wf_error *err) {
    struct wf_arena scratch = {0};
    const char *folder = wf_path_folder(&scratch, path);
    const char *draft = wf_format(&scratch, "%s/.wfrun-%s", folder, wf_random_hex(&scratch, 16));
    bool ok = wf_make_folders(folder, 0777, err);
    const int fd = ok ? open(draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode & 0777) : -1;
    ok = ok && (fd >= 0 || wf_file_error(err, "write", path)) &&
         fetch(store, &scratch, hash, fd, wait, err) &&
         ((fsync(fd) == 0 && rename(draft, path) == 0 && wf_path_sync(folder)) ||
          wf_file_error(err, "write", path));
    if (fd >= 0)
        close(fd);
    if (!ok)
        unlink(draft);
    wf_arena_release(&scratch);
    return ok;
}
