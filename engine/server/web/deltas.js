// The answers that models are writing, from a run's server-sent events.
import { authorization, runPath } from "./api.js";
import { fill, h } from "./dom.js";

const MOST_SHOWN = 4;

// Calls `take` with each event of the run, until the stream ends or `signal` aborts it.
export async function followEvents(run, take, signal, after = 0) {
  try {
    const options = { headers: authorization(), signal };
    const response = await fetch(`${runPath(run)}/events?after=${after}`, options);
    if (!response.ok) return;
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", piece; !(piece = await reader.read()).done; ) {
      const lines = (rest + piece.value).split("\n");
      rest = lines.pop();
      for (const line of lines) if (line.startsWith("data: ")) take(JSON.parse(line.slice(6)));
    }
  } catch (error) {
    if (!["TypeError", "AbortError"].includes(error.name)) throw error;
  }
}

// A card for each answer under way. `show(status)` follows the run for as long as it is running.
export function liveAnswers(run) {
  const element = h("div.stack", { hidden: true });
  const answers = new Map();
  let connection, frame;
  let after = 0;

  function draw() {
    frame = null;
    const card = ([step, { text }]) =>
      h("section.card.answer", h("h4", step), h("p", { "aria-live": "off" }, text));
    fill(element, [...answers].slice(0, MOST_SHOWN).map(card));
    element.hidden = answers.size === 0;
  }

  function take({ type, step, text, seq, model }) {
    after = seq ?? after;
    if (type === "delta") answers.set(step, { text: (answers.get(step)?.text ?? "") + text });
    else if (type === "discard" && step === undefined) answers.clear();
    else if (type === "discard" || type === "step_finished") answers.delete(step);
    // The steps of an item have no event for their end.
    else if (type === "call" && model && step.includes("[")) answers.delete(step);
    else return;
    frame ??= requestAnimationFrame(draw);
  }

  // A browser has few connections to one server, so a page that is not looked at holds none.
  const leave = () => connection?.abort();
  element.show = async (status) => {
    if (status !== "running" || document.hidden) return leave();
    if (connection) return;
    connection = new AbortController();
    const { signal } = connection;
    addEventListener("hashchange", leave, { signal });
    document.addEventListener("visibilitychange", leave, { signal });
    await followEvents(run, take, signal, after);
    leave();
    connection = null;
    answers.clear();
    draw();
  };
  return element;
}
