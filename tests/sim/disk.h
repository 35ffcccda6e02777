/* The disk under state.db: an SQLite VFS in memory that knows which writes were synced. It serves
 * one connection at a time. */
#ifndef WF_SIM_DISK_H
#define WF_SIM_DISK_H

#include <stdbool.h>

/* Makes it SQLite's default. `may_write` is asked before each write and sync, which else fails. */
void sim_disk_install(bool (*may_write)(void));

/* These four need the journal closed. */
void sim_disk_erase(void);
void sim_disk_save(void);    /* the database, without its log */
void sim_disk_restore(void); /* what was saved, all synced */
/* Of the writes since each file's last sync, none stay, or the first few, or any, some torn. */
void sim_disk_cut_power(void);

/* The log's index lasts only as long as a process that uses it. */
void sim_disk_wipe_index(void);

/* For the journal, which syncs the log behind SQLite's back. */
bool sim_disk_sync_log(void);

#endif
