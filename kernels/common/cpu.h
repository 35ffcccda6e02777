/* What this processor offers a kernel. Each fast path has a portable twin that gives the same
 * result, and tests hold them equal. */
#ifndef WF_COMMON_CPU_H
#define WF_COMMON_CPU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WF_MAX_THREADS = 8 };

/* The cores that this process may use, or $WFKERNEL_THREADS; from 1 to WF_MAX_THREADS. */
int wf_cpu_threads(void);
/* Whether $WFKERNEL_PORTABLE is set, which turns fast paths off, to check them. */
bool wf_cpu_portable_only(void);
/* False too when only portable code may run. */
bool wf_cpu_has_avx2(void);
bool wf_cpu_has_avx512(void); /* with VBMI2 */

/* Writes the offset of each `byte` in `text` and returns how many there are. `offsets` has room
 * for `length` of them and WF_FIND_SLACK more, which may be written to. */
typedef size_t wf_byte_finder(const char *text, size_t length, char byte, uint32_t *offsets);
enum { WF_FIND_SLACK = 4 };

wf_byte_finder *wf_best_byte_finder(void);
wf_byte_finder wf_find_bytes_portable;

#endif
