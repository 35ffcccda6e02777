#include "model/habits.h"

#include "base/json.h"
#include "base/map.h"
#include "model/provider.h"

#include <pthread.h>

enum { MOST_MODELS = 256 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static uint64_t keys[MOST_MODELS];
static struct wf_model_habits known[MOST_MODELS];
static size_t count;

struct wf_model_habits *wf_habits_of(struct wf_arena *arena, const struct wf_model *model) {
    const uint64_t key = wf_quick_hash(
        wf_str_of(wf_format(arena, "%s %s%s %s", model->id, model->base_url, model->protocol->path,
                            wf_json(arena, wf_or_null(model->extra_body)))));
    pthread_mutex_lock(&mutex);
    size_t at = 0;
    while (at < count && keys[at] != key)
        at++;
    struct wf_model_habits *habits =
        at < MOST_MODELS ? &known[at] : WF_NEW(arena, struct wf_model_habits);
    if (at == count && wf_is_named_for_thinking(model->name))
        habits->unmarked = WF_UNMARKED_LIKELY;
    if (at == count && count < MOST_MODELS)
        keys[count++] = key;
    pthread_mutex_unlock(&mutex);
    return habits;
}
