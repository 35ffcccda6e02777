#include "journal/key.h"

#include <assert.h>
#include <inttypes.h>

static const char *const spellings[WF_KEY_PART_COUNT] = {
    [WF_KEY_STEP] = "/",
    [WF_KEY_ITEM] = "[",
    [WF_KEY_ROUND] = "#",
    [WF_KEY_BESIDE] = "/@",
    [WF_KEY_FINALLY] = "/@finally.",
    [WF_KEY_UNDO] = "/@rollback",
    [WF_KEY_NOTIFY] = "/@notify.",
    [WF_KEY_CHECK] = "@check",
    [WF_KEY_ANSWER] = "@",
    [WF_KEY_ROUTE_TOOL] = "@tool",
    [WF_KEY_ROUTE_ARGS] = "@args",
    [WF_KEY_TURN] = "@turn",
    [WF_KEY_TURN_NOTES] = "@notes",
    [WF_KEY_CONDITION] = "@condition",
    [WF_KEY_AGENT_CALL] = "@call.",
    [WF_KEY_PLAN] = "~plan",
    [WF_KEY_PLAN_DETAIL] = "~",
    [WF_KEY_PLAN_ANSWER] = "~answer",
    [WF_KEY_LOOKUP] = WF_KEY_LOOKUP_SPELLING,
    [WF_KEY_PAGE] = "@page",
    [WF_KEY_BUDGET] = "!budget",
    [WF_KEY_REDIRECT] = "!redirect",
    [WF_KEY_REVIEW] = "!review",
    [WF_KEY_PAUSE] = "!pause",
    [WF_KEY_AGAIN] = "!again",
    [WF_NOTE_TRIES] = "!try",
    [WF_NOTE_ROUNDS] = "!rounds",
    [WF_NOTE_ITEMS] = "!items",
    [WF_NOTE_ENDING] = "!ending",
    [WF_NOTE_REJECTIONS] = "!rejections",
    [WF_NOTE_FALLBACK] = "!fallback.",
    [WF_NOTE_VERDICT] = "!verdict.",
    [WF_NOTE_OBSERVED] = "!observed.",
    [WF_NOTE_WINDOW] = "!window.",
    [WF_NOTE_GAVE_UP] = "!gave_up.",
    [WF_NOTE_CALLS] = "!calls",
    [WF_NOTE_PLAN] = "!plan.",
    [WF_NOTE_PLAN_ENDS] = "!given_up.",
    [WF_NOTE_PLAN_IN_USE] = "!in_use",
    [WF_NOTE_MOVED] = "!moved",
    [WF_NOTE_KEPT] = "!kept.",
    [WF_NOTE_COMMIT] = "!commit.",
    [WF_NOTE_EDITABLE] = "!editable.",
    [WF_NOTE_NOTIFIED] = "!notified",
    [WF_NOTE_RULING] = "!ruling.",
    [WF_NOTE_OFFERS] = "!offers.",
    [WF_NOTE_STATE] = "!state",
    [WF_NOTE_SAVED] = "!saved",
    [WF_NOTE_ONCE] = "!once.",
    [WF_NOTE_ATTACHED] = "!attached.",
    [WF_NOTE_RECALL] = "!recall.",
    [WF_NOTE_REFLECTION] = "!reflect.",
    [WF_NOTE_BEGAN] = "!began.",
    [WF_NOTE_HAZARDS] = "!hazards",
    [WF_NOTE_FAILED] = "!failed",
    [WF_NOTE_INHERITED] = "!inherited",
};

/* Every step builds a key, and printf would take longer than many a step. */
static struct wf_call_key join(struct wf_arena *arena, struct wf_call_key key,
                               enum wf_key_part part, const char *rest) {
    const char *spelling = spellings[part];
    char *text = wf_arena_reserve(arena, strlen(key.text) + strlen(spelling) + strlen(rest) + 1);
    stpcpy(stpcpy(stpcpy(text, key.text), spelling), rest);
    return (struct wf_call_key){text};
}

struct wf_call_key wf_key_add(struct wf_arena *arena, struct wf_call_key key,
                              enum wf_key_part part) {
    return join(arena, key, part, "");
}

