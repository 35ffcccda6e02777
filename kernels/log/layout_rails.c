/* Rails without levels, as in development. A request runs from "Started" to "Completed", and is one
 * entry: the last line, with the time and the path of the first. */
#include "log/layout.h"

#include "log/ascii.h"

/* A tagged logger writes "[id] [host] " before each line. */
static struct wf_str untagged(struct wf_str line) {
    for (const char *close; has_prefix(line, "[") &&
                            (close = find_byte(line.ptr, end_of(line), ']')) &&
                            !find_byte(line.ptr, close, ' ');)
        line = between(close + 1 + (close + 1 < end_of(line) && close[1] == ' '), end_of(line));
    return line;
}

/* Started GET "/orders" for 127.0.0.1 at 2026-03-01 09:30:00 +0000 */
static bool read_start(struct wf_log_parser *parser, struct wf_str rest) {
    const char *end = end_of(rest), *open = find_byte(rest.ptr, end, '"');
    const char *close = open ? find_byte(open + 1, end, '"') : NULL;
    const char *time = close ? memmem(close, (size_t)(end - close), " at ", 4) : NULL;
    struct wf_log_stamp stamp = {0};
    if (!time || !wf_log_read_stamp(&parser->clock, time + 4, &stamp))
        return false;
    struct wf_log_open_request *request = &parser->open_request;
    *request = (struct wf_log_open_request){.stamp = stamp};
    for (const char *at = rest.ptr; at < close && request->length < WF_LOG_REQUEST_BYTES; at++)
        if (at != open)
            request->text[request->length++] = *at;
    request->text[request->length] = '\n';
    return true;
}

static bool close_request(struct wf_log_parser *parser, struct wf_str status,
                          struct wf_log_entry *entry) {
    struct wf_log_open_request *request = &parser->open_request;
    entry->stamp = request->stamp;
    wf_log_set_request(entry, (struct wf_str){0}, (struct wf_str){request->text, request->length},
                       status);
    request->is_closed = true;
    return true;
}

/* ActionController::RoutingError (No route matches [GET] "/x"): */
static struct wf_str exception_in(struct wf_str line) {
    const char *at = line.ptr;
    while (is_letter(*at) || *at == ':')
        at++;
    const bool named = is_upper(*line.ptr) && has_prefix(between(at, end_of(line)), " (");
    const bool raised = has_suffix(line, "):") || find_byte(line.ptr, at, ':');
    return between(line.ptr, named && raised ? at : line.ptr);
}

bool wf_log_read_rails(struct wf_log_parser *parser, struct wf_str line,
                       struct wf_log_entry *entry) {
    static const char *const steps[] = {"Processing by ", "Redirected to ", "Filter chain halted",
                                        "Sent ", "app/"};
    static const char started[] = "Started ", completed[] = "Completed ";
    const struct wf_str text = untagged(line);
    if (has_prefix(text, started))
        return entry->is_aside =
                   read_start(parser, between(text.ptr + strlen(started), end_of(text)));
    if (has_prefix(text, completed) && text.len > strlen(completed) + 4) {
        const struct wf_str status = {text.ptr + strlen(completed), 3};
        return wf_log_is_status(status) && status.ptr[3] == ' ' && is_upper(status.ptr[4]) &&
               memmem(text.ptr, text.len, " in ", 4) && close_request(parser, status, entry);
    }
    if (!parser->open_request.length)
        return false;
    /* A request that reaches no controller is never completed. */
    const struct wf_str exception = exception_in(text);
    const bool not_found =
        has_suffix(exception, "RoutingError") || has_suffix(exception, "NotFound");
    if (exception.len && !parser->open_request.is_closed)
        return close_request(parser, wf_str_of(not_found ? "404" : "500"), entry);
    entry->message = exception;
    entry->is_aside = exception.len || (text.ptr != line.ptr && (!text.len || is_blank(*text.ptr)));
    for (size_t i = 0; i < WF_COUNT(steps); i++)
        entry->is_aside |= has_prefix(text, steps[i]);
    return entry->is_aside;
}
