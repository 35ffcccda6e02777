// Forms from JSON Schemas. A control is {element, json}: `json()` gives its value as JSON text, so
// that no number is rounded, or undefined when it is empty. The server does the checking.
import { toJson, upload } from "./api.js";
import { fill, h, size, words } from "./dom.js";
import { isObject } from "./values.js";

const NUMBER = "-?(0|[1-9][0-9]*)([.][0-9]+)?([eE][+\\-]?[0-9]+)?";
const INTEGER = "-?(0|[1-9][0-9]*)";
const plain = (value) => (typeof value === "string" ? value : toJson(value));
let lastId = 0;

const hasDefault = (schema) => schema.default !== undefined && schema.default !== null;

// A control starts with its default. Emptied, it gives none, so the placeholder still names it.
const placeholder = (schema) => (hasDefault(schema) ? plain(schema.default) : null);
function preset(element, schema, text = plain) {
  if (hasDefault(schema)) element.value = text(schema.default);
  return element;
}

// An untouched default is sent as it is: a control may have changed its line ends.
function textOf(input, schema) {
  const first = input.value;
  return () => {
    if (hasDefault(schema) && input.value === first) return toJson(schema.default);
    return input.value ? JSON.stringify(input.value) : undefined;
  };
}

function choice(options, label, schema, attributes) {
  const element = h(
    "select",
    attributes,
    !hasDefault(schema) && h("option", { value: "" }, "Choose…"),
    options.map((option) => h("option", { value: toJson(option) }, label(option))),
  );
  preset(element, schema, toJson);
  return { element, json: () => element.value || undefined };
}

function number(schema, attributes) {
  const pattern = schema.type === "integer" ? INTEGER : NUMBER;
  const title = schema.type === "integer" ? "A whole number" : "A number, such as 12.5";
  const element = h("input", { ...attributes, pattern, title, placeholder: placeholder(schema) });
  preset(element, schema);
  return { element, json: () => element.value || undefined };
}

function path(schema, attributes) {
  const hint = placeholder(schema) ?? "Upload a file, or name one in the working folder";
  const input = preset(h("input", { ...attributes, placeholder: hint }), schema);
  const note = h("span.help", { role: "status" });
  const picker = h("input", { type: "file", hidden: true, onchange: () => send(picker.files[0]) });
  const button = h("button", { type: "button", onclick: () => picker.click() }, "Upload…");
  async function send(file) {
    if (!file) return;
    input.setCustomValidity("The file is still being uploaded.");
    fill(note, `Uploading ${file.name}…`);
    try {
      input.value = await upload(file);
      fill(note, `Uploaded ${file.name} (${size(file.size)})`);
    } catch (error) {
      fill(note, h("span.bad", error.message));
    }
    input.setCustomValidity("");
    picker.value = "";
  }
  input.addEventListener("sent", () => {
    if (note.textContent) input.value = "";
    fill(note);
  });
  const element = h("div", h("div.row", input, button, picker), note);
  return { element, json: textOf(input, schema) };
}

function string(schema, attributes) {
  const isShort = schema.pattern || schema.format || schema.maxLength <= 200;
  const element = h(isShort ? "input" : "textarea", {
    ...attributes,
    type: schema.format === "date" ? "date" : null,
    rows: isShort ? null : 1,
    placeholder: placeholder(schema),
  });
  preset(element, schema);
  // Emptied, it is the empty text, and not the default again.
  const text = textOf(element, schema);
  if (hasDefault(schema)) element.removeAttribute("placeholder");
  return { element, json: () => text() ?? (hasDefault(schema) ? '""' : undefined) };
}

// A password field drops line ends, so a pasted key is kept beside it until it is edited.
function secret(schema, attributes) {
  const isNumber = schema.type === "integer" || schema.type === "number";
  const hidden = { ...attributes, type: "password", autocomplete: "off" };
  if (isNumber) return number(schema, hidden);
  const element = preset(h("input", hidden), schema);
  const typed = textOf(element, schema);
  let pasted = null;
  element.addEventListener("input", () => (pasted = null));
  element.addEventListener("paste", (event) => {
    const text = event.clipboardData.getData("text");
    if (!text.trim().includes("\n")) return;
    event.preventDefault();
    element.value = pasted = text;
  });
  return { element, json: () => (pasted ? JSON.stringify(pasted) : typed()) };
}