struct wf_call_key wf_key_named(struct wf_arena *arena, struct wf_call_key key,
                                enum wf_key_part part, const char *name) {
    assert(!strpbrk(name, WF_KEY_MARKS));
    return join(arena, key, part, name);
}

struct wf_call_key wf_key_numbered(struct wf_arena *arena, struct wf_call_key key,
                                   enum wf_key_part part, int64_t number) {
    return join(arena, key, part, wf_format(arena, "%" PRId64, number));
}

/* `head`, `mark`, the number and "]". Every item builds two. */
static struct wf_str bracketed(struct wf_arena *arena, struct wf_str head, char mark,
                               size_t number) {
    char tail[24], *const end = tail + sizeof tail, *at = end;
    *--at = '\0';
    *--at = ']';
    do
        *--at = (char)('0' + number % 10);
    while (number /= 10);
    *--at = mark;
    const size_t tail_bytes = (size_t)(end - at);
    char *text = wf_arena_reserve(arena, head.len + tail_bytes);
    memcpy(mempcpy(text, head.ptr, head.len), at, tail_bytes);
    return (struct wf_str){text, head.len + tail_bytes - 1};
}

const char *wf_item_path(struct wf_arena *arena, const char *loop, size_t index) {
    return bracketed(arena, wf_str_of(loop), '[', index).ptr;
}

struct wf_str wf_key_item_name(struct wf_arena *arena, struct wf_item_name item) {
    return bracketed(arena, (struct wf_str){item.hash, WF_ITEM_HASH_DIGITS}, '.', item.occurrence);
}

struct wf_call_key wf_key_item(struct wf_arena *arena, struct wf_call_key loop,
                               struct wf_item_name item) {
    return join(arena, loop, WF_KEY_ITEM, wf_key_item_name(arena, item).ptr);
}

struct wf_call_key wf_key_agent_call(struct wf_arena *arena, struct wf_call_key agent,
                                     const char *digest, int64_t occurrence) {
    return join(arena, agent, WF_KEY_AGENT_CALL,
                wf_format(arena, "%s.%" PRId64, digest, occurrence));
}

struct wf_call_key wf_key_finally(struct wf_arena *arena, struct wf_call_key workflow,
                                  int64_t last_call, const char *status) {
    return join(arena, workflow, WF_KEY_FINALLY,
                wf_format(arena, "%" PRId64 ".%s", last_call, status));
}

struct wf_call_key wf_key_undo(struct wf_arena *arena, struct wf_call_key undone, int64_t call) {
    return join(arena, WF_RUN_KEY, WF_KEY_UNDO, wf_format(arena, "%s@%" PRId64, undone.text, call));
}

bool wf_key_within(struct wf_call_key key, struct wf_call_key outer) {
    return wf_starts_with(key.text, outer.text) &&
           strchr(WF_KEY_MARKS, key.text[strlen(outer.text)]);
}

bool wf_key_follows(struct wf_call_key key, struct wf_call_key outer, enum wf_key_part part,
                    struct wf_str *name) {
    if (!wf_starts_with(key.text, outer.text) ||
        !wf_starts_with(key.text + strlen(outer.text), spellings[part]))
        return false;
    const char *rest = key.text + strlen(outer.text) + strlen(spellings[part]);
    if (name)
        *name = (struct wf_str){rest, strcspn(rest, WF_KEY_MARKS)};
    return true;
}

bool wf_key_has(struct wf_call_key key, enum wf_key_part part) {
    return strstr(key.text, spellings[part]) != NULL;
}

struct wf_call_key wf_key_outer(struct wf_arena *arena, struct wf_call_key key) {
    size_t length = strlen(key.text);
    while (length && !strchr(WF_KEY_MARKS, key.text[--length]))
        continue;
    length -= length && key.text[length - 1] == '/';
    return (struct wf_call_key){wf_strndup(arena, key.text, length)};
}

struct wf_call_key wf_key_item_of(struct wf_arena *arena, struct wf_call_key key) {
    const char *end = strrchr(key.text, ']');
    return (struct wf_call_key){
        wf_strndup(arena, key.text, end ? (size_t)(end + 1 - key.text) : 0)};
}
