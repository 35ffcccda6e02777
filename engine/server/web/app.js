// Signs in, chooses the view from the address, and keeps it fresh.
// A view is {title, element, update}; `update()` may return the milliseconds until its next call.
import { ApiError, forgetToken, get, hasToken, setToken } from "./api.js";
import { chatView } from "./chat.js";
import { addressQuery, fault, fill, h, refreshMoments, region } from "./dom.js";
import { inboxView } from "./requests.js";
import { runView } from "./run.js";
import { runsView } from "./runs.js";
import { startView } from "./start.js";
import { alarm, troubleIn, triggersView } from "./triggers.js";

const POLL_MS = 2000;
const TROUBLE_POLL_MS = 10e3;
const PAUSE_PER_UPDATE = 4; // so that watching a run of many calls does not slow it down
const ROUTES = [
  [/^#\/runs\/([^?]+)/, "runs", runView],
  [/^#\/status\/(\w+)$/, "runs", (session, status) => runsView(session, { status })],
  [/^#\/triggers(?:\/(\w+))?$/, "triggers", triggersView],
  [/^#\/chat\/([^?]+)/, "start", chatView],
  [/^#\/inbox$/, "inbox", inboxView],
  [/^#\/start(?:\/([^?]+)|$)/, "start", startView],
  [/^/, "runs", (session) => runsView(session, addressQuery())],
];

const main = document.getElementById("view");
const offline = document.getElementById("offline");
const session = { me: null, may: (scope) => session.me.scopes.includes(scope), refresh: null };
const logo = () => h("img", { src: "/assets/icon.svg", alt: "", width: 26, height: 26 });
let leaveView = () => {};

// A workflow that cannot be loaded runs for nobody, so each view tells of it.
const siren = region("div", alarm);
let trouble = [];
let stuck = 0; // triggers that cannot fire
let troubleDue = 0;
session.readTriggers = async () => {
  const reply = await get("/v1/triggers");
  trouble = troubleIn(reply);
  stuck = reply.triggers.filter(({ warning }) => warning).length;
  troubleDue = performance.now() + TROUBLE_POLL_MS;
  return reply;
};

const bar = region("div.bar", ({ me, tab, broken }) => {
  const link = (name, href, ...label) =>
    h("a", { href, "aria-current": name === tab && "page" }, label);
  return [
    h("a.brand", { href: "#/", "aria-label": "wfrun" }, logo(), h("span", "wfrun")),
    me && [
      h(
        "nav",
        link("runs", "#/", "Runs"),
        link("inbox", "#/inbox", "Inbox", me.pending > 0 && h("span.count", me.pending)),
        link("triggers", "#/triggers", "Triggers", broken > 0 && h("span.count.bad", broken)),
        link("start", "#/start", "Start"),
      ),
      h(
        "span.who",
        { title: `Scopes: ${me.scopes.join(", ")}` },
        me.name && `${me.name} · `,
        me.tenant,
      ),
      h("button.link", { onclick: () => signOut() }, "Sign out"),
    ],
  ];
});

function signOut(error) {
  leaveView();
  forgetToken();
  bar.show({});
  siren.show([]);
  offline.hidden = true;
  troubleDue = 0;
  document.title = "wfrun";
  const input = h("input", {
    id: "token",
    type: "password",
    required: true,
    pattern: "\\s*\\w+\\s*",
    placeholder: "wfrun_…",
    autocomplete: "current-password",
  });
  function onsubmit(event) {
    event.preventDefault();
    setToken(input.value.trim());
    navigate();
  }
  const help = h(
    "span.help",
    "The server's operator makes one with ",
    h("code", "wfrun token create --scope run,approve"),
  );
  const token = h("div.field", h("label", { for: "token" }, "Token"), input, help);
  fill(
    main,
    h(
      "form.card.sign-in",
      { onsubmit },
      h("h1", "Sign in"),
      token,
      error && fault({ message: error.message }),
      h("button.primary", "Sign in"),
    ),
  );
  input.focus();
}

// One update runs at a time. A refresh cuts the pause before the next one short.
async function follow(tab, makeView) {
  let view,
    isStale,
    isCurrent = true,
    wake = () => {};
  session.refresh = () => {
    isStale = true;
    wake();
  };
  leaveView = () => (isCurrent = false);
  while (isCurrent) {
    let pause = POLL_MS;
    isStale = false;
    try {
      const me = await get("/v1/me");
      if (performance.now() >= troubleDue) await session.readTriggers();
      if (!isCurrent) return;
      session.me = me;
      view ??= makeView();
      bar.show({ me, tab, broken: trouble.length + stuck });
      siren.show(tab === "triggers" ? [] : trouble);
      document.title = `${me.pending ? `(${me.pending}) ` : ""}${view.title} · wfrun`;
      const started = performance.now();
      pause = (await view.update()) ?? POLL_MS;
      pause = Math.max(pause, PAUSE_PER_UPDATE * (performance.now() - started));
      if (isCurrent && !view.element.isConnected) fill(main, view.element);
      offline.hidden = true;
      refreshMoments();
    } catch (error) {
      if (!isCurrent) return;
      if (!(error instanceof ApiError)) {
        fill(main, fault({ message: `This page has failed: ${error.message}`, hint: "Reload it." }));
        throw error;
      }
      if (error.status === 401) return signOut(error);
      offline.hidden = error.status > 0 && error.status <= 500;
      if (offline.hidden) fill(main, fault(error));
    }
    await new Promise((resolve) => {
      wake = resolve;
      setTimeout(resolve, isStale ? 0 : document.hidden ? POLL_MS * 10 : pause);
    });
  }
}

// A link that was cut short may end in half an escape.
function decoded(part) {
  try {
    return part && decodeURIComponent(part);
  } catch {
    return part;
  }
}

function navigate() {
  leaveView();
  const token = location.hash.match(/^#token=(\w+)$/)?.[1];
  if (token) {
    setToken(token);
    history.replaceState(null, "", "#/");
  }
  if (!hasToken()) return signOut();
  const [pattern, tab, makeView] = ROUTES.find(([route]) => route.test(location.hash));
  const part = location.hash.match(pattern)[1];
  fill(main);
  follow(tab, () => makeView(session, decoded(part)));
}

offline.before(bar);
main.before(siren);
addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", () => document.hidden || session.refresh?.());
navigate();
