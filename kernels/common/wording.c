#include "common/wording.h"

const char *wf_grouped(struct wf_arena *arena, int64_t number) {
    if (number > -1000 && number < 1000)
        return wf_format(arena, "%d", (int)number);
    const int rest = (int)(number % 1000);
    return wf_format(arena, "%s,%03d", wf_grouped(arena, number / 1000), rest < 0 ? -rest : rest);
}

const char *wf_counted(struct wf_arena *arena, int64_t count, const char *noun) {
    return wf_format(arena, "%s %s%s", wf_grouped(arena, count), noun, count == 1 ? "" : "s");
}