// For what has no control of its own. With `orText`, what is not JSON is text.
function anything(schema, attributes, orText) {
  const example = schema.type === "array" ? 'A list in JSON: ["a", "b"]' : "JSON";
  const hint = placeholder(schema) ?? (orText ? "Text, or JSON" : example);
  const element = h("textarea.code", { ...attributes, rows: 3, placeholder: hint });
  preset(element, schema, toJson);
  element.classList.toggle("secret", Boolean(schema.secret));
  function problem() {
    try {
      JSON.parse(element.value);
      return "";
    } catch (error) {
      return error.message;
    }
  }
  element.addEventListener("input", () =>
    element.setCustomValidity(element.value && !orText ? problem() : ""),
  );
  const json = () => (problem() ? textOf(element, {})() : element.value);
  return { element, json };
}

function control(schema, attributes) {
  if (schema.enum) return choice(schema.enum, plain, schema, attributes);
  if (schema.type === "boolean")
    return choice([true, false], (yes) => (yes ? "Yes" : "No"), schema, attributes);
  if (schema.secret && ["string", "integer", "number"].includes(schema.type))
    return secret(schema, attributes);
  if (schema.type === "integer" || schema.type === "number") return number(schema, attributes);
  if (schema.format === "path" || schema.within) return path(schema, attributes);
  if (schema.type === "string") return string(schema, attributes);
  if (isObject(schema.properties)) return group(schema, attributes.required);
  return anything(schema, attributes, !schema.type && !schema.$ref);
}

export function limitsOf(schema) {
  const parts = [
    ["minimum", "at least"],
    ["exclusiveMinimum", "above"],
    ["maximum", "at most"],
    ["exclusiveMaximum", "below"],
    ["minLength", "at least", " characters"],
    ["maxLength", "at most", " characters"],
    ["pattern", "matching"],
  ];
  return parts
    .filter(([key]) => schema[key] !== undefined)
    .map(([key, before, after = ""]) => `${before} ${schema[key]}${after}`)
    .join(", ");
}

export function field(name, schema, required) {
  const id = `field-${++lastId}`;
  const { element, json } = control(schema, { id, name, required });
  const limits = limitsOf(schema);
  const help = [schema.description, limits && limits[0].toUpperCase() + limits.slice(1)];
  const label = h("label", { for: id }, schema.title ?? words(name || " "));
  const note = !required && h("span.optional", "optional");
  const notes = help.map((text) => text && h("span.help", text));
  return { element: h("div.field", h("div", label, note), element, notes), json };
}

// A field for each argument that may be changed, holding what the call has now. `json()` gives
// those that were changed.
export function editor(schemas, args) {
  const typeOf = (value) => ["string", "number", "boolean"].find((type) => typeof value === type);
  const filled = ([name, schema]) => {
    const type = schema.type ?? (schema.enum ? undefined : typeOf(args[name]));
    return [name, { ...schema, type, title: name, default: args[name] }];
  };
  const properties = Object.fromEntries(Object.entries(schemas).map(filled));
  const required = Object.keys(schemas).filter((name) => (args[name] ?? "") !== "");
  return group({ properties, required }, true, true);
}

// The fields of an object. One that is not `required` may be left alone as a whole. With
// `changedOnly`, a default that stands is left out: as the author's own it is trusted, and what the
// page sends is not. `values` stand in the place of defaults, and are sent.
export function group(schema, required = true, changedOnly = false, values = {}) {
  const within = (name, property) => ({
    secret: schema.secret,
    ...property,
    ...(schema.default?.[name] !== undefined && { default: schema.default[name] }),
    ...(Object.hasOwn(values, name) && { default: values[name] }),
  });
  const fields = Object.entries(schema.properties).map(([name, property]) => ({
    name,
    ...field(name, within(name, property), required && Boolean(schema.required?.includes(name))),
  }));
  const first = fields.map((one) => one.json());
  function json() {
    if (!required && fields.every((one, i) => one.json() === first[i])) return undefined;
    const stands = (one, i) => one.json() === first[i] && !Object.hasOwn(values, one.name);
    const given = fields.filter(
      (one, i) => one.json() !== undefined && !(changedOnly && stands(one, i)),
    );
    const members = given.map((one) => `${JSON.stringify(one.name)}:${one.json()}`);
    return members.length || required ? `{${members.join(",")}}` : undefined;
  }
  return {
    element: h(
      "div.group",
      fields.map((one) => one.element),
    ),
    json,
  };
}
