/* Reads a PDF with poppler's programs. They inherit this process's sandbox, and their complaints
 * tell of the damage that poppler reads past. */
#include "file/document.h"

#include <errno.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TAIL_BYTES = 64 << 10, MOST_NAMED_PAGES = 10, QUOTED_BYTES = 120, FEWEST_COLUMNS = 9 };
/* A scanner's stamp, or a page number, over a picture of a third of a sheet or more. */
enum { LONGEST_STAMP = 80, SMALLEST_SCAN_SQUARE_INCHES = 30 };

struct pdf {
    const struct wf_kernel_call *call;
    const char *path;
    int fd;
    int64_t first, last; /* 0: to its end */
    struct wf_error *err;
};

struct ending {
    struct wf_str output, complaints;
    int status;
};

static bool spawn(const struct pdf *pdf, const char *const *argv, const int outputs[2],
                  int *status) {
    /* This process writes only to pipes, which the limit does not count. */
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){WF_MAX_DOCUMENT_TEXT, WF_MAX_DOCUMENT_TEXT});
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, pdf->fd, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, outputs[0], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, outputs[1], STDERR_FILENO);
    pid_t child;
    lseek(pdf->fd, 0, SEEK_SET);
    errno = posix_spawnp(&child, argv[0], &actions, NULL, (char *const *)argv, (char *[]){NULL});
    const bool ran = errno == 0 && waitpid(child, status, 0) == child;
    if (!ran) {
        wf_file_error(pdf->err, "run", argv[0]);
        wf_error_hint(pdf->err, "install poppler's programs: the package poppler-utils");
    }
    posix_spawn_file_actions_destroy(&actions);
    return ran;
}

/* `words` end with NULL, and follow the options that choose the pages. */
static bool run(const struct pdf *pdf, const char *program, const char *const *words,
                struct ending *ending) {
    struct wf_arena *arena = pdf->call->arena;
    const char *argv[16] = {program, "-f", wf_format(arena, "%" PRId64, pdf->first), "-l",
                            wf_format(arena, "%" PRId64, pdf->last)};
    for (size_t i = 0; words[i]; i++)
        argv[5 + i] = words[i];
    const int outputs[] = {memfd_create("output", MFD_CLOEXEC),
                           memfd_create("complaints", MFD_CLOEXEC)};
    bool ok = spawn(pdf, argv, outputs, &ending->status);
    for (size_t i = 0; i < WF_COUNT(outputs); i++) {
        lseek(outputs[i], 0, SEEK_SET);
        ok = ok && wf_fd_read(arena, outputs[i], "poppler's output", WF_MAX_DOCUMENT_TEXT,
                              i ? &ending->complaints : &ending->output, pdf->err);
        close(outputs[i]);
    }
    return ok;
}

static bool refuse_damaged(const struct pdf *pdf, const char *how) {
    wf_error_set(pdf->err, WF_ERR_INPUT, "'%s' is a damaged PDF: %s", pdf->path,
                 wf_text_clip(pdf->call->arena,
                              wf_strndup(pdf->call->arena, how, strcspn(how, "\n")), QUOTED_BYTES));
    wf_error_hint(pdf->err, "get the file again, or open it in a viewer and print it to a new PDF");
    return false;
}

static bool has_end(const struct pdf *pdf) {
    char *tail = wf_arena_reserve(pdf->call->arena, TAIL_BYTES);
    const off_t size = lseek(pdf->fd, 0, SEEK_END);
    const ssize_t length =
        pread(pdf->fd, tail, TAIL_BYTES, size > TAIL_BYTES ? size - TAIL_BYTES : 0);
    return (length > 0 && memmem(tail, (size_t)length, "%%EOF", strlen("%%EOF"))) ||
           refuse_damaged(pdf, "its end is missing");
}

/* The first complaint that means that text was lost, or NULL. Sound files draw many others. */
static const char *loss_in(struct wf_str complaints) {
    static const char *const signs[] = {
        "flate stream",     "LZW stream",          "Weird page contents",
        "Unknown font tag", "No font in show",     "Missing language pack",
        "Kid object",       "Page count in",       "Invalid page count",
        "Pages tree",       "Unterminated",        "End of file inside",
        "Unknown filter",   "Missing 'endstream'", "is wrong type (null)"};
    for (size_t i = 0; i < WF_COUNT(signs); i++) {
        const char *at = strstr(complaints.ptr, signs[i]);
        while (at && at > complaints.ptr && at[-1] != '\n')
            at--;
        if (at)
            return at;
    }
    return NULL;
}

static bool is_sound(const struct pdf *pdf, const struct ending *ending) {
    const char *complaints = ending->complaints.ptr, *loss = loss_in(ending->complaints);
    if (strstr(complaints, "Incorrect password") || strstr(complaints, "security handler")) {
        wf_error_set(pdf->err, WF_ERR_INPUT, "'%s' is encrypted, and needs a password", pdf->path);
        wf_error_hint(pdf->err, "save a copy without it, as `qpdf --decrypt --password=...` does");
    } else if (ending->output.len >= WF_MAX_DOCUMENT_TEXT) {
        wf_error_set(pdf->err, WF_ERR_OUTPUT, "the text of '%s' is larger than the limit of %s",
                     pdf->path, wf_format_size(pdf->call->arena, WF_MAX_DOCUMENT_TEXT));
        wf_error_hint(pdf->err, "read it in parts, with `first_page` and `last_page`");
    } else if (strstr(complaints, "Wrong page range") && !loss) {
        wf_error_set(pdf->err, WF_ERR_INPUT, "'%s' has no page %" PRId64, pdf->path, pdf->first);
    } else if (loss || ending->status != 0) {
        refuse_damaged(pdf, loss ? loss : *complaints ? complaints : "poppler cannot read it");
    } else {
        return true;
    }
    return false;
}

