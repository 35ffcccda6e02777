/* For the tests whose rows are stories (tests/sim/story.h). */
#ifndef WF_TESTS_STORY_ROWS_H
#define WF_TESTS_STORY_ROWS_H

#include "../sim/machine.h"
#include "../sim/story.h"
#include "unit.h"

/* A row gives `old` and `new` only if it edits. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define CALL(tool, what, ...)                                                                      \
    "{id: " #what ", tool: " #tool ", with: {what: " #what "}, " __VA_ARGS__ "}"
#define STEPS(...) "steps: [" __VA_ARGS__ "]"
#define AND ", "

static inline void test_story(void **state) {
    const struct sim_story *story = *state;
    assert_string_equal(sim_tell(story, 1, 0), story->expected);
}

#endif
