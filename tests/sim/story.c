#include "story.h"

#include "commands.h"
#include "ledger.h"
#include "person.h"
#include "sim.h"
#include "threads.h"
#include "world.h"

static void write_flow(const char *flow) {
    sim_write_toolspecs(flow, 0);
    sim_machine_write_file("flow.yaml",
                           wf_format(sim_arena(), "name: flow\nimport: [tools.yaml]\n%s\n", flow));
}

static const char *edited_flow(const struct sim_story *story, const char *word) {
    const char *text = wf_text_equal(word, "edit")   ? story->new
                       : wf_text_equal(word, "next") ? story->newer
                                                     : story->old;
    const char *at = strstr(story->flow, story->old);
    return wf_format(sim_arena(), "%.*s%s%s", (int)(at - story->flow), story->flow, text,
                     at + strlen(story->old));
}

static void doom(const char *what, const char *fate) {
    static const char *const names[SIM_FATE_COUNT] = {[SIM_WELL] = "well",
                                                      [SIM_FAILS] = "fails",
                                                      [SIM_UNHEARD] = "unheard",
                                                      [SIM_UNANSWERED] = "unanswered",
                                                      [SIM_GARBLED] = "garbled",
                                                      [SIM_NOT_OK] = "not_ok",
                                                      [SIM_KILL_BEFORE] = "kill_before",
                                                      [SIM_KILL_AFTER] = "kill_after",
                                                      [SIM_CUT_AFTER] = "cut_after"};
    const int index = wf_name_index(fate, names, SIM_FATE_COUNT);
    if (index < 0)
        sim_fail("there is no fate '%s'", fate);
    else
        sim_world_doom(what, (enum sim_fate)index);
}

static void decide(const char *decision) {
    const struct wf_value *request = wf_at(sim_pending(), 0);
    if (!request) {
        sim_fail("there is nothing to %s", decision);
        return;
    }
    const char *key = wf_get_text(request, "idempotency_key");
    const struct sim_effect *effect = key ? sim_ledger_find_key(key) : NULL;
    if (sim_is_about_repeat(request) && wf_text_equal(decision, "approve"))
        sim_ledger_permit_repeat(wf_get(request, "args"));
    sim_decide(request, decision,
               effect ? sim_receipt(sim_arena(), effect->receipt) : wf_string(sim_arena(), "yes"));
}

static void tell_ending(struct wf_buf *out, struct sim_ending ending) {
    const struct wf_value *requests = ending.status == WF_RUN_WAITING ? sim_pending() : NULL;
    wf_buf_printf(out, "%s[", sim_world_calls());
    for (size_t i = 0; i < wf_count(requests); i++)
        wf_buf_printf(out, "%s%s", i ? " " : "",
                      sim_is_about_repeat(requests->items[i])
                          ? "repeat"
                          : wf_get_text(requests->items[i], "kind"));
    if (!wf_count(requests))
        wf_buf_puts(out, ending.fault ? "killed" : wf_run_status_names[ending.status]);
    wf_buf_puts(out, "] ");
}

static void act(struct wf_buf *out, const struct sim_story *story, char *value) {
    const char *word = strsep(&value, "=");
    const struct wf_resume resume = {.from = value,
                                     .edited = WF_IS_ONE_OF(word, "edit", "next", "unedit"),
                                     .rollback = wf_text_equal(word, "rollback")};
    if (value && !wf_text_equal(word, "from")) {
        doom(word, value);
        return;
    }
    if (resume.edited || resume.from)
        sim_ledger_excuse("");
    if (resume.edited)
        write_flow(edited_flow(story, word));
    else if (!WF_IS_ONE_OF(word, "run", "rollback", "from"))
        decide(word);
    tell_ending(out, sim_execute(resume));
}

const char *sim_tell(const struct sim_story *story, uint64_t seed, int overlap_percent) {
    sim_begin(seed, false);
    sim_world_reset();
    sim_machine_reset((struct sim_setup){0});
    sim_threads_set_overlap(overlap_percent);
    write_flow(story->flow);
    struct wf_buf out = {0};
    for (char *rest = wf_strdup(sim_arena(), story->script); rest && !sim_failure();)
        act(&out, story, strsep(&rest, " "));
    if (sim_failure())
        wf_buf_puts(&out, sim_failure());
    else
        wf_buf_truncate(&out, out.length - 1);
    return wf_buf_finish(&out, sim_arena());
}
