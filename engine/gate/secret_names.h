/* The names under which secrets usually stand, in any of their spellings: access_token,
 * accessToken, X-Api-Key, DB_PASSWORD. */
#ifndef WF_GATE_SECRET_NAMES_H
#define WF_GATE_SECRET_NAMES_H

#include "base/text.h"

enum wf_name_sense {
    WF_NAME_ORDINARY,
    WF_NAME_MAY_BE_SECRET, /* such as `token`: it depends on the value */
    WF_NAME_SECRET,
};
enum wf_name_sense wf_sense_of_name(struct wf_str name);

/* The password of the URL that `text` is; empty without one. */
struct wf_str wf_url_password(struct wf_str text);

#endif
