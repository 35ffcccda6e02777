// Builds the page. Text only ever becomes a text node, and the page's policy forbids the rest.

// Characters that would hide or reorder what a person is about to approve. Joiners and variation
// selectors are left alone, because emoji and several scripts are written with them; so is CRLF.
const HIDDEN = /(\r(?!\n)|[^\P{Cc}\r\n\t]|[^\P{Cf}\u200c\u200d]|[\u2028\u2029])/u;

function textNodes(text) {
  return text.split(HIDDEN).map((part, index) => {
    if (index % 2 === 0) return part;
    const code = part.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
    return h("span.unseen", { title: "An invisible character" }, `U+${code}`);
  });
}

export function fill(element, ...children) {
  const nodes = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) nodes.append(child);
    else if (child || child === 0) textNodes(String(child)).forEach((node) => nodes.append(node));
  }
  element.replaceChildren(nodes);
  return element;
}

function build(element, classes, children) {
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

// h("a.button", {href}, "text", child, [more]); empty and false children are left out.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), classes, children);
}

export function svg(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, children);
}

// The controls in `element`, by names that outlast a redraw.
function controlsOf(element) {
  const controls = new Map();
  const counts = new Map();
  for (const one of element.querySelectorAll("a, button, input, summary")) {
    const name = one.dataset.key ?? one.getAttribute("href") ?? one.textContent;
    counts.set(name, (counts.get(name) ?? 0) + 1);
    controls.set(`${counts.get(name)} ${name}`, one);
  }
  return controls;
}

// Keeps the focus, what was typed, and which folds are open.
function redraw(element, content) {
  const before = controlsOf(element);
  const focused = document.activeElement;
  const hadFocus = element.contains(focused);
  fill(element, content);
  for (const [name, one] of controlsOf(element)) {
    const old = before.get(name);
    if (old?.tagName !== one.tagName) continue;
    if (one.tagName === "INPUT") one.value = old.value;
    if (one.tagName === "SUMMARY") setOpen(one.parentElement, old.parentElement.open);
    if (old === focused) one.focus({ preventScroll: true });
  }
  if (hadFocus && !element.contains(document.activeElement)) takeFocus(element);
}

// For what replaces the control that had it, so that Tab goes on from there.
export function takeFocus(element) {
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

// An element that is drawn again only when its data changes, so a poll disturbs no selection.
export function region(selector, draw) {
  const element = h(selector);
  let shown;
  element.show = (data) => {
    const signature = JSON.stringify(data);
    if (signature !== shown) redraw(element, draw(data));
    shown = signature;
  };
  return element;
}

// Its content is there at once, and so the page does not jump.
function setOpen(details, isOpen) {
  if (isOpen === details.open) return;
  details.open = isOpen;
  details.dispatchEvent(new Event("toggle"));
}

// A <details> whose content is built when it is first opened.
export function folded(title, content) {
  const details = h("details", h("summary", title));
  details.addEventListener("toggle", () => details.append(content()), { once: true });
  return details;
}

export const section = (title, ...content) => h("div.part", h("h4", title), content);
export const blank = (title, ...text) => h("div.blank", h("h3", title), h("p", text));
export const words = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const addressQuery = () =>
  Object.fromEntries(new URLSearchParams(location.hash.split("?")[1]));
export const runLink = (run) => `#/runs/${encodeURIComponent(run)}`;

export const mark = (status) => h("span.mark", { "data-status": status, "aria-hidden": "true" });
export const pill = (status) =>
  h("span.pill", { "data-status": status }, mark(status), words(status));
export const runAnchor = (run) => h("a", { href: runLink(run) }, run);
export const runPill = (run) => pill(run.queued ? "queued" : run.status);
export const tag = (text, tone) => h("span.tag", { "data-tone": tone }, text);

export function fault({ message, hint, step }) {
  return h(
    "div.fault",
    { role: "alert" },
    h("p", step && h("strong", `${step}: `), message),
    hint && h("p.muted", hint),
  );
}

export const warning = ({ message, hint, step }) =>
  h(
    "div.warning",
    { role: "note" },
    h("p", h("strong", step ? `${step}: ` : "Warning: "), message),
    hint && h("p.muted", hint),
  );

export function duration(ms) {
  if (ms < 1000) return `${ms} ms`;
  if (ms < 60e3) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.floor(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min ${seconds % 60} s`;
  const hours = Math.floor(minutes / 60);
  if (hours < 48) return `${hours} h ${minutes % 60} min`;
  return `${Math.floor(hours / 24)} days ${hours % 24} h`;
}

export function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(bytes || 1) / 10));
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

function ago(time) {
  const ms = Date.now() - Date.parse(time);
  const isAhead = ms < -2000; // two clocks are never quite the same
  const minutes = (isAhead ? Math.round : Math.floor)(Math.abs(ms) / 60e3);
  const told = (span) => (isAhead ? `in ${span}` : `${span} ago`);
  if (minutes < 1) return isAhead ? told(`${Math.round(-ms / 1000)} s`) : "just now";
  if (minutes < 60) return told(`${minutes} min`);
  if (minutes < 24 * 60) return told(`${Math.floor(minutes / 60)} h`);
  if (minutes < 7 * 24 * 60) return told(counted(Math.round(minutes / (24 * 60)), "day"));
  return new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
}

export const moment = (time) =>
  h("time", { datetime: time, title: new Date(time).toLocaleString() }, ago(time));

const YEAR_MS = 367 * 24 * 3600e3;

// On this browser's clock, or on that of `timeZone`.
export const clock = (time, timeZone) =>
  new Date(time).toLocaleString("en-GB", {
    weekday: "short",
    day: "numeric",
    month: "short",
    hour: "2-digit",
    minute: "2-digit",
    year: Math.abs(new Date(time) - Date.now()) > YEAR_MS ? "numeric" : undefined,
    timeZone,
  });

// A row of choices, of which one is current. `choices` has a label for each value.
export const tabs = (label, choices, current, onChoose) =>
  h(
    "div.filters",
    { role: "group", "aria-label": label },
    Object.entries(choices).map(([value, text]) =>
      h(
        "button",
        {
          "aria-pressed": `${value === current}`,
          "data-key": `${label} ${value}`,
          onclick: () => onChoose(value),
        },
        text,
      ),
    ),
  );

export function refreshMoments() {
  for (const time of document.querySelectorAll("time")) time.textContent = ago(time.dateTime);
}
