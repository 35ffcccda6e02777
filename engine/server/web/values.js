// Shows JSON values to people.
import { BigNumber, toJson } from "./api.js";
import { counted, fill, h, takeFocus } from "./dom.js";

const FIRST_ITEMS = 12;
const FIRST_CHARACTERS = 2000;

export const isObject = (value) =>
  value !== null &&
  typeof value === "object" &&
  !Array.isArray(value) &&
  !(value instanceof BigNumber);
const isScalar = (value) => !isObject(value) && !Array.isArray(value);

function showMore(label, first, all) {
  const box = h(
    "div",
    first,
    h("button.link", { type: "button", onclick: () => takeFocus(fill(box, all())) }, label),
  );
  return box;
}

function text(value, whole) {
  // Quotes tell text apart where it could pass for something else, or has space at an end.
  const looksOtherwise = /^(|null|true|false|-?[\d.]+(e[+-]?\d+)?|\s.*|.* )$/s.test(value);
  const all = () => h("span.text", looksOtherwise ? `"${value}"` : value);
  if (whole || value.length <= FIRST_CHARACTERS) return all();
  return showMore("Show all", h("span.text", `${value.slice(0, FIRST_CHARACTERS)}… `), all);
}

function table(rows, names) {
  const head = h(
    "tr",
    names.map((name) => h("th", name)),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      names.map((name) => h("td", valueView(row[name]))),
    ),
  );
  return h("div.scroll", h("table.data", head, body));
}

function list(items, whole) {
  const names = isObject(items[0]) ? Object.keys(items[0]) : [];
  const isRow = (item) =>
    isObject(item) &&
    Object.keys(item).length === names.length &&
    names.every((name) => Object.hasOwn(item, name) && isScalar(item[name]));
  const draw = (some) =>
    !whole && names.length && items.length > 1 && some.every(isRow)
      ? table(some, names)
      : h(
          items.length > 99 ? "ol.items.long" : "ol.items",
          { start: 0 },
          some.map((item) => h("li", valueView(item, whole))),
        );
  if (whole || items.length <= FIRST_ITEMS) return draw(items);
  const label = `Show all ${counted(items.length, "item")}`;
  return showMore(label, draw(items.slice(0, FIRST_ITEMS)), () => draw(items));
}

// With `whole`, nothing is held back behind a click.
export function valueView(value, whole = false) {
  if (typeof value === "string") return text(value, whole);
  if (isScalar(value) || !Object.keys(value).length)
    return h("code.literal", toJson(value ?? null));
  if (Array.isArray(value)) return list(value, whole);
  const row = ([name, item]) =>
    h(
      Object.keys(isScalar(item) ? {} : item).length > 2 ? "div.deep" : "div",
      h("dt", name),
      h("dd", valueView(item, whole)),
    );
  return h("dl.fields", Object.entries(value).map(row));
}

// One line, for a list.
export function brief(value) {
  const part = (item) => (typeof item === "string" ? item : toJson(item));
  if (!isObject(value)) return part(value);
  return Object.entries(value)
    .map(([name, item]) => `${name}: ${part(item)}`)
    .join(" · ");
}

export const jsonView = (value) => h("pre", toJson(value, 2));
