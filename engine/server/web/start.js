// Choosing a workflow, and the form that starts it.
import { get, post, runPath, toJson } from "./api.js";
import { canChat, chatLink } from "./chat.js";
import { addressQuery, blank, fault, fill, h, runLink, tag } from "./dom.js";
import { field, group } from "./forms.js";

const effectsOf = (workflow) =>
  (workflow.tools ?? [])
    .filter((tool) => tool.risk !== "read")
    .map((tool) => tag(tool.name, tool.risk === "destructive" ? "bad" : "notice"));

// `body()` gives the request as JSON text.
function startForm(session, content, body) {
  // A second try after a lost reply must not start a second run.
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const problem = h("div");
  const button = h("button.primary", { disabled: !session.may("run") }, "Start run");
  async function onsubmit(event) {
    event.preventDefault();
    button.disabled = true;
    try {
      location.hash = runLink((await post("/v1/runs", body(), { "Idempotency-Key": key })).run);
    } catch (error) {
      fill(problem, fault(error));
      button.disabled = false;
    }
  }
  const note = !session.may("run") && h("span.muted", "For this, your token needs the scope run.");
  return h("form.card", { onsubmit }, content, problem, h("div.row", button, note));
}

function goalForm(session) {
  const goal = field("goal", { type: "string", title: "Give an agent a goal" }, true);
  const file = field("file", { format: "path", title: "A file that it is about" }, false);
  const body = () => `{"goal":${goal.json()},"paths":[${file.json() ?? ""}]}`;
  return startForm(session, h("div.group", goal.element, file.element), body);
}

function chooser(session, workflows) {
  const cards = workflows.map((workflow) =>
    h(
      "a.card.offer",
      {
        href: canChat(workflow)
          ? chatLink(workflow.name)
          : `#/start/${encodeURIComponent(workflow.name)}`,
      },
      h("h3", workflow.name),
      h("p.muted", workflow.description),
      h(
        "div.tags",
        canChat(workflow) && tag("chat"),
        workflow.error ? tag("has an error", "bad") : effectsOf(workflow),
      ),
    ),
  );
  const none = h(
    "div.card",
    blank("No workflows", "Put a workflow file into the folder that the server was given."),
  );
  return [
    h("div.heading", h("h1", "New run")),
    h(
      "div.stack",
      cards.length ? h("div.offers", cards) : none,
      session.me.goals && goalForm(session),
    ),
  ];
}

// Those of an earlier run that were given to it. A secret is known only by its mask.
function inputsLike(earlier, { properties }) {
  const isGiven = ([name, value]) =>
    Object.hasOwn(properties, name) &&
    value !== null &&
    toJson(value) !== toJson(properties[name].default ?? null) &&
    !toJson(value).includes("[secret]");
  return Object.fromEntries(Object.entries(earlier?.inputs ?? {}).filter(isGiven));
}

function starter(session, workflow, earlier) {
  const back = h("a.back", { href: "#/start" }, "All workflows");
  const heading = h(
    "div.heading",
    h("div", back, h("h1", workflow.name), h("p.muted", workflow.description)),
  );
  if (workflow.error) return [heading, fault(workflow.error)];
  const inputs = group(workflow.inputs, true, true, inputsLike(earlier, workflow.inputs));
  const effects = effectsOf(workflow);
  const content = [
    inputs.element.childElementCount ? inputs.element : h("p.muted", "It takes no inputs."),
    effects.length > 0 && h("div.tags", h("span.help", "It can change things through"), effects),
  ];
  const body = () => `{"workflow":${toJson(workflow.name)},"inputs":${inputs.json()}}`;
  return [heading, startForm(session, content, body)];
}

export function startView(session, name) {
  const { like } = addressQuery();
  const element = h(name ? "div.narrow" : "div");
  async function update() {
    if (element.childElementCount) return;
    const { workflows } = await get("/v1/workflows");
    const missing = { name, error: { message: "There is no such workflow." } };
    const chosen = workflows.find((workflow) => workflow.name === name) ?? missing;
    const earlier = like && (await get(runPath(like)));
    fill(element, name ? starter(session, chosen, earlier) : chooser(session, workflows));
  }
  return { title: name ?? "New run", element, update };
}
