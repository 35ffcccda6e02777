// One step in full: its calls, and what a model was offered and chose.
import { toJson } from "./api.js";
import {
  counted,
  duration,
  fault,
  folded,
  h,
  mark,
  pill,
  section,
  tabs,
  tag,
  words,
} from "./dom.js";
import { limitsOf } from "./forms.js";
import { logView } from "./log.js";
import { brief, isObject, jsonView, valueView } from "./values.js";

const OPEN_CALLS = 3;
const FEW_ITEMS = 12;
const DECIDERS = { model: "The model", fallback: "The author's fallback", person: "A person" };

export const facts = (entries) =>
  h(
    "dl.facts",
    entries.map(([name, value]) => value && h("div", h("dt", name), h("dd", value))),
  );

export const tokens = ({ input_tokens: sent, output_tokens: given }) =>
  sent + given > 0 && `${sent.toLocaleString("en")} in, ${given.toLocaleString("en")} out`;

const option = (label, isChosen) => h(isChosen ? "span.option.chosen" : "span.option", label);

// The room that a schema left, with the choice that was made in it.
function room(schema, chosen) {
  const options = schema.enum ?? (schema.type === "boolean" ? [true, false] : null);
  if (options) {
    const label = (value) => (typeof value === "string" ? value : toJson(value));
    const isChosen = (value) => chosen !== undefined && toJson(value) === toJson(chosen);
    return h(
      "div.tags",
      options.map((value) => option(label(value), isChosen(value))),
    );
  }
  if (isObject(schema.properties)) {
    const row = ([name, property]) =>
      h("div", h("dt", name), h("dd", room(property, chosen?.[name])));
    return h("dl.fields", Object.entries(schema.properties).map(row));
  }
  if (!schema.type) return folded("A value of this schema", () => jsonView(schema));
  return h("span.muted", `any ${[schema.type].flat().join(" or ")} ${limitsOf(schema)}`);
}

function messageView({ role, content, tool_calls: calls = [] }) {
  const made = calls.map((call) => `\n${call.name} ${toJson(call.arguments ?? call.invalid)}`);
  return h("div.message", h("h5", role), h("pre", `${content ?? ""}${made.join("")}`.trim()));
}

function modelCall({ request, reply }) {
  const calls = reply?.message?.tool_calls ?? [];
  const system = request.system ? [{ role: "system", content: request.system }] : [];
  const messages = [...system, ...request.messages];
  const isCalled = (tool) => calls.some((call) => call.name === tool.name);
  const tools = request.tools?.map((tool) => option(tool.name, isCalled(tool)));
  const offered = [
    tools && h("div.tags", tools),
    request.schema && !calls.length && room(request.schema, reply?.value),
    !tools && !request.schema && h("span.muted", "free text"),
  ];
  const chosen = calls.length
    ? calls.map((call) => h("div", h("code", call.name), valueView(call.arguments ?? call.invalid)))
    : valueView(reply?.value ?? reply?.message?.content);
  return [
    section("The model was offered", offered),
    reply && section("It chose", chosen),
    folded(`Prompt (${counted(messages.length, "message")})`, () =>
      h("div", messages.map(messageView)),
    ),
  ];
}

function toolCall({ args, output, allowed_by: allowance }) {
  const [source, detail] = allowance?.split(/:(.*)/) ?? [];
  const why = {
    flag: "the operator's --allow",
    workflow: "the workflow's allow",
    notify: "being the workflow's notification",
    request: `approval ${detail}`,
  }[source];
  return [
    section("Arguments", valueView(args)),
    output !== undefined && section("Output", valueView(output)),
    why && h("p.help", `Allowed by ${why}`),
  ];
}

function callView(call, stepId, isOpen) {
  const notes = [
    call.step !== stepId && call.step,
    call.lookup && (call.error ? "found no choices" : "looked up choices"),
    call.retried && "tried again",
    call.kind === "model" && tokens(call),
    call.ms !== null && duration(call.ms),
  ];
  const isMoot = call.retried || (call.lookup && call.error); // the step went on without it
  const title = [
    mark(isMoot ? "skipped" : call.status === "started" ? "running" : call.status),
    h("code", call.tool ?? call.model),
    h("span.where", notes.filter(Boolean).join(" · ")),
  ];
  const body = () =>
    h(
      "div.body",
      call.kind === "model" ? modelCall(call) : toolCall(call),
      call.error && (call.lookup ? h("p.help", call.error.message) : fault(call.error)),
    );
  const details = isOpen
    ? h("details", { open: true }, h("summary", title), body())
    : folded(title, body);
  details.firstChild.dataset.key = `call ${call.id}`;
  details.classList.add("call");
  return details;
}

// Gives each request that `continues` another what it has in common with that one.
function withWholeRequests(calls) {
  const requests = new Map();
  return calls.map((call) => {
    let { request } = call;
    if (request?.continues) {
      const earlier = requests.get(request.continues.call);
      const messages = earlier.messages.slice(0, request.continues.messages);
      request = { ...earlier, ...request, messages: [...messages, ...request.messages] };
    }
    requests.set(call.id, request);
    return { ...call, request };
  });
}

function callList(calls, stepId) {
  const isShort = calls.length <= OPEN_CALLS;
  return withWholeRequests(calls).map((call) =>
    callView(call, stepId, isShort && !call.retried && !call.lookup),
  );
}

