/* A quicker way into a date cache, for many dates at once. Spellings of one length differ in few
 * bits, and those bits, side by side, are a place in a table. Ready for use when zeroed. */
#ifndef WF_TABLE_CELL_DATE_MAP_H
#define WF_TABLE_CELL_DATE_MAP_H

#include "table/cell/date_cache.h"

enum { WF_DATE_MAP_BITS = 19 }; /* what a century's days differ in; few places are ever touched */

struct wf_date_map {
    size_t taken;                            /* entries of the cache */
    bool is_given_up;                        /* the spellings differ too much */
    uint64_t head_varies, tail_varies;       /* from those of the cache's first entry */
    uint32_t places[1 + WF_CACHED_DATES];    /* of the entries taken */
    uint32_t numbers[1 << WF_DATE_MAP_BITS]; /* xor WF_UNKNOWN_DATE */
};

/* wf_date_cache_find of each text, always with the same cache. Only where wf_can_skim. */
void wf_date_map_find(struct wf_date_map *map, const struct wf_date_cache *cache,
                      const struct wf_str *texts, size_t count, int32_t *numbers);

#endif