/* From a line of pdfimages: PAGE NUMBER TYPE WIDTH HEIGHT ... X-PPI Y-PPI SIZE RATIO. */
static double square_inches(struct wf_arena *arena, const char *line) {
    char *rest = wf_strndup(arena, line, strcspn(line, "\n"));
    double *numbers = NULL;
    size_t count = 0;
    for (const char *word; (word = strsep(&rest, " "));)
        if (*word)
            WF_APPEND(arena, numbers, count, strtod(word, NULL));
    if (count < FEWEST_COLUMNS)
        return 0;
    const double density = numbers[count - 4] * numbers[count - 3];
    return density > 0 ? numbers[3] * numbers[4] / density : 0;
}

/* Adds the pages that are a picture, by how many `letters` each has. */
static bool find_scans(const struct pdf *pdf, const size_t *letters, struct wf_document *document) {
    struct ending images;
    if (!run(pdf, "pdfimages", (const char *const[]){"-list", "fd://0", NULL}, &images))
        return false;
    if (images.status != 0)
        return refuse_damaged(pdf, "poppler cannot list its pictures");
    int64_t newest = 0;
    for (const char *line = images.output.ptr; line; line = strchr(line + 1, '\n')) {
        const int64_t page = strtoll(line, NULL, 10), index = page - pdf->first;
        if (page <= newest || index < 0 || index >= document->pages ||
            letters[index] > LONGEST_STAMP)
            continue;
        if (!letters[index] ||
            square_inches(pdf->call->arena, line + 1) >= SMALLEST_SCAN_SQUARE_INCHES)
            wf_list_add(&document->skipped, wf_int(pdf->call->arena, newest = page));
    }
    return true;
}

static bool refuse_scans(const struct pdf *pdf, const struct wf_list_builder *pages) {
    struct wf_buf numbers = {0};
    for (size_t i = 0; i < pages->count && i < MOST_NAMED_PAGES; i++)
        wf_buf_printf(&numbers, "%s%" PRId64, i ? ", " : "", pages->items[i]->integer);
    wf_error_set(pdf->err, WF_ERR_INPUT,
                 "'%s' is scanned in part: there is only a picture on page%s %s%s", pdf->path,
                 pages->count > 1 ? "s" : "", wf_buf_finish(&numbers, pdf->call->arena),
                 pages->count > MOST_NAMED_PAGES ? " and more" : "");
    wf_error_hint(pdf->err,
                  "`attach` it for a model that can see, or set `skip_scans` to read the rest");
    return false;
}

/* Each page ends with a form feed. */
static bool read_pages(const struct pdf *pdf, struct wf_str all, struct wf_document *document) {
    struct wf_arena *arena = pdf->call->arena;
    size_t *letters = NULL, count = 0, blanks = 0;
    bool may_hold_scans = false;
    for (const char *at = all.ptr, *end; (end = memchr(at, '\f', all.len - (size_t)(at - all.ptr)));
         at = end + 1) {
        size_t found = 0;
        for (; at < end; at++)
            found += (unsigned char)*at > ' ';
        WF_APPEND(arena, letters, count, found);
        blanks += !found;
        may_hold_scans |= found <= LONGEST_STAMP;
    }
    document->pages = (int64_t)count;
    document->text = (struct wf_str){all.ptr, all.len - (count > 0)};
    if (may_hold_scans && !find_scans(pdf, letters, document))
        return false;
    if (blanks < count)
        return !document->skipped.count || wf_get_bool(pdf->call->args, "skip_scans", false) ||
               refuse_scans(pdf, &document->skipped);
    wf_error_set(pdf->err, WF_ERR_INPUT, "'%s' has no text: %s", pdf->path,
                 document->skipped.count ? "it is scanned, and its pages are only pictures"
                                         : "its pages are blank, or only drawn");
    wf_error_hint(pdf->err,
                  "`attach` it for a model that can see, or add text with an OCR program");
    return false;
}

bool wf_read_pdf(const struct wf_kernel_call *call, int fd, struct wf_document *document,
                 struct wf_error *err) {
    const struct pdf pdf = {call,
                            wf_get_text(call->args, "path"),
                            fd,
                            wf_get_int(call->args, "first_page", 1),
                            wf_get_int(call->args, "last_page", 0),
                            err};
    const char *const words[] = {"-layout", "-enc", "UTF-8", "fd://0", "-", NULL};
    struct ending text;
    if (pdf.last && pdf.last < pdf.first)
        return WF_FAIL(err, WF_ERR_INPUT, "`last_page` is before `first_page`");
    return has_end(&pdf) &&
           run(&pdf, "pdftotext", words + !wf_get_bool(call->args, "layout", true), &text) &&
           is_sound(&pdf, &text) && read_pages(&pdf, text.output, document);
}
