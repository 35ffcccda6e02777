#include "server/log.h"

#include "base/file.h"

#include <unistd.h>

void wf_server_log(const struct wf_error *err, const char *format, ...) {
    struct wf_arena arena = {0};
    va_list args;
    va_start(args, format);
    const char *context = wf_vformat(&arena, format, args);
    va_end(args);
    const char *line = wf_format(&arena, "error: %s: %s%s%s", context, err->message,
                                 err->hint[0] ? "; " : "", err->hint);
    wf_fd_write(STDERR_FILENO,
                wf_str_of(wf_format(&arena, "%s\n", wf_text_printable(&arena, line, false))));
    wf_arena_release(&arena);
}
