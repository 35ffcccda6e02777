/* The functions that the linker puts in place of the engine's own. mk/sim.mk lists the same. */
#ifndef WF_SIM_WRAPS_H
#define WF_SIM_WRAPS_H

#include "io/pool.h"

#include <sqlite3.h>
#include <stdint.h>

void sim_pool_run(struct wf_pool *pool, const struct wf_batch *batch) __asm__("__wrap_wf_pool_run");
bool sim_pool_tell(struct wf_pool *pool, const void *news) __asm__("__wrap_wf_pool_tell");
bool sim_thread_start(pthread_t *thread, void *(*run)(void *argument),
                      void *argument) __asm__("__wrap_wf_thread_start");
int64_t sim_wall_ms(void) __asm__("__wrap_wf_wall_ms");
int64_t sim_monotonic_ms(void) __asm__("__wrap_wf_monotonic_ms");
int sim_getentropy(void *bytes, size_t length) __asm__("__wrap_getentropy");
char *sim_realpath(const char *path, char *resolved) __asm__("__wrap_realpath");
char *real_realpath(const char *path, char *resolved) __asm__("__real_realpath");
int sim_fdatasync(int fd) __asm__("__wrap_fdatasync");
int sim_open_database(const char *path, sqlite3 **db, int flags,
                      const char *vfs) __asm__("__wrap_sqlite3_open_v2");
int real_open_database(const char *path, sqlite3 **db, int flags,
                       const char *vfs) __asm__("__real_sqlite3_open_v2");
int sim_close_database(sqlite3 *db) __asm__("__wrap_sqlite3_close");
int real_close_database(sqlite3 *db) __asm__("__real_sqlite3_close");
int sim_prepare(sqlite3 *db, const char *sql, int length, unsigned flags, sqlite3_stmt **statement,
                const char **rest) __asm__("__wrap_sqlite3_prepare_v3");
int real_prepare(sqlite3 *db, const char *sql, int length, unsigned flags, sqlite3_stmt **statement,
                 const char **rest) __asm__("__real_sqlite3_prepare_v3");
int sim_finalize(sqlite3_stmt *statement) __asm__("__wrap_sqlite3_finalize");
int real_finalize(sqlite3_stmt *statement) __asm__("__real_sqlite3_finalize");

#endif
