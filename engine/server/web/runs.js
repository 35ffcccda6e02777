// The list of runs.
import { pages } from "./api.js";
import {
  blank,
  counted,
  duration,
  h,
  moment,
  region,
  runLink,
  runPill,
  tag,
  words,
} from "./dom.js";

const FILTERS = [
  "",
  "running",
  "waiting",
  "succeeded",
  "partial",
  "failed",
  "interrupted",
  "cancelled",
];

function row(run) {
  const hasEnded = !["running", "waiting", "interrupted"].includes(run.status);
  return h(
    "a.run",
    { href: runLink(run.run) },
    h("span.status", runPill(run)),
    h(
      "span.name",
      h("strong", run.workflow),
      run.pending > 0 && tag(counted(run.pending, "decision"), "notice"),
    ),
    h("code.id", run.run),
    h("span.started", moment(run.created)),
    h("span.took", hasEnded && duration(Date.parse(run.updated) - Date.parse(run.created))),
  );
}

export function runsView(session, status = "") {
  let pageCount = 1;
  const start = session.may("run") && h("a.button.primary", { href: "#/start" }, "New run");
  const titles = ["Status", "Workflow", "Run", "Started", "Took"].map((title) => h("span", title));
  const list = region("div.card.flush", (runs) => {
    if (runs.length) return [h("div.run.titles", titles), runs.map(row)];
    if (status) return blank(`No ${status} runs`);
    return blank(
      "No runs yet",
      "Start one here, post one to ",
      h("code", "/v1/runs"),
      ", or use the command line.",
    );
  });
  const more = h(
    "button.more",
    { hidden: true, onclick: () => session.refresh(++pageCount) },
    "Show older runs",
  );
  const filters = FILTERS.map((name) =>
    h(
      "a",
      { href: name ? `#/status/${name}` : "#/", "aria-current": name === status && "page" },
      words(name || "all"),
    ),
  );
  async function update() {
    const { items, hasMore } = await pages("runs", { status }, pageCount);
    list.show(items);
    more.hidden = !hasMore;
  }
  const element = h(
    "div",
    h("div.heading", h("h1", "Runs"), start),
    h("nav.filters", { "aria-label": "Status" }, filters),
    list,
    more,
  );
  return { title: "Runs", element, update };
}