function innerStep(step, onSelect) {
  const note = [step.tool ?? step.kind, duration(step.ms)].join(" · ");
  return h(
    "button.inner",
    { onclick: () => onSelect(step.id) },
    mark(step.status),
    h("span", step.id),
    h("span.where", note),
  );
}

// What went wrong, or waits, is shown first: a few among thousands are not found by scrolling.
function itemList({ id, step, itemStatus }, { select: onSelect, showItems }) {
  const { each, items, status: whole } = step;
  const troubles = ["failed", "waiting"].filter((status) => items[status] > 0);
  const choices = Object.fromEntries(
    [...troubles, "total"].map((name) => [
      name,
      `${name === "total" ? "All" : words(name)} ${items[name].toLocaleString("en")}`,
    ]),
  );
  const isLong = items.total > FEW_ITEMS && troubles.length > 0;
  const which = !isLong ? "total" : itemStatus in choices ? itemStatus : troubles[0];
  const listed = each.filter(({ status }) => which === "total" || status === which);
  // An item that a kill cut off is as its loop is.
  const asItIs = (one) => (one.status === "running" ? { ...one, status: whole } : one);
  const row = ({ index, status, item, error }) =>
    h(
      "button.inner.item",
      { "data-key": `item ${index}`, onclick: () => onSelect(`${id}[${index}]`) },
      mark(status),
      h("span.muted", index),
      h("span.line", item === undefined ? "(too long to show)" : brief(item)),
      error
        ? h("span.where.line", { title: error.message }, error.message)
        : status !== "succeeded" && h("span.where", status.replace("_", " ")),
    );
  const unlisted = items[which] - listed.length;
  const jump = h("input", { type: "number", min: 0, max: items.total - 1, required: true });
  jump.setAttribute("aria-label", "The number of an item");
  function onsubmit(event) {
    event.preventDefault();
    onSelect(`${id}[${jump.valueAsNumber}]`);
  }
  const note = h("span.help", `${counted(unlisted, "more item")}; open one by its number`);
  return section(
    "Items",
    isLong && tabs("Items", choices, which, showItems),
    h("div", listed.map(asItIs).map(row)),
    unlisted > 0 && h("form.row", { onsubmit }, note, jump, h("button", "Open")),
  );
}

function itemDetails({ id, item, calls, output }) {
  return [
    item?.item !== undefined && section("Item", valueView(item.item)),
    item?.error && !calls.at(-1)?.error && fault({ ...item.error, step: null }),
    callList(calls, id),
    !calls.length && h("p.muted", "It has made no call."),
    output != null &&
      toJson(output) !== toJson(calls.at(-1)?.output ?? null) &&
      section("Output of the item", valueView(output)),
  ];
}

function stepDetails(data, on) {
  const { id, step, inner, calls, hasMore } = data;
  const total = (name) => calls.reduce((sum, call) => sum + (call[name] ?? 0), 0);
  const last = calls.at(-1);
  const isShownAbove =
    calls.length <= OPEN_CALLS &&
    last &&
    !last.lookup &&
    toJson(step.output ?? null) === toJson(last.output ?? last.reply?.value ?? null);
  const isToldBelow = step.each?.length
    ? step.each.some(({ error }) => error?.message === step.error?.message)
    : calls.length <= OPEN_CALLS && !last?.lookup && last?.error?.message === step.error?.message;
  return [
    facts([
      ["Took", step.status !== "running" && step.status !== "waiting" && duration(step.ms)],
      ["Attempts", step.attempts > 1 && step.attempts],
      ["Decided by", DECIDERS[step.decided_by]],
      [
        "Tokens",
        !hasMore &&
          tokens({ input_tokens: total("input_tokens"), output_tokens: total("output_tokens") }),
      ],
      ["Items", step.items && `${step.items.done} of ${step.items.total} done`],
      ["Failed", step.items?.failed || null],
      ["Waiting", step.items?.waiting || null],
    ]),
    step.error && !isToldBelow && fault({ ...step.error, step: null }),
    inner.length > 0 &&
      section(
        "Steps inside",
        inner.map((one) => innerStep(one, on.select)),
      ),
    step.each?.length ? itemList(data, on) : callList(calls, id),
    "output" in step && !isShownAbove && section("Output of the step", valueView(step.output)),
  ];
}

// `step` has its output, or is null when it has not started. `inner` are the steps within it. For
// an item of a loop, `isItem` is set and `item` is its entry, if it has one. With `events`, the log
// is shown. `on` has select, showMore, showLog, showItems and redo.
export function stepView(data, on) {
  const { id, step, item, isItem, outer, events, hasMore, canRedo } = data;
  const back = outer && h("button.link.back", { onclick: () => on.select(outer) }, outer);
  if (!step && !isItem) return [back, h("header", h("h3", id), pill("not_started"))];
  const status = (step ?? item)?.status;
  const views = { details: "Details", log: "Log" };
  const listsItems = !events && step?.each?.length;
  return [
    back,
    h("header", h("h3", id), step && tag(step.tool ?? step.kind), status && pill(status)),
    h(
      "div.row.spread",
      tabs("View", views, events ? "log" : "details", (view) => on.showLog(view === "log")),
      canRedo && h("button.link", { onclick: () => on.redo(id) }, "Resume from this step"),
    ),
    events ? logView(events, id) : isItem ? itemDetails(data) : stepDetails(data, on),
    hasMore && !listsItems && h("button.link", { onclick: on.showMore }, "Show more"),
  ];
}
