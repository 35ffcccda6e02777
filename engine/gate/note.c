#include "gate/note.h"

#include "journal/notes.h"

enum wf_outcome wf_note_find(const struct wf_caller *caller, enum wf_key_part kind,
                             const struct wf_value *about, struct wf_note *note) {
    /* Each attempt of a skill has an ending of its own. */
    const char *name = about                    ? wf_caller_fingerprint(caller, about, true)
                       : kind == WF_NOTE_ENDING ? caller->tries.attempt
                                                : "";
    *note = (struct wf_note){wf_key_named(caller->arena, caller->key, kind, name), NULL};
    const struct wf_lookup lookup = {kind, note->key, about, NULL};
    struct wf_error err;
    return (!caller->mode->refile || caller->mode->refile(caller, &lookup, &err)) &&
                   wf_journal_note(caller->run->journal, caller->arena, caller->run->id, note->key,
                                   &note->value, &err)
               ? WF_DONE
               : wf_caller_halt(caller, &err);
}

enum wf_outcome wf_note_put(const struct wf_caller *caller, struct wf_note *note,
                            const struct wf_value *value) {
    struct wf_error err;
    note->value = value;
    return !caller->mode->does_work || wf_journal_put_note(caller->run->journal, caller->run->id,
                                                           note->key, value, &err)
               ? WF_DONE
               : wf_caller_halt(caller, &err);
}
