// The list of runs. What it is narrowed to stands in the address, so that a link keeps it.
import { get, pages } from "./api.js";
import {
  blank,
  clock,
  counted,
  duration,
  h,
  moment,
  region,
  runLink,
  runPill,
  tabs,
  tag,
  words,
} from "./dom.js";
import { brief } from "./values.js";

const TYPING_MS = 250;
const SEARCH_POLL_MS = 15e3; // a search may read every run
const STATUSES = Object.fromEntries(
  ["", "running", "waiting", "succeeded", "partial", "failed", "interrupted", "cancelled"].map(
    (status) => [status, words(status || "all")],
  ),
);
const PERIODS = {
  "": "Any time",
  "1h": "Last hour",
  "24h": "Last 24 hours",
  "168h": "Last 7 days",
  "720h": "Last 30 days",
  between: "Between…",
};

function row(run) {
  const hasEnded = !["running", "waiting", "interrupted"].includes(run.status);
  return h(
    "a.run",
    { href: runLink(run.run) },
    h("span.status", runPill(run)),
    h(
      "span.name",
      h(
        "span.tags",
        h("strong", run.workflow),
        run.trigger && tag(run.trigger.kind),
        run.pending > 0 && tag(counted(run.pending, "decision"), "notice"),
      ),
      run.inputs && h("span.line", brief(run.inputs)),
      run.error && run.status !== "running" && h("span.line.bad", run.error.message),
    ),
    h("code.id", run.run),
    h("span.started", moment(run.created), h("span.help", clock(run.created))),
    h("span.took", hasEnded && duration(Date.parse(run.updated) - Date.parse(run.created))),
  );
}

function bounds({ period, from, to }) {
  const iso = (time) => new Date(time).toJSON() ?? "";
  if (period === "between") return { since: iso(from), until: iso(to) };
  return { since: iso(Date.now() - parseInt(period) * 3600e3) };
}

function listView({ runs, isNarrowed }) {
  const titles = ["Status", "Workflow", "Run", "Started", "Took"].map((title) => h("span", title));
  if (runs.length) return [h("div.run.titles", titles), runs.map(row)];
  if (isNarrowed) return blank("No runs match", h("a", { href: "#/" }, "Show all runs"));
  return blank(
    "No runs yet",
    h("a", { href: "#/start" }, "Start one here"),
    ", post one to ",
    h("code", "/v1/runs"),
    ", or use the command line.",
  );
}

export function runsView(session, given) {
  const filter = { status: "", workflow: "", search: "", period: "", from: "", to: "", ...given };
  let pageCount = 1;
  let typing, offered;
  function narrow(name, value) {
    filter[name] = value;
    pageCount = 1;
    const query = `${new URLSearchParams(Object.entries(filter).filter(([, text]) => text))}`;
    history.replaceState(null, "", query ? `#/?${query}` : "#/");
    session.refresh();
  }
  const bound = (name, label) => ({
    name,
    "aria-label": label,
    onchange: ({ target }) => narrow(name, target.value),
  });
  const option = (name, value, label) =>
    h("option", { value, selected: value === filter[name] }, label);

  const search = h("input", {
    type: "search",
    name: "search",
    value: filter.search,
    placeholder: "Search by input, or by a run's id",
    "aria-label": "Search",
    oninput() {
      clearTimeout(typing);
      const apply = () => search.isConnected && narrow("search", search.value.trim());
      typing = setTimeout(apply, TYPING_MS);
    },
  });
  const every = option("workflow", "", "All workflows");
  const workflows = h("select", bound("workflow", "Workflow"), every);
  const period = h(
    "select",
    bound("period", "Started"),
    Object.entries(PERIODS).map(([value, label]) => option("period", value, label)),
  );
  const ends = Object.entries({ from: "From", to: "Until" }).map(([name, label]) =>
    h(
      "label.end",
      label,
      h("input", { ...bound(name, label), type: "datetime-local", value: filter[name] }),
    ),
  );
  const span = h("div.row.finder", ends);
  const statuses = region("div", (current) =>
    tabs("Status", STATUSES, current, (status) => narrow("status", status)),
  );
  const list = region("div.card.flush", listView);
  const more = h(
    "button.more",
    { hidden: true, onclick: () => session.refresh(++pageCount) },
    "Show older runs",
  );

  // The command line's runs, and old ones, may be of a workflow that the server does not offer.
  function offer(names) {
    const known = new Set([...workflows.options].map(({ value }) => value));
    for (const name of new Set(names))
      if (!known.has(name)) workflows.append(option("workflow", name, name));
  }

  async function update() {
    session.runsLink = location.hash || "#/";
    const { status, workflow } = filter;
    const query = { status, workflow, search: filter.search, ...bounds(filter) };
    statuses.show(status);
    span.hidden = filter.period !== "between";
    offered ??= (await get("/v1/workflows")).workflows.map(({ name }) => name);
    const { items, hasMore } = await pages("runs", { ...query, detail: true }, pageCount);
    offer([...offered, workflow, ...items.map((run) => run.workflow)]);
    list.show({ runs: items, isNarrowed: Object.values(query).some(Boolean) });
    more.hidden = !hasMore;
    return filter.search ? SEARCH_POLL_MS : undefined;
  }
  const start = session.may("run") && h("a.button.primary", { href: "#/start" }, "New run");
  const element = h(
    "div",
    h("div.heading", h("h1", "Runs"), start),
    h("div.row.finder", search, workflows, period),
    span,
    statuses,
    list,
    more,
  );
  return { title: "Runs", element, update };
}
