/* Writes the rows of a result to a file as they come: CSV, JSON Lines or a workbook. Text stays
 * text in each. It lives in the arena. */
#ifndef WF_TABLE_TOOLS_QUERY_SAVE_H
#define WF_TABLE_TOOLS_QUERY_SAVE_H

#include "db/query.h"

struct wf_saver;

/* `name` is a file's, or only its ending. Nothing is made in `folder` yet. NULL on failure. */
struct wf_saver *wf_saver_new(struct wf_arena *arena, const char *folder, const char *name,
                              struct wf_error *err);
struct wf_query_sink wf_saver_sink(struct wf_saver *saver);
/* The file's path, or NULL. */
const char *wf_saver_finish(struct wf_saver *saver, struct wf_error *err);

#endif
