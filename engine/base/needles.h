/* Finds any of many texts in one pass, in time that does not grow with their number. Each needle is
 * indexed by blocks of 8 bytes; a block that is met is extended both ways. For base/secrets.c,
 * which does the locking. */
#ifndef WF_BASE_NEEDLES_H
#define WF_BASE_NEEDLES_H

#include "base/text.h"

struct wf_needle {
    struct wf_str text;
    size_t from, to;  /* the part of it to cover; the rest is context */
    int level;        /* a search at a lower one ignores it */
    int inside_level; /* below this one, it counts only as a whole word */
    int part_level;   /* from this one, a long or a clipped part of it counts too */
    bool is_exact;    /* else letter case, and the alphabet of base64, make no difference */
    bool is_base64;
};

/* Ready for use when zeroed. */
struct wf_needles {
    struct wf_needle_block *blocks;
    size_t count, capacity;
    unsigned lengths;          /* a bit for each length of block that there is */
    unsigned char folded[256]; /* each byte as it is compared, once there is a needle */
};

/* Borrows the needle, whose levels may be lowered later. */
void wf_needles_add(struct wf_needles *needles, const struct wf_needle *needle, bool with_parts);
void wf_needles_free(struct wf_needles *needles);

/* A flag for each byte that some needle covers, also through the escapes of JSON and of URLs; NULL
 * when there is none. The caller frees it. */
char *wf_needles_find(const struct wf_needles *needles, int level, struct wf_str text);

/* Where the end of `text` may be the beginning of what the needle covers, once more has come; else
 * its length. Of a part from its middle, one or two bytes do not count. */
size_t wf_needle_may_begin(const struct wf_needle *needle, int level, struct wf_str text);

#endif
