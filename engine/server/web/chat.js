// A chat with a workflow that has the inputs `message` and `conversation`. Each message is a run.
// The address holds the key, so a reload or a link finds the same runs again.
import { get, pages, post, runPath, toJson } from "./api.js";
import { followEvents } from "./deltas.js";
import { addressQuery, blank, fault, fill, h, region, runAnchor } from "./dom.js";
import { group } from "./forms.js";
import { isForPeople, requestList } from "./requests.js";
import { waitsView } from "./waits.js";

const BUSY_POLL_MS = 700;
const MOST_PAGES = 4;
const OWN_INPUTS = ["message", "conversation"];

export const canChat = ({ inputs }) => OWN_INPUTS.every((name) => inputs?.properties?.[name]);
export const chatLink = (name, key) =>
  `#/chat/${encodeURIComponent(name)}${key ? `?${new URLSearchParams({ key })}` : ""}`;

const randomKey = () =>
  [...crypto.getRandomValues(new Uint8Array(8))]
    .map((byte) => byte.toString(16).padStart(2, "0"))
    .join("");
const isOver = ({ status }) => status === "succeeded" || status === "cancelled";

const isAnswer = ({ kind, status }) => ["llm", "agent"].includes(kind) && status === "succeeded";

// Without outputs, the reply is what the last step that asked a model gave.
async function reportOf(run) {
  const report = await get(runPath(run));
  if (report.status !== "succeeded" || Object.keys(report.outputs ?? {}).length) return report;
  const { steps } = await get(`${runPath(run)}?detail=true`);
  return { ...report, outputs: { reply: steps.findLast(isAnswer)?.output } };
}

function replyIn(outputs) {
  const values = Object.values(outputs ?? {});
  let reply = outputs?.reply ?? outputs?.answer ?? (values.length > 1 ? outputs : values[0]);
  if (reply?.files && Object.keys(reply).length === 2) reply = reply.answer ?? reply;
  return typeof reply === "string" || reply == null ? reply : toJson(reply, 2);
}

const uploadsIn = (inputs) =>
  Object.values(inputs)
    .flat()
    .filter((value) => /^uploads\/[0-9a-f]{16}\/[^/]+$/.test(value))
    .map((path) => `[${path.split("/").pop()}]`);

function standing({ run, status, error, behind, waits }) {
  if (behind?.length)
    return h("p.help", "Queued: it is answered after run ", runAnchor(behind[0].run), ".");
  if (status === "cancelled") return h("p.help", "Stopped. What it had done stands.");
  if (waits.length) return waitsView({ requests: waits, behind: [] });
  return error && status !== "running" && [fault(error), h("p.help", "Run ", runAnchor(run))];
}

// One message with its reply. Only a run that is at work holds a connection.
function exchange(session, run) {
  const said = region("p.bubble.own", (text) => text);
  const reply = h("p.bubble", { hidden: true });
  const notes = region("div.stack", standing);
  const requests = requestList(session, false);
  const halt = () => post(`${runPath(run)}/cancel`, "{}").then(session.refresh, session.refresh);
  const stop = h("button.link", { onclick: halt }, "Stop");
  const element = h("article.exchange", { "data-run": run }, said, reply, requests, notes, stop);
  let connection, writer;
  let draft = "";

  function write(text, isDraft) {
    const follows = innerHeight + scrollY >= document.body.scrollHeight - 80;
    if (reply.textContent !== (text ?? "")) fill(reply, text);
    reply.hidden = !text && !isDraft;
    reply.classList.toggle("draft", isDraft);
    if (follows) scrollTo(0, document.body.scrollHeight);
  }

  function take({ type, step, text }) {
    if (type === "delta") draft = (step === writer ? draft : "") + text;
    else if (type === "discard" && (step ?? writer) === writer) draft = "";
    else return;
    writer = step;
    write(draft, true);
  }

  async function listen() {
    connection = new AbortController();
    const { signal } = connection;
    addEventListener("hashchange", () => connection.abort(), { signal });
    writer = undefined;
    await followEvents(run, take, signal);
    connection.abort();
    connection = null;
  }

  element.show = (report) => {
    const { status, error, behind, pending, inputs, outputs } = report;
    const isWorking = status === "running" && !behind?.length;
    element.isOver = isOver(report);
    element.isBusy = status === "running";
    said.show([inputs.message, ...uploadsIn(inputs)].join("\n"));
    if (!isWorking) draft = "";
    write(isWorking ? draft : replyIn(outputs), isWorking);
    requests.show(pending.filter(isForPeople));
    notes.show({ run, status, error, behind, waits: pending.filter((one) => !isForPeople(one)) });
    stop.hidden = !["running", "waiting", "interrupted"].includes(status) || !session.may("run");
    if (isWorking && !connection) listen();
  };
  return element;
}

