// What starts runs by itself, what each trigger was sent, and the workflows that are broken.
import { get, post } from "./api.js";
import {
  blank,
  clock,
  fault,
  fill,
  h,
  mark,
  moment,
  pill,
  region,
  runAnchor,
  tabs,
  tag,
} from "./dom.js";

const DELIVERIES_AT_ONCE = 50;
const MOST_DELIVERIES = 1000;
const OUTCOMES = {
  "": "All",
  refused: "Refused",
  filtered: "Filtered",
  repeated: "Repeated",
  accepted: "Accepted",
};
const AWAITS = { webhook: "On a delivery", files: "On a new file", event: "On an event" };
const titles = (selector, names) =>
  h(
    `${selector}.titles`,
    names.map((name) => h("span", name)),
  );

// The files that keep something from running: [{file, error}].
export function troubleIn({ triggers, broken }) {
  const all = [...broken, ...triggers.filter((trigger) => trigger.error)];
  const first = all.filter(({ file }, i) => all.findIndex((one) => one.file === file) === i);
  return first.map(({ file, error }) => ({ file, error }));
}

export function alarm(trouble) {
  if (!trouble.length) return null;
  const who = trouble.length > 1 ? `${trouble.length} workflows are` : `${trouble[0].file} is`;
  const text = [h("strong", `${who} broken.`), " See why"];
  return h("a.siren", { href: "#/triggers", role: "alert" }, text);
}

function brokenView({ file, error }) {
  const place = [error.file ?? file, error.line, error.col].filter(Boolean).join(":");
  return h(
    "div.fault",
    { role: "alert" },
    h("p", h("strong", `${file} is broken, and starts no runs until it is mended.`)),
    h("p", error.line && [h("code", place), " "], error.message),
    error.hint && h("p.muted", error.hint),
  );
}

function nextView({ kind, next, paused, error, timezone, warning, held_by: holder }) {
  if (error || paused) return h("span.muted", `Not while ${error ? "broken" : "paused"}`);
  if (warning) return h("span.bad", "Cannot fire");
  if (holder) return ["Once ", runAnchor(holder), " has ended"];
  if (!next.length) return h("span.muted", AWAITS[kind] ?? "Never again");
  const told = (time) => clock(time, timezone);
  const title = next.map(told).join("\n");
  return [moment(next[0]), h("span.help", { title }, told(next[0]))];
}

function lastView(last) {
  if (!last) return h("span.muted", "Has started no run");
  return [
    h("span.firing", last.status && mark(last.status), moment(last.time)),
    last.run && h("span.help", last.status ? [runAnchor(last.run), ` ${last.status}`] : last.run),
  ];
}

function triggerRow(trigger, onToggle) {
  const { id, workflow, kind, name, path, timezone, paused, error } = trigger;
  const what = kind === "webhook" ? `POST ${path}` : (path ?? name);
  const { warning, last_refusal: refusal } = trigger;
  return h(
    "div.trigger",
    { "data-trigger": id, "data-paused": paused },
    h(
      "div.name",
      h(
        "div.tags",
        h("a", { href: `#/triggers/${id}` }, h("strong", workflow)),
        tag(kind),
        paused && tag("paused", "notice"),
        error && tag("broken", "bad"),
      ),
      h("span.help", h("code", what), timezone && ` ${timezone}`),
    ),
    h("div.next", nextView(trigger)),
    h("div.last", lastView(trigger.last)),
    onToggle
      ? h(
          "button",
          { "data-key": id, onclick: () => onToggle(trigger) },
          paused ? "Resume" : "Pause",
        )
      : h("span"),
    warning && h("div.warning", warning.message, warning.hint && h("p.muted", warning.hint)),
    refusal &&
      !(warning && refusal.reason.includes(warning.message)) &&
      h("div.warning", "Refused ", moment(refusal.time), `: ${refusal.reason}`),
  );
}

function deliveryRow({ outcome, workflow, kind, name, delivery, reason, run, status, time }) {
  const made = run && (status ? [runAnchor(run), ` ${status}`] : run);
  return h(
    "div.delivery",
    h("span", pill(outcome)),
    h("div", h("strong", workflow), h("span.help.line", `${kind} ${name}`)),
    h("div.why", h("p", reason, reason && made && " · ", made), h("span.help.line", delivery)),
    h("span", moment(time), h("span.help", clock(time))),
  );
}

// With `only`, the id of one trigger.
export function triggersView(session, only = "") {
  let outcome = "";
  let limit = DELIVERIES_AT_ONCE;
  const problem = h("div.broken");
  async function toggle({ id, paused }) {
    try {
      await post(`/v1/triggers/${id}/${paused ? "resume" : "pause"}`);
      fill(problem);
    } catch (error) {
      fill(problem, fault(error));
    }
    session.refresh();
  }
  function choose(value) {
    outcome = value;
    limit = DELIVERIES_AT_ONCE;
    session.refresh();
  }

  const links = region("div.row", (workflow) => {
    if (!workflow) return null;
    const start = `#/start/${encodeURIComponent(workflow)}`;
    return [
      h("a.button", { href: `#/?${new URLSearchParams({ workflow })}` }, "Its workflow's runs"),
      session.may("run") && h("a.button.primary", { href: start }, "Run now…"),
    ];
  });
  const broken = region("div.stack.broken", (trouble) => trouble.map(brokenView));
  const list = region("div.card.flush", (triggers) => {
    if (!triggers.length && only) return blank("No such trigger", "Its workflow no longer has it.");
    if (!triggers.length)
      return blank(
        "No triggers",
        "A workflow starts by itself once it has a schedule, a webhook, files or an event under ",
        h("code", "on"),
        ".",
      );
    const rows = triggers.map((one) => triggerRow(one, session.may("run") && toggle));
    return [titles("div.trigger", ["Trigger", "Next", "Last run", ""]), rows];
  });
  const heading = region("div.heading.lower", (current) => [
    h("h2", "Deliveries"),
    tabs("Outcome", OUTCOMES, current, choose),
  ]);
  const columns = ["Outcome", "For", "Why, or its run", "When"];
  const log = region("div.card.flush", (deliveries) =>
    deliveries.length
      ? [titles("div.delivery", columns), deliveries.map(deliveryRow)]
      : blank("None", "What a trigger is sent appears here, with what became of it."),
  );
  function showOlder() {
    limit = Math.min(limit * 4, MOST_DELIVERIES);
    session.refresh();
  }
  const more = h("button.more", { hidden: true, onclick: showOlder }, "Show older deliveries");

  async function update() {
    const [reply, { deliveries }] = await Promise.all([
      session.readTriggers(),
      get(`/v1/deliveries?${new URLSearchParams({ trigger: only, outcome, limit })}`),
    ]);
    broken.show(troubleIn(reply));
    list.show(reply.triggers.filter(({ id }) => !only || id === only));
    links.show(reply.triggers.find(({ id }) => id === only)?.workflow ?? null);
    heading.show(outcome);
    log.show(deliveries);
    more.hidden = deliveries.length < limit || limit === MOST_DELIVERIES;
  }
  const back = only && h("a.back", { href: "#/triggers" }, "All triggers");
  const top = h("div.heading", h("div", back, h("h1", only ? "Trigger" : "Triggers")), links);
  const element = h("div", top, broken, problem, list, heading, log, more);
  return { title: "Triggers", element, update };
}
