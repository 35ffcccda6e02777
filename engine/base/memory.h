/* The memory limit of a run. Arenas charge each chunk, but for a small first one, to the limit that
 * the current thread has entered, and give it back when they free it, on whatever thread. No
 * allocation is ever refused: code that builds something of a size that data decides asks
 * wf_memory_allows first, or as it goes, and fails with wf_memory_refuse. A thread that has entered
 * no limit may have anything. */
#ifndef WF_BASE_MEMORY_H
#define WF_BASE_MEMORY_H

#include "base/error.h"

struct wf_memory;

/* A new limit, which the calling thread enters. That thread closes it, and so leaves it. It is
 * freed with its last chunk, so an arena may outlive the run. */
struct wf_memory *wf_memory_open(size_t limit_bytes);
void wf_memory_close(struct wf_memory *memory);

/* Of this thread, or NULL. Another thread may enter it for as long as it stays open. */
struct wf_memory *wf_memory_current(void);
void wf_memory_enter(struct wf_memory *memory);

/* For arenas. Both accept NULL. */
void wf_memory_charge(struct wf_memory *memory, size_t bytes);
void wf_memory_refund(struct wf_memory *memory, size_t bytes);

/* Whether what is charged, and `bytes` more, is within this thread's limit. */
bool wf_memory_allows(size_t bytes);
/* Sets the WF_ERR_LIMIT that names this thread's limit. Returns false. */
bool wf_memory_refuse(struct wf_error *err);
/* Whether an error, or its value, is such a refusal. */
bool wf_memory_refused(const struct wf_error *err);
bool wf_memory_is_refusal(const struct wf_value *error);

#endif
