// What holds a run up and is no person's to decide: a timer, an event, its turn, or a rule.
import { clock, counted, folded, h, moment, pill, runAnchor, section, tag } from "./dom.js";
import { valueView } from "./values.js";

const OPEN_WAITS = 5;
const OPEN_REFUSALS = 3;

function firstFew(items, count, noun, view) {
  const rest = items.slice(count);
  const others = () => h("div.stack", rest.map(view));
  return [
    items.slice(0, count).map(view),
    rest.length > 0 && folded(counted(rest.length, `more ${noun}`), others),
  ];
}

function eventName({ name, key }, index) {
  const keyed = key !== undefined && key !== null && [" with the key ", h("code", key)];
  return [index > 0 && " or ", h("code", name), keyed];
}

function waitView({ kind, step, due, events }) {
  const until = due && [h("strong", clock(due)), " (", moment(due), ")"];
  const text =
    kind === "event"
      ? ["Waits for ", events.map(eventName), until && [", until ", until]]
      : ["Sleeps until ", until];
  const title = kind === "event" ? "Event" : "Timer";
  return h("div.card.wait", tag(title), h("p", text), h("span.where", step));
}

const turnView = ({ run, status, turn }) =>
  h(
    "div.card.wait",
    tag("In line"),
    h("p", "Waits for its turn behind ", runAnchor(run)),
    pill(status),
    h("span.where", turn),
  );

export const waitsView = ({ requests, behind, isLeft }) => [
  isLeft &&
    requests.length > 0 &&
    h("div.warning", "The command line left this run. Resume it, and the server carries it on."),
  firstFew(behind, OPEN_WAITS, "run", turnView),
  firstFew(requests, OPEN_WAITS, "wait", waitView),
];

function refusalView({ rule, tool, step, message, hint, args, saw }) {
  const hasSeen = Object.keys(saw ?? {}).length > 0;
  return h(
    "article.card.refusal",
    h("header", tag("Refused", "bad"), h("h3", "Rule ", h("code", rule)), h("span.where", step)),
    h("p", message),
    h(
      "div.pair",
      section(["The call of ", tool], valueView(args)),
      hasSeen && section("The rule saw", valueView(saw)),
    ),
    hint?.includes("could not be computed") && h("p.help", hint),
  );
}

export const refusalsView = (refusals) => firstFew(refusals, OPEN_REFUSALS, "refusal", refusalView);
