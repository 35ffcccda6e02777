#include "table/cell/spelling.h"

bool wf_is_missing(struct wf_str text) {
    static const char *const words[] = {"na",  "n/a",  "n.a.", "#n/a", "<na>", "nan",
                                        "nat", "null", "none", "nil",  "\\n",  "-",
                                        "--",  "?",    "–",    "—",    "无",   NULL};
    text = wf_cell_trim(text);
    return text.len == 0 || (text.len <= 4 && wf_is_one_of(text, words));
}
