// The events of a run or a step, as lines for people.
import { duration, h, words } from "./dom.js";
import { brief } from "./values.js";

const DECISIONS = {
  approve: "was approved",
  reject: "was rejected",
  answer: "was answered",
  timeout: "came to its deadline",
  event: "got its event",
};

function decision({ id, decision: what, by, edited }) {
  const who = by && what !== "timeout" && ` by ${by}`;
  const verb = DECISIONS[what] ?? `was resolved as ${what}`;
  return [`${id} ${verb}`, who, edited && `, with ${brief(edited)}`];
}

const LINES = {
  run_started: ({ resumed }) => (resumed ? "The run goes on" : "The run starts"),
  run_finished: ({ status }) => `The run ${status === "waiting" ? "waits" : `ends: ${status}`}`,
  step_finished: ({ status, ms }) =>
    status === "waiting" ? "Waits" : `${words(status)} after ${duration(ms)}`,
  call: ({ tool, model, status, ms }) => [
    h("code", tool ?? model),
    ` ${status.replace("_", " ")} in ${duration(ms)}`,
  ],
  retry: ({ wait_ms: wait, message }) => `Trying again in ${duration(wait)}: ${message}`,
  request: ({ id, kind }) => `Opened ${id} (${kind.replace("_", " ")})`,
  decision,
};

function line(event, step) {
  const { time, type, message, hint, error, stderr } = event;
  const at = new Date(time);
  const text = LINES[type]?.(event) ?? `${words(type)}: ${message ?? ""}`;
  return h(
    "div",
    h("span.at", { title: at.toLocaleString() }, at.toLocaleTimeString("en-GB")),
    h("span", event.step && event.step !== step && h("strong", `${event.step} `), text),
    error && type !== "run_finished" && h("span.help.bad", error.message),
    hint && h("span.help", hint),
    stderr && h("pre", stderr.trimEnd()),
  );
}

// `step` is the one that it is about, whose name goes without saying.
export function logView(events, step) {
  if (!events.length) return h("p.muted", "Nothing is logged yet.");
  return h(
    "div.log",
    events.map((event) => line(event, step)),
  );
}
