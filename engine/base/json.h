/* Values from and to strict JSON. Integers stay exact to 64 bits, and strings keep their NULs. A
 * parsed value lives in the given arena and borrows nothing from the text. Digests are taken of
 * what is written here, so the spelling of a value must never change. */
#ifndef WF_BASE_JSON_H
#define WF_BASE_JSON_H

#include "base/buf.h"
#include "base/error.h"
#include "base/value.h"

/* NULL, with a line and column in the message, for anything that is not exactly one JSON value:
 * also for a repeated key, a lone surrogate, bytes that are not UTF-8, a number out of range and
 * nesting past WF_MAX_DEPTH. A leading BOM is skipped. */
const struct wf_value *wf_json_parse(struct wf_arena *arena, struct wf_str text,
                                     struct wf_error *err);
/* The same, which also stops with a WF_ERR_LIMIT as soon as the run is past its memory limit. */
const struct wf_value *wf_json_parse_limited(struct wf_arena *arena, struct wf_str text,
                                             struct wf_error *err);
/* For a message of a protocol, which one bad character must not void: a lone surrogate, and a byte
 * that is not UTF-8, become U+FFFD. */
const struct wf_value *wf_json_parse_message(struct wf_arena *arena, struct wf_str text,
                                             struct wf_error *err);
/* For a document that describes data and is none: also, a number out of range becomes the nearest
 * one, and the last of a repeated key wins. */
const struct wf_value *wf_json_parse_loosely(struct wf_arena *arena, struct wf_str text,
                                             struct wf_error *err);
/* For JSON that wfrun wrote, which may hold a value of the full depth inside a record. */
const struct wf_value *wf_json_parse_record(struct wf_arena *arena, struct wf_str text,
                                            struct wf_error *err);

/* What these write parses back to an identical value. NULL is written as null. */
void wf_json_write(struct wf_buf *out, const struct wf_value *value);
void wf_json_write_pretty(struct wf_buf *out, const struct wf_value *value);
void wf_json_write_string(struct wf_buf *out, struct wf_str text);
const char *wf_json(struct wf_arena *arena, const struct wf_value *value);
const char *wf_json_pretty(struct wf_arena *arena, const struct wf_value *value);

/* A value inside text: a string as it is, anything else as JSON. */
struct wf_str wf_value_text(struct wf_arena *arena, const struct wf_value *value);
/* Its JSON for a message, cut to `max_bytes`. */
const char *wf_json_brief(struct wf_arena *arena, const struct wf_value *value, size_t max_bytes);

#endif
