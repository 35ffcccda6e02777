#include "trigger/inbox.h"

#include "base/file.h"
#include "base/map.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <nettle/base16.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEEPEST_FOLDER = 32, SLICE_BYTES = 4 << 20 };
#define WILDCARDS "*?["

struct scan {
    const struct wf_inbox_place *place;
    struct wf_inbox found;
    struct wf_arena *scratch;
    struct wf_map known, visited, downloads;
    int64_t now_ms;
};

static int64_t nanoseconds(struct timespec time) {
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

static bool is_as_seen(const struct wf_inbox_file *file, const struct stat *status) {
    return file->inode == (int64_t)status->st_ino && file->bytes == status->st_size &&
           file->modified_ns == nanoseconds(status->st_mtim) &&
           file->changed_ns == nanoseconds(status->st_ctim);
}

static void add_file(struct scan *scan, const char *path, const struct stat *status) {
    const struct wf_inbox_file *known = wf_map_get(&scan->known, path);
    struct wf_inbox_file file = {.inode = (int64_t)status->st_ino,
                                 .bytes = status->st_size,
                                 .modified_ns = nanoseconds(status->st_mtim),
                                 .changed_ns = nanoseconds(status->st_ctim),
                                 .settled_ms = scan->now_ms + WF_SETTLE_MS};
    if (known && is_as_seen(known, status))
        file = *known;
    file.path = wf_strdup(&scan->found.arena, path);
    WF_APPEND(&scan->found.arena, scan->found.files, scan->found.count, file);
}

/* Office's locks, editors' backups, unfinished transfers, and what Windows leaves in a folder. A
 * pattern that asks for such a name gets it. */
static bool is_scratch(const char *name, const char *pattern) {
    static const char *const forms[] = {"~$*",          "*~",        "*.tmp",
                                        "*.part",       "*.partial", "*.filepart",
                                        "*.crdownload", "thumbs.db", "desktop.ini"};
    for (size_t i = 0; i < WF_COUNT(forms); i++)
        if (fnmatch(forms[i], name, FNM_CASEFOLD) == 0 &&
            fnmatch(forms[i], pattern, FNM_CASEFOLD) != 0)
            return true;
    return false;
}

/* Firefox holds the place of a.pdf with an empty file, while it fills a.XXXX.pdf.part. */
static const char *download_key(struct wf_arena *arena, const char *folder, const char *name) {
    return wf_format(arena, "%s/%.*s", folder, (int)strcspn(name, "."), name);
}

static void drop_placeholders(struct scan *scan) {
    size_t kept = 0;
    for (size_t i = 0; i < scan->found.count; i++) {
        const struct wf_inbox_file *file = &scan->found.files[i];
        const char *name = wf_path_name(file->path);
        const char *folder = name == file->path ? "" : wf_path_folder(scan->scratch, file->path);
        if (file->bytes || !wf_map_get(&scan->downloads, download_key(scan->scratch, folder, name)))
            scan->found.files[kept++] = *file;
    }
    scan->found.count = kept;
}

static void walk(struct scan *scan, const char *folder, const char *pattern, int depth);

/* `rest` is what the pattern still asks for below it; NULL when this is to be the file. */
static void visit(struct scan *scan, const char *folder, const char *name, const char *rest,
                  int depth) {
    const char *path = folder[0] ? wf_path_join(scan->scratch, folder, name) : name;
    struct stat status;
    if (lstat(wf_path_join(scan->scratch, scan->place->folder, path), &status) != 0)
        return;
    if (rest && S_ISDIR(status.st_mode))
        walk(scan, path, rest, depth + 1);
    else if (!rest && S_ISREG(status.st_mode))
        add_file(scan, path, &status);
}

static void walk(struct scan *scan, const char *folder, const char *pattern, int depth) {
    struct wf_arena *scratch = scan->scratch;
    if (depth > DEEPEST_FOLDER ||
        wf_map_entry(&scan->visited, wf_str_of(wf_format(scratch, "%s//%s", folder, pattern)))
            ->number++)
        return;
    const size_t length = strcspn(pattern, "/");
    const char *part = wf_strndup(scratch, pattern, length);
    const char *rest = pattern[length] ? pattern + length + 1 : NULL;
    const char *whole = wf_path_join(scratch, scan->place->folder, folder);
    scan->place->watch(scan->place->context, whole);
    if (rest && !strpbrk(part, WILDCARDS)) {
        if (strcspn(scan->place->pattern, WILDCARDS) > (size_t)(pattern - scan->place->pattern))
            mkdir(wf_path_join(scratch, whole, part), 0777);
        visit(scan, folder, part, rest, depth);
        return;
    }
    if (wf_text_equal(part, "**")) {
        walk(scan, folder, rest ? rest : "*", depth);
        rest = pattern;
    }
    DIR *listing = opendir(whole);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (wf_ends_with(entry->d_name, ".part"))
            wf_map_put(&scan->downloads, download_key(scratch, folder, entry->d_name), scan);
        if (!WF_IS_ONE_OF(entry->d_name, ".", "..") &&
            fnmatch(part, entry->d_name, FNM_PERIOD | FNM_CASEFOLD) == 0 &&
            !is_scratch(entry->d_name, part))
            visit(scan, folder, entry->d_name, rest, depth);
    }
    if (listing)
        closedir(listing);
}

