// What waits for a person: the card of one request, and the inbox.
import { pages, post, toJson } from "./api.js";
import { bulkBar } from "./bulk.js";
import {
  blank,
  clock,
  counted,
  fault,
  fill,
  folded,
  h,
  moment,
  runAnchor,
  section,
  size,
  tag,
  takeFocus,
  words,
} from "./dom.js";
import { editor, field, group } from "./forms.js";
import { isObject, valueView } from "./values.js";

const FEW_REQUESTS = 3;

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
  ..."id run workflow kind step tool args created message risk description action files".split(" "),
  ..."schema needs_output spent about to edit due default rules saw".split(" "),
]);

function fileView({ path, bytes, sha256 }) {
  const state = sha256 ? `${size(bytes)}, SHA-256 ${sha256.slice(0, 12)}` : "no file there now";
  return h("p.file", h("code", path), " ", h("span.muted", state));
}

export const isForPeople = (request) => request.kind in KINDS;

function valueField({ kind, schema, default: suggested }) {
  if (suggested !== undefined) schema = { ...schema, default: suggested };
  if (kind === "in_doubt") return field("output", { title: "Its output", ...schema }, false);
  if (isObject(schema?.properties)) return group(schema);
  return kind === "approval" ? null : field("answer", schema ?? {}, true);
}

