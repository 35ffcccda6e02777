// One run: what it waits for, its graph, and what it made.
import { get, post, runPath, toJson } from "./api.js";
import { liveAnswers } from "./deltas.js";
import {
  addressQuery,
  clock,
  counted,
  duration,
  fault,
  fill,
  folded,
  h,
  moment,
  region,
  runLink,
  runPill,
  size,
  warning,
} from "./dom.js";
import { graphView } from "./graph.js";
import { logView } from "./log.js";
import { isForPeople, requestList } from "./requests.js";
import { facts, stepView, tokens } from "./step.js";
import { valueView } from "./values.js";
import { refusalsView, waitsView } from "./waits.js";

const RUNNING_POLL_MS = 500;
const MOST_PREVIEWS = 12;
const MOST_REQUESTS = 50;
const OPEN_WARNINGS = 5;
const CALLS_AT_ONCE = 20;
const EVENTS_AT_ONCE = 200;
const LINK_RENEWAL_MS = 30 * 60e3;
const isInside = (id, outer) => id.startsWith(outer) && /^[/[#]/.test(id.slice(outer.length));
const fileName = (artifact) => artifact.name.split("/").at(-1);

const againLink = ({ workflow, run }) =>
  `#/start/${encodeURIComponent(workflow)}?${new URLSearchParams({ like: run })}`;

function actions(report, act) {
  const { status, isLeft } = report;
  const cancel = () => confirm(`Cancel run ${report.run} for good?`) && act("cancel");
  return [
    (isLeft || ["failed", "partial", "interrupted"].includes(status)) &&
      h("button.primary", { onclick: () => act("resume") }, "Resume"),
    ["running", "waiting", "interrupted"].includes(status) &&
      h("button", { onclick: cancel }, "Cancel run"),
    report.isOffered &&
      !["running", "waiting", "interrupted"].includes(status) &&
      h("a.button", { href: againLink(report) }, "Run again…"),
  ];
}

function origin({ id, kind, name }) {
  return h("a", { href: `#/triggers/${id}` }, `${kind} ${name}`);
}

function summary({ status, created, updated, usage, trigger }) {
  const hasEnded = status !== "running" && status !== "waiting";
  return facts([
    ["Started", [clock(created), h("span.muted", " · ", moment(created))]],
    ["By", trigger && origin(trigger)],
    ["Took", hasEnded && duration(Date.parse(updated) - Date.parse(created))],
    ["Tool calls", usage.tool_calls || null],
    ["Model calls", usage.model_calls || null],
    ["Tokens", tokens(usage)],
    ["Cost", usage.cost > 0 && usage.cost.toPrecision(3)],
  ]);
}

function fileLinks(artifact) {
  const { link, bytes, step } = artifact;
  return h(
    "header",
    h("a", { href: link, target: "_blank", rel: "noopener" }, h("strong", fileName(artifact))),
    h("span.muted", `${size(bytes)} · ${step}`),
    h("a.where", { href: link, download: fileName(artifact) }, "Download"),
  );
}

// A report holds its charts already, so those are shown in place only when there is none.
function artifactsView(artifacts) {
  const of = (type) => artifacts.filter((artifact) => artifact.type.startsWith(type));
  const reports = of("text/html").slice(-MOST_PREVIEWS);
  const charts = reports.length ? [] : of("image/").slice(-MOST_PREVIEWS);
  const others = artifacts.filter((one) => !reports.includes(one) && !charts.includes(one));
  const image = (one) => h("img", { src: one.link, alt: fileName(one) });
  const frame = (one) => h("iframe", { src: one.link, sandbox: "", title: fileName(one) });
  const other = (one) =>
    h(
      "div.other",
      fileLinks(one),
      one.type.startsWith("image/") && folded("Show", () => image(one)),
    );
  const preview = (show) => (one) => h("section.card.flush.artifact", fileLinks(one), show(one));
  return {
    shown: [reports.map(preview(frame)), charts.map(preview(image))],
    listed: others.length > 0 && h("section.card", h("h2", "Files"), others.map(other)),
  };
}

function warningsView(warnings) {
  const rest = warnings.slice(OPEN_WARNINGS);
  const others = () => h("div.stack", rest.map(warning));
  return [
    warnings.slice(0, OPEN_WARNINGS).map(warning),
    rest.length > 0 && folded(counted(rest.length, "more warning"), others),
  ];
}

function valueCard(title, value) {
  return Object.keys(value ?? {}).length > 0 && h("section.card", h("h2", title), valueView(value));
}

// The step that a person most likely wants to see.
function mostTelling(steps, nodes) {
  const ids = new Set(nodes.map((node) => node.id));
  const top = steps.filter((step) => ids.has(step.id));
  const urgent = (status) => top.find((step) => step.status === status);
  const chosen = top.findLast((step) => step.decided_by === "model");
  const step =
    ["failed", "waiting", "running", "partial"].map(urgent).find(Boolean) ?? chosen ?? top[0];
  return (step ?? nodes[0]).id;
}

export function runView(session, run) {
  const path = runPath(run);
  const problem = h("div");
  async function act(action, body) {
    try {
      await post(`${path}/${action}`, body && toJson(body));
      fill(problem);
    } catch (error) {
      fill(problem, fault(error));
      problem.scrollIntoView({ block: "nearest" });
    }
    session.refresh();
  }

  const heading = region("div.heading", (report) => [
    h(
      "div",
      h("a.back", { href: session.runsLink ?? "#/" }, "Runs"),
      h("div.title", h("h1", report.workflow), h("code", report.run), runPill(report)),
    ),
    session.may("run") && h("div.row", actions(report, act)),
  ]);
  const overview = region("div", summary);
  const failure = region("div", (error) => error && fault(error));
  const warnings = region("div.stack", warningsView);
  const refusals = region("div.stack", refusalsView);
  const waits = region("div.stack", waitsView);
  const requests = requestList(session, false);
  const unshown = region("p.muted", (count) => count > 0 && `${count} more come after these.`);
  const results = region("div", (value) => valueCard("Outputs", value));
  const given = region("div.stack", ({ inputs, state, saved }) => [
    valueCard("Inputs", inputs),
    valueCard("State, as it was read", state),
    valueCard("Saved for the next run", saved),
  ]);
  const answers = liveAnswers(run);
  const previews = h("div.stack");
  const files = h("div");
  const graphCard = h("div.card.flush");
  const panel = region("section.card.step", (data) =>
    stepView(data, { select, showMore, showLog, showItems, redo }),
  );
  const log = region("div", ({ items, hasMore }) => [
    logView(items),
    hasMore && h("button.link", { onclick: () => session.refresh(++logPages) }, "Show more"),
  ]);
  const logCard = h(
    "details.card.whole-log",
    { ontoggle: () => session.refresh() },
    h("summary", "Log of the whole run"),
    log,
  );
  const element = h(
    "div",
    heading,
    h(
      "div.stack",
      overview,
      problem,
      failure,
      refusals,
      warnings,
      waits,
      requests,
      unshown,
      answers,
      previews,
      results,
      h("div.split", graphCard, panel),
      given,
      files,
      logCard,
    ),
  );

  let nodes, graph, offered, panelKey, filesKey, itemStatus;
  let picked = addressQuery().step;
  let pageCount = 1;
  let logPages = 1;
  let showsLog = false;
  function showMore() {
    pageCount++;
    session.refresh();
  }

  function showLog(isShown) {
    showsLog = isShown;
    pageCount = 1;
    session.refresh();
  }

  function showItems(status) {
    itemStatus = status;
    session.refresh();
  }

  function redo(from) {
    const question =
      `Do ${from} again, and all that follows from it? ` +
      "An effect that was had already is repeated only if someone approves that.";
    if (confirm(question)) act("resume", { from });
  }

  // Reads `count` pages of the run's `calls` or `logs`.
  async function read(route, name, query, count) {
    const items = [];
    let cursor = "";
    for (let page = 0; page < count && cursor !== null; page++) {
      const reply = await get(`${path}/${route}?${new URLSearchParams({ ...query, cursor })}`);
      items.push(...reply[name]);
      cursor = reply.next;
    }
    return { items, hasMore: cursor !== null };
  }
  const readLog = (step, count) => read("logs", "events", { step, limit: EVENTS_AT_ONCE }, count);
  const readCalls = (step) => read("calls", "calls", { step, limit: CALLS_AT_ONCE }, pageCount);

  function select(id) {
    picked = id;
    panel.scrollTop = 0;
    history.replaceState(null, "", `${runLink(run)}?${new URLSearchParams({ step: id })}`);
    pageCount = 1;
    session.refresh();
    if (matchMedia("(max-width: 860px)").matches) panel.scrollIntoView({ behavior: "smooth" });
  }

  async function showStep(report, id) {
    const outer = report.steps.findLast((step) => isInside(id, step.id))?.id;
    const related = report.steps.filter((step) => [id, outer].includes(step.id));
    const inner = report.steps.filter((step) => isInside(step.id, id));
    const { status, usage, updated } = report;
    const chosen = [id, pageCount, showsLog, itemStatus];
    const key = JSON.stringify([chosen, related, inner, status, usage, updated]);
    if (key === panelKey) return;
    const isLog = showsLog;
    const [{ steps }, { items, hasMore }] = await Promise.all([
      get(`${path}?detail=true`),
      isLog ? readLog(id, pageCount) : readCalls(id),
    ]);
    const find = (wanted) => steps.find((step) => step.id === wanted) ?? null;
    const index = id.match(/\[(\d+)\]$/)?.[1];
    const canGoOn = session.may("run") && status !== "running" && status !== "cancelled";
    panel.show({
      id,
      inner,
      outer,
      hasMore,
      itemStatus,
      step: find(id),
      [isLog ? "events" : "calls"]: items,
      isItem: index !== undefined,
      item: find(outer)?.each?.find((item) => `${item.index}` === index),
      output: id === `${outer}[${index}]` ? find(outer)?.output?.[index] : undefined,
      canRedo: canGoOn && find(id)?.status !== "waiting" && !/[/[#]/.test(id),
    });
    panelKey = key;
  }

  async function showFiles(report) {
    const key = JSON.stringify([report.artifacts, Math.floor(performance.now() / LINK_RENEWAL_MS)]);
    if (key === filesKey || !report.artifacts.length) return;
    const { shown, listed } = artifactsView((await get(`${path}/artifacts`)).artifacts);
    fill(previews, shown);
    fill(files, listed);
    filesKey = key;
  }

  async function update() {
    const report = await get(path);
    const { workflow, status, queued, created, updated, usage, inputs, outputs } = report;
    // A command line left it, and no timer or event will wake it until a server has it.
    const isLeft = status === "waiting" && !report.served && !report.owner;
    offered ??= (await get("/v1/workflows")).workflows.map(({ name }) => name);
    heading.show({ run, workflow, status, queued, isLeft, isOffered: offered.includes(workflow) });
    overview.show({ status, created, updated, usage, trigger: report.trigger });
    const refused = report.refusals ?? [];
    // A refusal's own card tells more than the error that it caused.
    const isTold = refused.some(({ message }) => message === report.error?.message);
    failure.show(isTold ? null : report.error);
    refusals.show(refused);
    warnings.show(report.warnings);
    const forPeople = report.pending.filter(isForPeople);
    const others = report.pending.filter((request) => !isForPeople(request));
    waits.show({ requests: others, behind: report.behind ?? [], isLeft });
    requests.show(forPeople.slice(0, MOST_REQUESTS));
    unshown.show(forPeople.length - MOST_REQUESTS);
    answers.show(status);
    results.show(outputs);
    given.show({ inputs, state: report.state, saved: report.saved });
    if (!graph) {
      ({ nodes } = await get(`${path}/graph`));
      graph = graphCard.appendChild(graphView(nodes, select));
    }
    const selected = picked ?? mostTelling(report.steps, nodes);
    const top = nodes.find(({ id }) => id && (id === selected || isInside(selected, id)));
    graph.show(new Map(report.steps.map((step) => [step.id, step])), top?.id);
    await Promise.all([showStep(report, selected), showFiles(report)]);
    if (logCard.open) log.show(await readLog("", logPages));
    return status === "running" ? RUNNING_POLL_MS : undefined;
  }
  return { title: `Run ${run}`, element, update };
}
