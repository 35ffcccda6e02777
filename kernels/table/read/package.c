#include "table/read/package.h"

#include "base/buf.h"
#include "base/dynlib.h"
#include "common/paths.h"

#include <expat.h>
#include <fcntl.h>
#include <unistd.h>
#include <zip.h>

/* No real workbook comes near these; a hostile one is stopped by them. */
enum { BLOCK_BYTES = 64 << 10, MAX_TOKEN_BYTES = 1 << 20, MAX_NESTING = 64, MAX_RATIO = 500 };

#define FUNCTIONS_OF_ZIP(X)                                                                        \
    X(zip_fdopen) X(zip_discard) X(zip_stat) X(zip_fopen) X(zip_fread) X(zip_fclose)
#define FUNCTIONS_OF_EXPAT(X)                                                                      \
    X(XML_ParserCreate)                                                                            \
    X(XML_ParserFree)                                                                              \
    X(XML_SetUserData)                                                                             \
    X(XML_SetElementHandler)                                                                       \
    X(XML_SetCharacterDataHandler) X(XML_SetStartDoctypeDeclHandler) X(XML_Parse) X(XML_StopParser)
#define POINTER(name) __typeof__(name) *(name);
#define SYMBOL(name) {#name, offsetof(struct wf_package, name)},

struct wf_package {
    FUNCTIONS_OF_ZIP(POINTER)
    FUNCTIONS_OF_EXPAT(POINTER)
    const char *path;
    zip_t *zip;
};

struct parsing {
    const struct wf_package *package;
    XML_Parser parser;
    struct wf_xml_handler handler;
    struct wf_buf text;
    size_t depth, since_tag;
    bool refused; /* by the handler */
};

static bool damaged(const struct wf_package *package, const char *part, struct wf_error *err) {
    wf_error_set(err, WF_ERR_INPUT, "'%s' is a damaged workbook: %s cannot be read", package->path,
                 part);
    wf_error_hint(err, "open it in a spreadsheet program and save it again, as .xlsx or CSV");
    return false;
}

static void close_package(void *object) {
    struct wf_package *package = object;
    package->zip_discard(package->zip);
}

struct wf_package *wf_package_open(struct wf_arena *arena, const char *path, struct wf_error *err) {
    static const struct wf_symbol zip[] = {FUNCTIONS_OF_ZIP(SYMBOL)};
    static const struct wf_symbol expat[] = {FUNCTIONS_OF_EXPAT(SYMBOL)};
    struct wf_package *package = WF_NEW(arena, struct wf_package);
    package->path = path;
    /* Both versions of libzip have the few functions that we use. */
    if ((!wf_dynlib_load("libzip.so.5", zip, WF_COUNT(zip), package, err) &&
         !wf_dynlib_load("libzip.so.4", zip, WF_COUNT(zip), package, err)) ||
        !wf_dynlib_load("libexpat.so.1", expat, WF_COUNT(expat), package, err))
        return NULL;
    const int fd = wf_paths_open(path, O_RDONLY);
    package->zip = fd < 0 ? NULL : package->zip_fdopen(fd, 0, NULL);
    if (fd >= 0 && !package->zip)
        close(fd);
    if (!package->zip) {
        damaged(package, "its list of parts", err);
        return NULL;
    }
    wf_arena_defer(arena, close_package, package);
    return package;
}

bool wf_package_has(const struct wf_package *package, const char *part) {
    zip_stat_t status;
    return package->zip_stat(package->zip, part, ZIP_FL_NOCASE, &status) == 0;
}

static const char *unprefixed(const char *name) {
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

const char *wf_xml_attribute(const char *const *attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (strcmp(unprefixed(attributes[0]), name) == 0)
            return attributes[1];
    return "";
}

static void stop(struct parsing *parsing) {
    parsing->package->XML_StopParser(parsing->parser, XML_FALSE);
}

static void on_open(void *object, const char *tag, const char **attributes) {
    struct parsing *parsing = object;
    wf_buf_truncate(&parsing->text, 0);
    parsing->since_tag = 0;
    if (parsing->handler.open && !parsing->refused)
        parsing->refused =
            !parsing->handler.open(parsing->handler.context, unprefixed(tag), attributes);
    if (++parsing->depth > MAX_NESTING || parsing->refused)
        stop(parsing);
}

static void on_close(void *object, const char *tag) {
    struct parsing *parsing = object;
    const struct wf_str text = {wf_buf_text(&parsing->text), parsing->text.length};
    parsing->depth--;
    if (parsing->handler.close && !parsing->refused)
        parsing->refused = !parsing->handler.close(parsing->handler.context, unprefixed(tag), text);
    if (parsing->refused)
        stop(parsing);
}

static void on_text(void *object, const char *text, int length) {
    wf_buf_add(&((struct parsing *)object)->text, text, (size_t)length);
}

/* Workbooks have no DOCTYPE, and so no entities to expand. */
static void on_doctype(void *object, const char *name, const char *system, const char *public,
                       int subset) {
    (void)name, (void)system, (void)public, (void)subset;
    stop(object);
}

static bool parse(struct parsing *parsing, zip_file_t *file, uint64_t max_bytes) {
    const struct wf_package *package = parsing->package;
    package->XML_SetUserData(parsing->parser, parsing);
    package->XML_SetElementHandler(parsing->parser, on_open, on_close);
    package->XML_SetCharacterDataHandler(parsing->parser, on_text);
    package->XML_SetStartDoctypeDeclHandler(parsing->parser, on_doctype);
    char block[BLOCK_BYTES];
    for (uint64_t total = 0; total <= max_bytes && parsing->since_tag <= MAX_TOKEN_BYTES;) {
        const zip_int64_t length = package->zip_fread(file, block, sizeof block);
        if (length < 0 ||
            package->XML_Parse(parsing->parser, block, (int)length, length == 0) != XML_STATUS_OK)
            return false;
        if (length == 0)
            return true;
        total += (uint64_t)length;
        parsing->since_tag += (size_t)length;
    }
    return false;
}

bool wf_package_read(struct wf_package *package, const char *part, struct wf_xml_handler handler,
                     struct wf_error *err) {
    zip_stat_t status;
    zip_file_t *file = package->zip_stat(package->zip, part, ZIP_FL_NOCASE, &status) == 0
                           ? package->zip_fopen(package->zip, part, ZIP_FL_NOCASE)
                           : NULL;
    if (!file)
        return damaged(package, part, err);
    struct parsing parsing = {
        .package = package, .parser = package->XML_ParserCreate(NULL), .handler = handler};
    const bool done =
        parsing.parser && parse(&parsing, file, status.comp_size * MAX_RATIO + (16 << 20));
    package->XML_ParserFree(parsing.parser);
    package->zip_fclose(file);
    wf_buf_free(&parsing.text);
    return done || (!parsing.refused && damaged(package, part, err));
}
