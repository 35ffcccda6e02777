/* A call's arguments in the journal. Each large one is a blob, and a conversation is a chain of
 * blobs, so that what many calls share is stored once. */
#ifndef WF_JOURNAL_ARGUMENTS_H
#define WF_JOURNAL_ARGUMENTS_H

#include "base/map.h"
#include "journal/db.h"

struct wf_packed_args {
    const char *small, *large; /* the columns `args` and `large_args` */
    const struct wf_stored *blobs, *chain;
    size_t blob_count, chain_length;
};

struct wf_packed_args wf_args_pack(const struct wf_sealer *sealer, const struct wf_value *args,
                                   bool has_messages);
void wf_args_store(struct wf_tx *tx, int64_t run, const struct wf_packed_args *packed);

struct wf_args_source {
    struct wf_journal *journal;
    int64_t run;
    struct wf_map *blobs; /* those already read */
    /* NULL to give each conversation whole. Else the messages given so far, which `call` adds to; a
     * long conversation then comes with `continues`, as app/app.h describes it. */
    struct wf_map *given;
    int64_t call;
    bool is_whole; /* with their secrets */
};
const struct wf_value *wf_args_unpack(const struct wf_args_source *source, struct wf_arena *arena,
                                      const struct wf_value *small, const struct wf_value *large,
                                      bool has_messages, struct wf_error *err);

#endif
