/* W3C's extended format, as IIS and CloudFront write it: a "#Fields:" line names the columns. And
 * the older format of IIS alone. */
#include "log/layout.h"

#include "log/ascii.h"

enum { MAX_CELLS = 80 };

static size_t split(struct wf_str line, struct wf_str cells[MAX_CELLS]) {
    const char *at = line.ptr, *end = end_of(line);
    const char mark = find_byte(at, end, '\t') ? '\t' : ' ';
    size_t count = 0;
    for (; count < MAX_CELLS && (at = past_blanks(at)) < end; count++) {
        const char *quote = *at == '"' ? find_byte(at + 1, end, '"') : NULL;
        const char *next = find_byte(quote ? quote : at, end, mark);
        next = next ? next : end;
        cells[count] = quote ? between(at + 1, quote) : between(at, next);
        at = next;
    }
    return count;
}

static struct wf_log_w3c_header read_header(struct wf_str names) {
    static const struct {
        struct wf_str name;
        enum wf_log_w3c_role role;
    } roles[] = {
        {WORD("date"), WF_W3C_DATE},        {WORD("date-local"), WF_W3C_DATE},
        {WORD("time"), WF_W3C_TIME},        {WORD("time-local"), WF_W3C_TIME},
        {WORD("cs-method"), WF_W3C_METHOD}, {WORD("cs-uri-stem"), WF_W3C_PATH},
        {WORD("cs-uri"), WF_W3C_PATH},      {WORD("sc-status"), WF_W3C_STATUS},
    };
    struct wf_str cells[MAX_CELLS];
    struct wf_log_w3c_header header = {.width = split(wf_str_trim(names), cells)};
    for (size_t i = 0; i < header.width; i++)
        for (size_t row = 0; row < WF_COUNT(roles); row++)
            if (wf_str_equal(cells[i], roles[row].name))
                header.places[roles[row].role] = i + 1;
    return header;
}

static const struct wf_log_w3c_header *header_of(const struct wf_log_w3c *w3c, size_t width) {
    for (size_t i = 0; i < w3c->count; i++)
        if (w3c->headers[i].width == width)
            return &w3c->headers[i];
    return NULL;
}

struct wf_log_w3c wf_log_learn_w3c(const struct wf_str *lines, size_t count) {
    struct wf_log_w3c w3c = {0};
    for (size_t i = 0; i < count && w3c.count < WF_COUNT(w3c.headers); i++) {
        if (!has_prefix(lines[i], "#Fields:"))
            continue;
        const struct wf_log_w3c_header header =
            read_header(between(lines[i].ptr + strlen("#Fields:"), end_of(lines[i])));
        if (!header_of(&w3c, header.width))
            w3c.headers[w3c.count++] = header;
    }
    return w3c;
}

/* For a line whose header was not seen. IIS keeps its order whichever columns are on: the date and
 * time first, the method before the path, and the status at the start of the closing numbers. */
static bool infer_header(const struct wf_str *cells, size_t width,
                         struct wf_log_w3c_header *header) {
    size_t path = 3, status = width;
    while (path < width && !(*cells[path].ptr == '/' && is_all_upper(cells[path - 1])))
        path++;
    while (status > path && past_digits(cells[status - 1].ptr) == end_of(cells[status - 1]))
        status--;
    *header = (struct wf_log_w3c_header){width, {1, 2, path, path + 1, status + 1}};
    /* A status is followed by its substatus and Windows' own, which tells it from a size. */
    return path < width && status + 2 < width && cells[status + 1].len <= 2 &&
           wf_log_is_status(cells[status]);
}

/* Either may be empty. */
static bool read_date_and_time(struct wf_log_parser *parser, struct wf_str date, struct wf_str time,
                               struct wf_log_entry *entry) {
    struct wf_log_stamp day;
    if (time.len && !wf_log_read_time_field(&parser->clock, time, &entry->stamp))
        return false;
    if (date.len && wf_log_read_time_field(&parser->clock, date, &day) &&
        !wf_log_stamp_join(parser->clock.calendar, &entry->stamp, &day))
        entry->stamp = day;
    return true;
}

bool wf_log_read_w3c(struct wf_log_parser *parser, struct wf_str line, struct wf_log_entry *entry) {
    const struct wf_log_w3c *w3c = &parser->layout->w3c;
    if (w3c->count && line.ptr[0] == '#') {
        entry->is_aside = true;
        return true;
    }
    if (!w3c->count && !(is_digit(line.ptr[0]) && is_digit(end_of(line)[-1])))
        return false;
    struct wf_str cells[1 + MAX_CELLS]; /* the first stands for a column that the log lacks */
    cells[0] = (struct wf_str){"", 0};
    const size_t width = split(line, cells + 1);
    const struct wf_log_w3c_header *header = header_of(w3c, width);
    struct wf_log_w3c_header inferred;
    if (!header && !infer_header(cells + 1, width, &inferred))
        return false;
    const size_t *places = header ? header->places : inferred.places;

    if (!read_date_and_time(parser, cells[places[WF_W3C_DATE]], cells[places[WF_W3C_TIME]], entry))
        return false;
    const struct wf_str status = cells[places[WF_W3C_STATUS]];
    if (wf_log_is_status(status))
        wf_log_set_request(entry, cells[places[WF_W3C_METHOD]], cells[places[WF_W3C_PATH]], status);
    else
        entry->message = line;
    return true;
}

/* IIS's own format has no header, and fifteen cells that each end in a comma. */
bool wf_log_read_iis(struct wf_log_parser *parser, struct wf_str line, struct wf_log_entry *entry) {
    enum { DATE = 2, TIME = 3, STATUS = 10, METHOD = 12, PATH = 13, CELLS };
    struct wf_str cells[CELLS];
    const char *at = line.ptr, *end = end_of(line);
    for (size_t i = 0; i < CELLS; i++) {
        const char *comma = end[-1] == ',' ? find_byte(at, end, ',') : NULL;
        if (!comma)
            return false;
        cells[i] = between(past_blanks(at), comma);
        at = comma + 1;
    }
    if (!wf_log_is_status(cells[STATUS]) || !is_all_upper(cells[METHOD]) ||
        !read_date_and_time(parser, cells[DATE], cells[TIME], entry))
        return false;
    wf_log_set_request(entry, cells[METHOD], cells[PATH], cells[STATUS]);
    return true;
}
