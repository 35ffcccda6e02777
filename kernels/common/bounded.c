#include "common/bounded.h"

#include "base/arena.h"

#include <setjmp.h>
#include <string.h>
#include <time.h>

enum { MOST_MIB = 512, MOST_SECONDS = 3, TAKES_BETWEEN_CLOCKS = 256 };

/* cmark-gfm gives its allocator no context, and takes no refusal from it. */
static _Thread_local struct allowance {
    struct wf_arena arena;
    size_t bytes_left, takes;
    clock_t deadline;
    jmp_buf spent;
} allowance;

/* Each block follows its size. */
static void *take(size_t count, size_t size) {
    if ((size && count > allowance.bytes_left / size) ||
        (++allowance.takes % TAKES_BETWEEN_CLOCKS == 0 && clock() > allowance.deadline))
        longjmp(allowance.spent, 1);
    allowance.bytes_left -= count * size;
    size_t *block = wf_arena_alloc(&allowance.arena, 1, sizeof *block + count * size);
    *block = count * size;
    return block + 1;
}

static void *resize(void *old, size_t size) {
    const size_t old_size = old ? ((size_t *)old)[-1] : 0;
    void *block = take(1, size);
    return old_size ? memcpy(block, old, old_size < size ? old_size : size) : block;
}

static void keep(void *block) { (void)block; }

static bool attempt(wf_bounded_work *work, void *context, struct wf_error *err) {
    cmark_mem memory = {.calloc = take, .realloc = resize, .free = keep};
    if (!setjmp(allowance.spent))
        return work(&memory, context, err);
    wf_error_set(err, WF_ERR_INPUT,
                 "laying out the Markdown takes more than the limit of %d MiB or %d seconds",
                 MOST_MIB, MOST_SECONDS);
    wf_error_hint(err, "pass data as `tables`, or split the text into `sections`");
    return false;
}

bool wf_run_bounded(wf_bounded_work *work, void *context, struct wf_error *err) {
    allowance = (struct allowance){.bytes_left = (size_t)MOST_MIB << 20,
                                   .deadline = clock() + MOST_SECONDS * CLOCKS_PER_SEC};
    const bool ok = attempt(work, context, err);
    wf_arena_release(&allowance.arena);
    return ok;
}
