#include "gate/pages.h"

#include "base/json.h"
#include "base/map.h"
#include "gate/attempt.h"
#include "lang/backends/http.h"

#include <inttypes.h>

struct walk {
    const struct wf_caller *caller;
    struct wf_tool_call call; /* of the page that is next */
    struct wf_list_builder items;
    struct wf_map cursors; /* its JSON -> the page that it led to */
    const struct wf_value *last_items;
};

/* Only the page's output outlives its call, and not the body that it was read from. */
static enum wf_outcome fetch(wf_gate_pass *pass, const struct walk *walk, struct wf_result *page) {
    struct wf_arena scratch = {0};
    struct wf_caller caller = *walk->caller;
    caller.arena = &scratch;
    caller.key = wf_key_numbered(&scratch, caller.key, WF_KEY_PAGE, walk->call.page);
    const enum wf_outcome outcome = wf_call_patiently(pass, &caller, &walk->call, page);
    const struct wf_value *args =
        walk->call.page == 1 ? wf_value_copy(walk->caller->arena, page->args) : NULL;
    wf_result_keep(walk->caller->arena, &scratch, page);
    page->args = args;
    return outcome;
}

/* A server that ignores the number of the page would give the first one for ever. */
static bool is_repeated(const struct walk *walk, const struct wf_value *items) {
    return walk->call.tool->http->pages->counts_pages && wf_count(items) &&
           wf_value_equal(items, walk->last_items);
}

/* Takes the page's items and its cursor, which is NULL after the last. */
static bool advance(struct walk *walk, const struct wf_value *output, struct wf_error *err) {
    const struct wf_toolspec *tool = walk->call.tool;
    const struct wf_value *items = wf_get(output, "items"), *next = wf_get(output, "next");
    const int64_t page = walk->call.page++;
    walk->call.cursor = wf_is_nothing(next) ? NULL : next;
    int64_t *led_to =
        &wf_map_entry(&walk->cursors, wf_str_of(wf_json(walk->caller->arena, next)))->number;
    if (*led_to || is_repeated(walk, items)) {
        if (*led_to)
            wf_error_set(err, WF_ERR_OUTPUT,
                         "the pages of %s go in a loop: page %" PRId64
                         " leads back to page %" PRId64,
                         tool->name, page, *led_to);
        else
            wf_error_set(err, WF_ERR_OUTPUT,
                         "the pages of %s go in a loop: page %" PRId64 " is the same as the one "
                         "before",
                         tool->name, page);
        wf_error_hint(err, "check `next` and `param`; if it was the server's fault, `resume "
                           "--from` this step fetches the pages anew");
        return false;
    }
    *led_to = page + 1;
    walk->last_items = items;
    wf_list_add_all(&walk->items, items);
    if (!walk->call.cursor || page < tool->http->pages->max_pages)
        return true;
    wf_error_set(err, WF_ERR_LIMIT, "%s has more pages than its `max_pages`, which is %" PRId64,
                 tool->name, page);
    wf_error_hint(err, "raise `max_pages` under `paginate`, or ask for larger pages");
    return false;
}

enum wf_outcome wf_call_pages(wf_gate_pass *pass, const struct wf_caller *caller,
                              const struct wf_tool_call *call, struct wf_result *result) {
    if (!call->tool->http || !call->tool->http->pages)
        return wf_call_patiently(pass, caller, call, result);
    struct walk walk = {caller, *call, {.arena = caller->arena}, {.arena = caller->arena}, NULL};
    struct wf_error err;
    walk.call.page = 1;
    bool is_whole = true;
    do {
        struct wf_result page = {0};
        enum wf_outcome outcome = fetch(pass, &walk, &page);
        result->args = result->args ? result->args : page.args;
        result->attempts = result->attempts > page.attempts ? result->attempts : page.attempts;
        if (outcome == WF_DONE)
            outcome = wf_caller_afford(caller, 0, &page);
        if (outcome != WF_DONE) {
            result->error = page.error;
            result->final = page.final;
            result->retry_after_ms = page.retry_after_ms;
            return outcome;
        }
        is_whole = advance(&walk, page.output, &err);
    } while (is_whole && walk.call.cursor);
    const struct wf_bound_call whole = {
        .caller = caller, .call = call, .tool = call->tool, .args = result->args};
    if (is_whole && wf_attempt_accept(&whole, wf_list_done(&walk.items), result, &err))
        return WF_DONE;
    const enum wf_outcome outcome = wf_caller_fail(caller, &err, result);
    result->final = true; /* another try would replay the same pages */
    return outcome;
}
