/* The whole state, of all tenants, as one file: see journal/backup/backup.h. */
#ifndef WF_APP_STORE_BACKUP_H
#define WF_APP_STORE_BACKUP_H

#include "app/app.h"
#include "journal/backup/backup.h"

const struct wf_value *wf_app_back_up(struct wf_app *app, struct wf_arena *arena, const char *file,
                                      bool with_key, struct wf_error *err);

#endif
