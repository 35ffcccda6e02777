/* The keys of an entry of `on`. Its variants are the wf_trigger_kind. */
#include "lang/program/trigger.h"
#include "lang/syntax/rows.h"

#define OF(kind) (1U << WF_TRIGGER_##kind)

static const struct wf_key verify_keys[] = {
    {KEY("scheme", CHOICE, "How the sender proves itself."), .required = true,
     CHOICES("github", "stripe", "slack", "standard", "token", "none"), .mistaken = " type kind "},
    {KEY("secret", TEMPLATE, "The secret that is shared with the sender, from `secrets`."),
     .mistaken = " key token "},
};
static const struct wf_syntax verify = SYNTAX("'verify'", verify_keys);

static const struct wf_key trigger_keys[] = {
    {KEY("schedule", NAME, "A cron line: minute, hour, day, month and weekday."),
     .variants = OF(SCHEDULE), .selects = true, .mistaken = " cron "},
    {KEY("every", POSITIVE_DURATION, "An even interval, such as 15m."), .variants = OF(EVERY),
     .selects = true, .mistaken = " interval "},
    {KEY("webhook", NAME, "Takes what is posted to /hooks/NAME."), .variants = OF(WEBHOOK),
     .selects = true, .mistaken = " hook http "},
    {KEY("files", NAME, "A pattern of files in the tenant's working folder."),
     .variants = OF(FILES), .selects = true, .mistaken = " watch glob "},
    {KEY("event", NAME, "The name of the events that start a run."), .variants = OF(EVENT),
     .selects = true, .mistaken = " signal "},
    {KEY("timezone", NAME, "The zone of the schedule's times (UTC)."), .variants = OF(SCHEDULE),
     .mistaken = " tz zone "},
    {KEY("missed", CHOICE, "Which of the times that could not fire are made up for (latest)."),
     .variants = OF(SCHEDULE) | OF(EVERY), CHOICES("latest", "all", "skip"),
     .mistaken = " catchup catch_up "},
    {KEY("verify", NAME_OR_RECORD, "The sender's proof, as {scheme, secret}, or `none`."),
     .variants = OF(WEBHOOK), .required = true, .table = &verify, .mistaken = " auth signature "},
    {KEY("when", CONDITION, "Starts a run only if this is true; it sees `trigger`."),
     .mistaken = " if filter "},
    {KEY("inputs", BINDINGS, "The run's inputs; they see `trigger`."), .mistaken = " with params "},
    {KEY("tenant", NAME, "Whose runs these are (default).")},
};
const struct wf_syntax wf_trigger_syntax = SYNTAX("a trigger", trigger_keys);
