/* A tool's file stays as the tool wrote it, since a later step may read it. What the server sends
 * of it is masked. */
#include "app/load/load.h"
#include "app/service.h"
#include "app/state.h"
#include "base/file.h"
#include "gate/secrets.h"
#include "journal/history.h"
#include "journal/sealing.h"

#include <unistd.h>

enum { PIECE_BYTES = 1 << 20, OVERLAP_BYTES = 1 << 16, LARGEST_MASKED_BYTES = 64 << 20 };

static bool holds_secret(struct wf_secrets *secrets, int fd) {
    struct wf_arena scratch = {0};
    const struct wf_masker masker = {&scratch, secrets, WF_HIDE_IN_RESULTS};
    char *piece = wf_arena_reserve(&scratch, PIECE_BYTES + OVERLAP_BYTES);
    bool holds = false;
    ssize_t got;
    for (off_t at = 0; !holds && (got = pread(fd, piece, PIECE_BYTES + OVERLAP_BYTES, at)) > 0;
         at += PIECE_BYTES)
        holds = wf_hide_in_text(&masker, (struct wf_str){piece, (size_t)got}).ptr != piece;
    wf_arena_release(&scratch);
    return holds;
}

const char *wf_app_artifact_path(struct wf_app *app, struct wf_arena *arena, const char *tenant,
                                 const char *run, const char *shown, struct wf_error *err) {
    struct wf_run_record record;
    struct wf_journal *journal = wf_app_find_run(app, arena, tenant, run, &record, err);
    return journal ? wf_journal_artifact_path(journal, arena, record.id, shown, err) : NULL;
}

bool wf_app_mask_artifact(struct wf_app *app, struct wf_arena *arena, const char *tenant,
                          const char *run, int fd, struct wf_str *masked, struct wf_error *err) {
    struct wf_run_record record;
    struct wf_journal *journal = wf_app_find_run(app, arena, tenant, run, &record, err);
    if (!journal)
        return false;
    const struct wf_masker masker = {arena, wf_secrets_new(), WF_HIDE_IN_RESULTS};
    wf_secrets_add_environment(masker.secrets, NULL,
                               wf_load_pinned(arena, record.name, record.definition, err));
    bool ok = wf_journal_load_secrets(journal, record.id, masker.secrets, err);
    *masked = (struct wf_str){0};
    if (ok && holds_secret(masker.secrets, fd)) {
        ok = wf_fd_read(arena, fd, "a file that holds a secret", LARGEST_MASKED_BYTES, masked, err);
        *masked = ok ? wf_hide_in_text(&masker, *masked) : *masked;
    }
    wf_secrets_free(masker.secrets);
    return ok;
}