static int by_age(const void *left, const void *right) {
    const struct wf_inbox_file *a = left, *b = right;
    if (a->modified_ns != b->modified_ns)
        return a->modified_ns < b->modified_ns ? -1 : 1;
    return strcmp(a->path, b->path);
}

void wf_inbox_scan(struct wf_inbox *inbox, const struct wf_inbox_place *place, int64_t now_ms) {
    struct wf_arena scratch = {0};
    struct scan scan = {.place = place,
                        .scratch = &scratch,
                        .known.arena = &scratch,
                        .visited.arena = &scratch,
                        .downloads.arena = &scratch,
                        .now_ms = now_ms};
    for (size_t i = 0; i < inbox->count; i++)
        wf_map_put(&scan.known, inbox->files[i].path, &inbox->files[i]);
    wf_make_folders(place->folder, 0777, &(struct wf_error){0});
    walk(&scan, "", place->pattern, 0);
    drop_placeholders(&scan);
    if (scan.found.count)
        qsort(scan.found.files, scan.found.count, sizeof *scan.found.files, by_age);
    wf_arena_release(&scratch);
    wf_arena_release(&inbox->arena);
    *inbox = scan.found;
}

bool wf_inbox_can_match(struct wf_arena *arena, const char *folder, const char *pattern,
                        struct wf_error *err) {
    for (size_t end = 1; end <= strcspn(pattern, WILDCARDS); end++) {
        if (pattern[end] && pattern[end] != '/')
            continue;
        const char *name = wf_strndup(arena, pattern, end);
        struct stat status;
        if (lstat(wf_path_join(arena, folder, name), &status) != 0)
            break;
        if (S_ISLNK(status.st_mode)) {
            wf_error_set(err, WF_ERR_INPUT, "'%s' is a link, and links are not followed", name);
            wf_error_hint(err,
                          "mount that folder here, or choose the tenants' folders with --workdir");
            return false;
        }
        if (S_ISDIR(status.st_mode) && !pattern[end]) {
            wf_error_set(err, WF_ERR_INPUT, "'%s' is a folder, and only files fire", name);
            wf_error_hint(err, "write %s/*", name);
            return false;
        }
    }
    return true;
}

/* A lease is refused while any process has the file open for writing. One that opens it meanwhile
 * sends a signal, which must be one that is ignored. Another user's file gives no lease at all. */
static bool is_being_written(int fd) {
    if (fcntl(fd, F_SETSIG, SIGURG) != 0)
        return false;
    if (fcntl(fd, F_SETLEASE, F_RDLCK) != 0)
        return errno == EAGAIN;
    fcntl(fd, F_SETLEASE, F_UNLCK);
    return false;
}

bool wf_is_being_written(const char *path) {
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool is_written = is_being_written(fd);
    close(fd);
    return is_written;
}

/* A new file may get the number of a deleted one, but not its time of birth. */
static int64_t birth_of(int fd) {
    struct statx status;
    return statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) == 0 &&
                   (status.stx_mask & STATX_BTIME)
               ? nanoseconds((struct timespec){status.stx_btime.tv_sec, status.stx_btime.tv_nsec})
               : 0;
}

static bool is_unchanged(const struct wf_inbox_file *file, int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && is_as_seen(file, &status);
}

static enum wf_inbox_reading read_slice(struct wf_inbox_file *file, int fd) {
    if (!file->bytes_read)
        sha256_init(&file->digesting);
    uint8_t block[32768];
    for (const int64_t end = file->bytes_read + SLICE_BYTES; file->bytes_read < end;) {
        const ssize_t got = pread(fd, block, sizeof block, file->bytes_read);
        if (got <= 0)
            return got ? WF_INBOX_UNREADABLE : WF_INBOX_READ;
        sha256_update(&file->digesting, (size_t)got, block);
        file->bytes_read += got;
    }
    return WF_INBOX_PARTLY_READ;
}

enum wf_inbox_reading wf_inbox_read(struct wf_inbox_file *file, const char *folder,
                                    struct wf_error *err) {
    if (file->sha256.hex[0])
        return WF_INBOX_READ;
    if (wf_utf8_valid_length(wf_str_of(file->path)) < strlen(file->path)) {
        wf_error_set(err, WF_ERR_INPUT, "its name is not UTF-8; rename it");
        return WF_INBOX_UNREADABLE;
    }
    struct wf_arena scratch = {0};
    const int fd = open(wf_path_join(&scratch, folder, file->path),
                        O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    enum wf_inbox_reading reading = WF_INBOX_CHANGING;
    if (fd < 0 ? errno == EACCES : is_unchanged(file, fd) && !is_being_written(fd))
        reading = fd >= 0 ? read_slice(file, fd) : WF_INBOX_UNREADABLE;
    if (reading == WF_INBOX_UNREADABLE) {
        wf_file_error(err, "read", file->path);
    } else if (!is_unchanged(file, fd)) {
        reading = WF_INBOX_CHANGING;
    } else if (reading == WF_INBOX_READ) {
        uint8_t digest[SHA256_DIGEST_SIZE];
        sha256_digest(&file->digesting, sizeof digest, digest);
        base16_encode_update(file->sha256.hex, sizeof digest, digest);
        file->born_ns = birth_of(fd);
    }
    if (fd >= 0)
        close(fd);
    wf_arena_release(&scratch);
    return reading;
}
