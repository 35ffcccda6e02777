#include "base/memory.h"

#include "base/value.h"

#include <stdatomic.h>
#include <stdlib.h>

#define REFUSAL "the run needs more memory than its limit (--max-memory) of "

struct wf_memory {
    size_t limit;
    atomic_size_t charged; /* and 1 more while it is open */
};

static _Thread_local struct wf_memory *current;

struct wf_memory *wf_memory_open(size_t limit_bytes) {
    current = wf_calloc(1, sizeof *current);
    current->limit = limit_bytes;
    wf_memory_charge(current, 1);
    return current;
}

void wf_memory_close(struct wf_memory *memory) {
    current = NULL;
    wf_memory_refund(memory, 1);
}

struct wf_memory *wf_memory_current(void) {
    return current;
}

void wf_memory_enter(struct wf_memory *memory) { current = memory; }

void wf_memory_charge(struct wf_memory *memory, size_t bytes) {
    if (memory)
        atomic_fetch_add(&memory->charged, bytes);
}

void wf_memory_refund(struct wf_memory *memory, size_t bytes) {
    if (memory && atomic_fetch_sub(&memory->charged, bytes) == bytes)
        free(memory);
}

bool wf_memory_allows(size_t bytes) {
    return !current || atomic_load(&current->charged) + bytes <= current->limit;
}

bool wf_memory_refuse(struct wf_error *err) {
    struct wf_arena scratch = {0};
    wf_error_set(err, WF_ERR_LIMIT, REFUSAL "%s",
                 wf_format_size(&scratch, (int64_t)current->limit));
    wf_error_hint(err, "keep bulk data in files and pass their paths, or resume the run with a "
                       "higher --max-memory");
    wf_arena_release(&scratch);
    return false;
}

bool wf_memory_refused(const struct wf_error *err) {
    return err->kind == WF_ERR_LIMIT && strstr(err->message, REFUSAL);
}

bool wf_memory_is_refusal(const struct wf_value *error) {
    return wf_error_is(error, WF_ERR_LIMIT) && strstr(wf_get_text(error, "message"), REFUSAL);
}
