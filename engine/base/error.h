/* How a failure is told. An error is filled in once, where the most is known, and passed up; only
 * the command line and the server render it. The caller owns the struct, which needs no freeing.
 * Its text is always UTF-8. */
#ifndef WF_BASE_ERROR_H
#define WF_BASE_ERROR_H

#include "base/arena.h"

#include <stdbool.h>

/* The names are public: they stand in `error.kind`. */
enum wf_error_kind {
    WF_ERR_INPUT,      /* a file, flag or value that a user gave */
    WF_ERR_COMPILE,    /* a workflow or toolspec */
    WF_ERR_EXPRESSION, /* an expression, at run time */
    WF_ERR_GUARD,      /* an argument outside its schema or its paths */
    WF_ERR_DENIED,     /* policy */
    WF_ERR_REJECTED,   /* a person said no */
    WF_ERR_TOOL,       /* the tool could not start, or failed */
    WF_ERR_HTTP,
    WF_ERR_OUTPUT, /* too large, unreadable, or outside `returns` */
    WF_ERR_TIMEOUT,
    WF_ERR_MODEL,
    WF_ERR_CONTEXT, /* the prompt is too long for the model */
    WF_ERR_CHECK,
    WF_ERR_BUDGET,
    WF_ERR_LIMIT, /* `max`, `max_steps` and the like */
    WF_ERR_CANCELLED,
    WF_ERR_NOT_FOUND,
    WF_ERR_CONFLICT, /* another owner, an id in use, a decision already made */
    WF_ERR_STATE,    /* the state folder cannot be read or written */
    WF_ERR_CLUSTER,  /* Temporal, a worker or the store */
    WF_ERR_KIND_COUNT
};

struct wf_loc {
    const char *file; /* borrowed; must outlive the error */
    int line, col;    /* 1-based, in characters; 0 when there is no position */
    int width;        /* characters to underline; 0 for a bare caret */
};

struct wf_error {
    enum wf_error_kind kind;
    int status; /* of the HTTP response that it is about; or 0 */
    struct wf_loc loc;
    char message[1024], hint[512]; /* inline, so an error survives the arena it arose in */
};

/* Replaces the whole error. Arguments may point into the old one. Long text ends in "...". */
WF_PRINTF(3, 4)
void wf_error_set(struct wf_error *err, enum wf_error_kind kind, const char *format, ...);
WF_PRINTF(2, 3) void wf_error_hint(struct wf_error *err, const char *format, ...);
/* Puts context in front of the message; the caller writes the separator. */
WF_PRINTF(2, 3) void wf_error_prefix(struct wf_error *err, const char *format, ...);

/* For `return WF_FAIL(...)` in a function that returns bool. */
#define WF_FAIL(err, ...) (wf_error_set(err, __VA_ARGS__), false)

const char *wf_error_kind_name(enum wf_error_kind kind);

/* {kind, message, hint, status?}, and back. The location is not kept. */
struct wf_value;
const struct wf_value *wf_error_to_value(struct wf_arena *arena, const struct wf_error *err);
void wf_error_from_value(struct wf_error *err, const struct wf_value *value);
bool wf_error_is(const struct wf_value *error, enum wf_error_kind kind);

#endif
