#include "lang/program/workflow.h"

#include <assert.h>

const char *const wf_step_kind_names[WF_STEP_KIND_COUNT] = {
#define WF_KIND(ID, name) #name,
#include "lang/program/kinds.def"
};

const char *wf_providers_phrase(struct wf_arena *arena, const char *after_each,
                                const char *after_first, const char *before_last) {
    static const char *const names[] = {
#define WF_PROVIDER(name) #name,
#include "lang/program/providers.def"
    };
    const char *phrase = wf_format(arena, "%s%s%s", names[0], after_each, after_first);
    for (size_t i = 1; i < WF_COUNT(names); i++)
        phrase = wf_format(arena, "%s%s%s%s", phrase, i + 1 < WF_COUNT(names) ? ", " : before_last,
                           names[i], after_each);
    return phrase;
}

const size_t *wf_block_order(struct wf_arena *arena, const struct wf_block *block) {
    size_t *order = WF_NEW_ARRAY(arena, size_t, block->node_count), count = 0;
    size_t *met = WF_NEW_ARRAY(arena, size_t, block->node_count);
    for (size_t written = 0, done = 0; written < block->step_count; written++) {
        if (met[written] == block->nodes[written].waits_for)
            order[count++] = written;
        /* What was passed over, and each joining node, comes as soon as it is ready. */
        for (; done < count; done++) {
            const struct wf_node *node = &block->nodes[order[done]];
            for (size_t i = 0; i < node->next_count; i++) {
                const size_t next = node->next[i];
                if (++met[next] == block->nodes[next].waits_for &&
                    (next <= written || next >= block->step_count))
                    order[count++] = next;
            }
        }
    }
    assert(count == block->node_count); /* a compiled block has no cycle */
    return order;
}

bool wf_use_reads_history(const struct wf_tool_use *use) {
    bool reads = wf_template_reads_history(use->when);
    for (size_t i = 0; i < use->guards.count; i++)
        reads |= wf_template_reads_history(use->guards.items[i].value);
    return reads;
}
