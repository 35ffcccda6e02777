/* The versions of state.db, and the way from each to the next. A state is upgraded in one
 * transaction when it is opened, so no other code meets an older one. */
#ifndef WF_JOURNAL_FORMAT_H
#define WF_JOURNAL_FORMAT_H

#include <sqlite3.h>
#include <stddef.h>

/* `schema` makes a new state, faster than its history would. `migrations[0]` turns version 1 into
 * 2, and so on, and ends in the same tables. A released migration never changes. */
struct wf_format {
    const char *schema;
    const char *const *migrations;
    size_t version;
};
extern const struct wf_format wf_state_format;

enum wf_format_result {
    WF_FORMAT_READY,
    WF_FORMAT_NEWER,
    WF_FORMAT_FOREIGN,
    WF_FORMAT_FAILED, /* the connection holds the error; closing it undoes what was begun */
};

/* Applies all the missing migrations in one transaction. Unless the file is ours and no newer than
 * `format`, it writes nothing. The caller keeps other writers out. */
enum wf_format_result wf_format_upgrade(sqlite3 *db, const struct wf_format *format);

#endif
