/* Each fuzz_NAME.c is a libFuzzer target that defines fuzz(). NAME.seeds holds its first inputs,
 * parted by lines of four dashes. */
#ifndef WF_TESTS_FUZZ_H
#define WF_TESTS_FUZZ_H

#include "base/file.h"
#include "base/json.h"

#include <assert.h>

/* `input` has no NUL after it, so that a read past its end is caught. */
void fuzz(struct wf_arena *arena, struct wf_str input);

/* Its JSON must read back as the same value. */
void assert_round_trip(struct wf_arena *arena, const struct wf_value *value);

/* The path of a file that holds `contents` until the next call. */
const char *as_file(struct wf_arena *arena, struct wf_str contents);

#endif