// `onEditing` is told when the fields of the arguments are opened, and when they are closed.
function decisionForm(request, onDecided, onEditing) {
  const value = valueField(request);
  const { buttons } = KINDS[request.kind];
  const reason = h("input", { placeholder: "Reason, if you refuse", "aria-label": "Reason" });
  const problem = h("div");
  const controls = h("fieldset");
  const form = h("form.decide", { onsubmit: (event) => event.preventDefault() }, controls, problem);

  const editing = h("div.editing");
  let edits = null;

  // Whether it was recorded.
  form.send = async (decision, why, members = []) => {
    members.push(`"decision":"${decision}"`);
    if (decision === "reject" && why) members.push(`"reason":${toJson(why)}`);
    const focused = controls.contains(document.activeElement) && document.activeElement;
    if (focused) takeFocus(form.parentElement);
    controls.disabled = true;
    try {
      const path = `/v1/requests/${encodeURIComponent(request.id)}`;
      onDecided(await post(path, `{${members.join(",")}}`));
      return true;
    } catch (error) {
      fill(problem, fault(error));
      controls.disabled = false;
      if (focused) focused.focus();
      return false;
    }
  };

  function decide(decision, event) {
    event.preventDefault();
    const takesValue = decision === "answer" || decision === "done";
    const takesEdits = decision === "approve" && edits;
    // The second click of a double one may land on a request that has moved into this place.
    if (event.detail > 1 || ((takesValue || takesEdits) && !form.reportValidity())) return;
    const members = [];
    if (takesValue && value.json() !== undefined) members.push(`"value":${value.json()}`);
    if (takesEdits) members.push(`"args":${edits.json()}`);
    form.send(decision, reason.value, members);
  }

  function toggleEdits({ currentTarget: button }) {
    edits = edits ? null : editor(request.edit, request.args);
    fill(editing, edits?.element);
    fill(problem);
    fill(button, edits ? "Keep as it was" : "Edit");
    fill(row[0], edits ? "Approve with changes" : buttons.approve);
    onEditing(edits !== null);
    editing.querySelector("input, select, textarea")?.focus();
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
  const edit = request.edit && h("button", { type: "button", onclick: toggleEdits }, "Edit");
  const [first, ...rest] = row;
  fill(
    controls,
    value?.element,
    edit && editing,
    h("div.row", first, edit, rest, "reject" in buttons && reason),
  );
  return form;
}

function obstacle({ to }, session) {
  if (to && !to.includes(session.me.name))
    return `Only ${new Intl.ListFormat("en", { type: "disjunction" }).format(to)} may decide this.`;
  return !session.may("approve") && "To decide this, your token needs the scope approve.";
}

function lead({ kind, tool, about, description, message }) {
  if (kind !== "approval" || !tool) return h("p.question", message);
  const why = h("p.help", `It waits because ${message}`);
  return h("div", about ? h("p.question", about) : h("p", description), why);
}

function card(request, session, onPick) {
  const { kind, tool, args, action, files, risk, about, due, to, saw } = request;
  const others = Object.entries(request).filter(([name]) => !PLACED.has(name));
  const barred = obstacle(request, session);
  const box =
    kind === "approval" &&
    !barred &&
    h("input.pick", { type: "checkbox", "aria-label": `Select ${request.id}`, onchange: onPick });
  const given = h("div", args && section("Arguments", valueView(args, true)));
  const command = () => h("pre", action);
  const running = h(
    "div",
    action && (about ? folded("What would run", command) : section("What would run", command())),
  );
  const foot = h("footer");
  const element = h(
    "article.card.request",
    { "data-request": request.id, "data-barred": Boolean(barred) },
    h(
      "header",
      box,
      tag(KINDS[kind].title, "notice"),
      tool && h("h3", h("code", tool)),
      risk && tag(risk, risk === "destructive" ? "bad" : null),
      to && tag(`for ${to.join(", ")}`),
      due && h("span.tag", { title: clock(due) }, h("span", "times out ", moment(due))),
      h(
        "span.where",
        request.workflow && `${request.workflow} `,
        runAnchor(request.run),
        ` · ${request.step} · `,
        moment(request.created),
      ),
    ),
    lead(request),
    given,
    Object.keys(saw ?? {}).length > 0 && section("The rule saw", valueView(saw, true)),
    running,
    files && section("Files, as they are now", files.map(fileView)),
    others.map(([name, value]) => section(words(name), valueView(value, true))),
    foot,
  );
  function setPickable(isPickable) {
    if (box) Object.assign(box, { checked: false, disabled: !isPickable });
    onPick();
  }
  element.close = (outcome) => {
    if (element.classList.contains("closed")) return;
    element.classList.add("closed");
    fill(foot, h("p.outcome", { role: "status" }, outcome));
    setPickable(false);
  };
  function onDecided({ decision, edited, args: used }) {
    element.classList.remove("closed");
    element.close(edited ? "Approved with changes" : DECIDED[decision]);
    if (edited) fill(given, section("Arguments", valueView(used, true)));
    running.hidden = Boolean(edited);
    session.refresh();
  }
  function onEditing(isEditing) {
    running.hidden = isEditing;
    setPickable(!isEditing);
  }
  const form = !barred && decisionForm(request, onDecided, onEditing);
  fill(foot, form || h("p.muted", barred));
  const said = [request.workflow, request.run, request.step, KINDS[kind].title, tool, risk, to];
  const text = toJson([said, about ?? request.message, args]).toLowerCase();
  return Object.assign(element, { box, send: form.send, text });
}

// A card is built once, so what a person has typed into it stays. With `keepsClosed`, one that is
// no longer pending stays too, and nothing moves under the pointer.
export function requestList(session, keepsClosed) {
  const cards = new Map();
  const list = h("div.stack");
  const bulk = bulkBar(() => [...cards.values()], keepsClosed ? 1 : 2);
  const element = h("div.stack", { hidden: true }, bulk, list);
  // Shows only the cards that hold each word. Returns how many of the open ones do.
  element.narrow = (search) => {
    const wanted = search.toLowerCase().split(/\s+/);
    for (const shown of list.children) {
      shown.hidden = !wanted.every((word) => shown.text.includes(word));
      if (shown.hidden && shown.box) shown.box.checked = false;
    }
    bulk.update();
    return [...cards.values()].filter(({ hidden }) => !hidden).length;
  };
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
        cards.set(request.id, list.appendChild(card(request, session, bulk.update)));
    element.hidden = !list.childElementCount;
    bulk.update();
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
  let loaded = 0;
  const search = h("input", {
    type: "search",
    name: "search",
    placeholder: "Narrow by workflow, tool, run or any word",
    "aria-label": "Narrow",
    oninput: narrow,
  });
  const tally = h("span.help", { role: "status" });
  const finder = h("div.row.finder", { hidden: true }, search, tally);
  function narrow() {
    const count = list.narrow(search.value);
    const among = more.hidden ? counted(loaded, "request") : `the oldest ${loaded}`;
    fill(tally, search.value.trim() && `${count} of ${among}`);
  }
  async function update() {
    const { items, hasMore } = await pages("requests", {}, pageCount);
    list.show(items);
    loaded = items.length;
    if (loaded > FEW_REQUESTS) finder.hidden = false;
    none.hidden = !list.hidden;
    more.hidden = !hasMore;
    narrow();
  }
  const heading = h(
    "div.heading",
    h(
      "div",
      h("h1", "Inbox"),
      h("p.muted", "An approval holds for one call, exactly as it is shown."),
    ),
  );
  return { title: "Inbox", element: h("div.narrow", heading, finder, list, none, more), update };
}
