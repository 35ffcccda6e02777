// What waits for a person: the card of one request, and the inbox.
import { pages, post, toJson } from "./api.js";
import { blank, fault, fill, h, moment, runLink, section, size, tag, words } from "./dom.js";
import { field, group } from "./forms.js";
import { isObject, valueView } from "./values.js";

// The first of a kind's buttons submits its form.
const KINDS = {
  approval: { title: "Approval", buttons: { approve: "Approve", reject: "Reject" } },
  question: { title: "Question", buttons: { answer: "Answer", reject: "Decline" } },
  in_doubt: {
    title: "In doubt",
    buttons: { done: "It happened", retry: "It did not: run it again", fail: "Fail the step" },
  },
  budget: {
    title: "Budget spent",
    buttons: { approve: "Allow as much again", answer: "Set these limits", reject: "Stop" },
  },
};
const DECIDED = {
  approve: "Approved",
  reject: "Rejected",
  answer: "Answered",
  done: "Recorded as done",
  retry: "It will run again",
  fail: "The step was failed",
};
// Whatever else a request holds is shown by its own name.
const PLACED = new Set([
  ..."id run kind step tool args created message risk description action files".split(" "),
  ..."schema needs_output spent".split(" "),
]);

function fileView({ path, bytes, sha256 }) {
  const state = sha256 ? `${size(bytes)}, SHA-256 ${sha256.slice(0, 12)}` : "no file there now";
  return h("p.file", h("code", path), " ", h("span.muted", state));
}

function valueField({ kind, schema }) {
  if (kind === "in_doubt") return field("output", { title: "Its output", ...schema }, false);
  if (isObject(schema?.properties)) return group(schema);
  return kind === "approval" ? null : field("answer", schema ?? {}, true);
}

function decisionForm(request, onDecided) {
  const value = valueField(request);
  const { buttons } = KINDS[request.kind];
  const reason = h("input", { placeholder: "Reason, if you refuse", "aria-label": "Reason" });
  const problem = h("div");
  const controls = h("fieldset");
  const form = h("form.decide", { onsubmit: (event) => event.preventDefault() }, controls, problem);

  async function decide(decision, event) {
    event.preventDefault();
    const takesValue = decision === "answer" || decision === "done";
    // The second click of a double one may land on a request that has moved into this place.
    if (event.detail > 1 || (takesValue && !form.reportValidity())) return;
    const members = [`"decision":"${decision}"`];
    if (takesValue && value.json() !== undefined) members.push(`"value":${value.json()}`);
    if (decision === "reject" && reason.value) members.push(`"reason":${toJson(reason.value)}`);
    controls.disabled = true;
    try {
      await post(`/v1/requests/${encodeURIComponent(request.id)}`, `{${members.join(",")}}`);
      onDecided(DECIDED[decision]);
    } catch (error) {
      fill(problem, fault(error));
      controls.disabled = false;
    }
  }

  // Enter in a field can only answer a question: it never approves.
  const row = Object.entries(buttons).map(([decision, label], index) =>
    h(
      index ? "button" : "button.primary",
      {
        type: !index && decision === "answer" ? "submit" : "button",
        "data-decision": decision,
        onclick: (event) => decide(decision, event),
      },
      label,
    ),
  );
  reason.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  fill(controls, value?.element, h("div.row", row, "reject" in buttons && reason));
  return form;
}

function card(request, session) {
  const { kind, tool, args, action, files, risk } = request;
  const others = Object.entries(request).filter(([name]) => !PLACED.has(name));
  const foot = h("footer");
  const element = h(
    "article.card.request",
    { "data-request": request.id },
    h(
      "header",
      tag(KINDS[kind].title, "notice"),
      tool && h("h3", h("code", tool)),
      risk && tag(risk, risk === "destructive" ? "bad" : null),
      h(
        "span.where",
        h("a", { href: runLink(request.run) }, request.run),
        ` · ${request.step} · `,
        moment(request.created),
      ),
    ),
    kind === "approval" && tool
      ? h("div", h("p", request.description), h("p.help", `It waits because ${request.message}`))
      : h("p.question", request.message),
    args && section("Arguments", valueView(args, true)),
    action && section("What would run", h("pre", action)),
    files && section("Files, as they are now", files.map(fileView)),
    others.map(([name, value]) => section(words(name), valueView(value, true))),
    foot,
  );
  element.close = (outcome) => {
    if (element.classList.contains("closed")) return;
    element.classList.add("closed");
    fill(foot, h("p.outcome", { role: "status" }, outcome));
  };
  const onDecided = (outcome) => {
    element.classList.remove("closed");
    element.close(outcome);
    session.refresh();
  };
  fill(
    foot,
    session.may("approve")
      ? decisionForm(request, onDecided)
      : h("p.muted", "Your token lacks the scope to decide this."),
  );
  return element;
}

// A card is built once, so what a person has typed into it stays. With `keepsClosed`, one that is
// no longer pending stays too, and nothing moves under the pointer.
export function requestList(session, keepsClosed) {
  const element = h("div.stack");
  const cards = new Map();
  element.show = (requests) => {
    const pending = new Set(requests.map((request) => request.id));
    for (const [id, shown] of cards) {
      if (pending.has(id)) continue;
      if (keepsClosed) shown.close("No longer waiting");
      else shown.remove();
      cards.delete(id);
    }
    for (const request of requests)
      if (!cards.has(request.id))
        cards.set(request.id, element.appendChild(card(request, session)));
  };
  return element;
}

export function inboxView(session) {
  let pageCount = 1;
  const list = requestList(session, true);
  const none = h(
    "div.card",
    { hidden: true },
    blank("Nothing is waiting", "Approvals and questions appear here."),
  );
  const more = h(
    "button.more",
    { hidden: true, onclick: () => session.refresh(++pageCount) },
    "Show more",
  );
  async function update() {
    const { items, hasMore } = await pages("requests", {}, pageCount);
    list.show(items);
    none.hidden = list.childElementCount > 0;
    more.hidden = !hasMore;
  }
  const heading = h(
    "div.heading",
    h(
      "div",
      h("h1", "Inbox"),
      h("p.muted", "An approval holds for one call, exactly as it is shown."),
    ),
  );
  return { title: "Inbox", element: h("div.narrow", heading, list, none, more), update };
}
