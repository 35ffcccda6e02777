#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const struct wf_value *json_of(struct wf_arena *arena, const char *text) {
    struct wf_error err;
    const struct wf_value *value = wf_json_parse(arena, wf_str_of(text), &err);
    if (!value)
        fail_msg("%s: %s", text, err.message);
    return wf_or_null(value);
}

const char *double_quoted(struct wf_arena *arena, const char *text) {
    char *copy = wf_strdup(arena, text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

const struct wf_value *json_quoted(struct wf_arena *arena, const char *text) {
    return json_of(arena, double_quoted(arena, text));
}

void assert_contains(const char *text, const char *part) {
    if (!text || !strstr(text, part))
        fail_msg("\"%s\" does not contain \"%s\"", text ? text : "(null)", part);
}

const char *public_data(char path[4096], const char *name) {
    const char *folder = getenv("WFRUN_TEST_DATA");
    snprintf(path, 4096, "%s/%s", folder ? folder : "../shared/data", name);
    if (access(path, R_OK) != 0) {
        print_message("skipped: the public test data has no %s\n", name);
        skip();
    }
    return path;
}