function composer(session, workflow, key, onSent) {
  const properties = Object.fromEntries(
    Object.entries(workflow.inputs.properties).filter(([name]) => !OWN_INPUTS.includes(name)),
  );
  const required = workflow.inputs.required?.filter((name) => name in properties);
  const others = group({ ...workflow.inputs, properties, required }, true, true);
  const text = h("textarea", { name: "message", rows: 1, required: true, "aria-label": "Message" });
  const button = h("button.primary", { disabled: !session.may("run") }, "Send");
  const problem = h("div");
  // A second try after a lost reply must not send the message twice.
  let attempt = { body: null };

  async function onsubmit(event) {
    event.preventDefault();
    if (button.disabled || !text.value.trim()) return;
    const own = toJson({ message: text.value.trim(), conversation: key }).slice(1, -1);
    const inputs = [own, others.json().slice(1, -1)].filter(Boolean).join(",");
    const body = `{"workflow":${toJson(workflow.name)},"inputs":{${inputs}}}`;
    if (attempt.body !== body) attempt = { body, id: randomKey() };
    button.disabled = text.readOnly = true;
    try {
      onSent((await post("/v1/runs", body, { "Idempotency-Key": attempt.id })).run);
      attempt = { body: null };
      text.value = "";
      // An optional upload belongs to the message that it was sent with.
      for (const input of form.querySelectorAll("input:not([required])"))
        input.dispatchEvent(new Event("sent"));
      fill(problem);
    } catch (error) {
      fill(problem, fault(error));
    }
    button.disabled = text.readOnly = false;
  }

  const fields = others.element.childElementCount > 0 && others.element;
  const form = h("form.card.composer", { onsubmit }, fields, problem, h("div.typing", text, button));
  text.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  return form;
}

export function chatView(session, name) {
  const key = addressQuery().key || randomKey();
  history.replaceState(null, "", chatLink(name, key));
  const element = h("div.narrow.chat");
  const thread = h("div.thread", { role: "log" });
  const empty = blank("No messages yet", "Enter sends, and Shift+Enter starts a new line.");
  const exchanges = new Map();
  let isNew = true;

  function add(run) {
    if (!exchanges.has(run)) exchanges.set(run, exchange(session, run));
    isNew = true;
    session.refresh();
  }

  async function open() {
    const workflow = (await get("/v1/workflows")).workflows.find((one) => one.name === name);
    if (!workflow || !canChat(workflow)) {
      const message = "There is no such workflow with the inputs 'message' and 'conversation'.";
      return fill(element, fault(workflow?.error ?? { message }));
    }
    const { items } = await pages("runs", { workflow: name, search: key }, MOST_PAGES);
    const reports = await Promise.all(items.reverse().map(({ run }) => reportOf(run)));
    for (const report of reports.filter(({ inputs }) => `${inputs.conversation}` === key)) {
      add(report.run);
      exchanges.get(report.run).show(report);
    }
    const title = h("div", h("h1", name), h("p.muted", "Conversation ", h("code", key)));
    const heading = h("div.heading", title, h("a.button", { href: chatLink(name) }, "New chat"));
    fill(element, heading, empty, thread, composer(session, workflow, key, add));
  }

  async function update() {
    if (!element.childElementCount) await open();
    for (const [run, shown] of exchanges) {
      if (!shown.isOver) shown.show(await reportOf(run));
      if (!shown.parentNode) thread.append(shown);
    }
    empty.hidden = exchanges.size > 0;
    if (isNew)
      setTimeout(() => {
        scrollTo(0, document.body.scrollHeight);
        element.querySelector("[name=message]")?.focus();
      });
    isNew = false;
    if ([...exchanges.values()].some((shown) => shown.isBusy)) return BUSY_POLL_MS;
  }
  return { title: name, element, update };
}
