/* Keeps secrets out of the state. A column that would hold one holds the masked JSON, which is what
 * every reader gets; and, where a replay needs the value itself, a line break and that value,
 * sealed. Only a column that is read as ":whole" is opened, so looking at a run takes no key. */
#ifndef WF_JOURNAL_SEALING_H
#define WF_JOURNAL_SEALING_H

#include "base/map.h"
#include "base/secrets.h"
#include "journal/journal.h"

/* From now on, what is stored for the run is held against `secrets`; until they are NULL. */
void wf_journal_guard(struct wf_journal *journal, int64_t run, struct wf_secrets *secrets);
/* Adds those that the run has come upon so far. It fails when the key is not at hand. */
bool wf_journal_load_secrets(struct wf_journal *journal, int64_t run, struct wf_secrets *secrets,
                             struct wf_error *err);
/* A key that has yet to be made goes into the state folder. Call it before any run starts. */
void wf_journal_spare_home(struct wf_journal *journal);

/* The rest is for the files of this folder. */

struct wf_sealer {
    struct wf_journal *journal;
    struct wf_masker masker;
};
/* Also saves the run's new secrets, so call it outside a transaction. */
struct wf_sealer wf_sealer_of(struct wf_journal *journal, struct wf_arena *arena, int64_t run);
struct wf_sealer wf_sealer_with(struct wf_journal *journal, struct wf_arena *arena,
                                struct wf_secrets *secrets);

/* A column's text; NULL for an absent value. `shown` is `value` itself when it has no secret. */
const char *wf_seal_as(const struct wf_sealer *sealer, const struct wf_value *value,
                       const struct wf_value *shown);
const char *wf_seal(const struct wf_sealer *sealer, const struct wf_value *value);
/* A path's column: its plain text, or sealed JSON if it holds a secret past its first `own` bytes.
 * With `taken`, paths that would be shown alike are numbered. */
const char *wf_seal_path(const struct wf_sealer *sealer, const struct wf_value *path, size_t own,
                         struct wf_map *taken);
/* Reads a column `path` of that kind as `name`; `ending` is "json" or "whole". */
#define PATH_AS(name, ending)                                                                      \
    "iif(path GLOB '\"*', NULL, path) AS " name ", iif(path GLOB '\"*', path, NULL) AS '" name     \
    ":" ending "'"
/* For an error or an event, which is only ever shown. */
const char *wf_masked_record(const struct wf_sealer *sealer, const struct wf_value *record);

/* The JSON of a column: as shown, or with `whole` as it was. False when it cannot be opened. */
bool wf_unseal(struct wf_journal *journal, struct wf_arena *arena, bool whole,
               struct wf_str *column, struct wf_error *err);

/* For SQL's JSON functions. */
#define SHOWN(column) "substr(" column ", 1, instr(" column " || char(10), char(10)) - 1)"

#endif
