// Draws a workflow in layers, from the top down, and shows how each step stands.
import { duration, fill, h, mark, svg, words } from "./dom.js";

const NODE = { width: 184, height: 52 };
const GAP = { across: 16, down: 30 };
const LANE = 6; // the width that an edge takes where it passes a layer
const LARGEST_SIMPLIFIED = 400;
const SMALLEST_SCALE = 0.7;
const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;

function inOrder(nodes) {
  const all = nodes.map((node) => ({ node, above: [], below: [], unmet: node.after.length }));
  for (const item of all) {
    item.above = item.node.after.map((index) => all[index]);
    item.above.forEach((parent) => parent.below.push(item));
  }
  const order = all.filter((item) => !item.unmet);
  for (const item of order)
    for (const child of item.below) if (--child.unmet === 0) order.push(child);
  return order;
}

// An edge that a longer path implies says nothing, and most references are such edges.
function dropImpliedEdges(items) {
  for (const item of items) {
    const implied = new Set(item.above.flatMap((parent) => [...parent.ancestors]));
    item.above = item.above.filter((parent) => !implied.has(parent));
    item.ancestors = new Set([...implied, ...item.above]);
  }
}

// A long edge gets a place of its own in each layer that it passes, so it crosses no step.
function toLayers(items) {
  const layers = [];
  const add = (item) => (layers[item.depth] ??= []).push(item) && item;
  for (const item of items) {
    item.depth = item.above.reduce((depth, parent) => Math.max(depth, parent.depth + 1), 0);
    item.width = item.node.id ? NODE.width : LANE;
    item.above = item.above.map((parent) => {
      while (parent.depth < item.depth - 1)
        parent = parent.lane ??= add({ depth: parent.depth + 1, width: LANE, above: [parent] });
      return parent;
    });
    add(item);
  }
  return layers;
}

// Each layer is packed in the order of what it hangs from, and centred.
function place(layers) {
  const widthOf = (layer) =>
    layer.reduce((sum, item) => sum + item.width + GAP.across, -GAP.across);
  const width = Math.max(...layers.map(widthOf));
  let y = 0;
  for (const layer of layers) {
    layer.forEach((item) => (item.pull = mean(item.above.map((parent) => parent.x)) || 0));
    layer.sort((a, b) => a.pull - b.pull);
    const height = layer.some((item) => item.node?.id) ? NODE.height : 0;
    let left = (width - widthOf(layer)) / 2;
    for (const item of layer) {
      Object.assign(item, { x: left + item.width / 2, y, height });
      left += item.width + GAP.across;
    }
    y += height + GAP.down;
  }
  return { width, height: y - GAP.down };
}

function edgesInto(item) {
  const through = item.node?.id ? "" : `v${item.height}`;
  return item.above.map(({ x, y, height }) => {
    const middle = item.y - GAP.down / 2;
    return `M${x} ${y + height}C${x} ${middle} ${item.x} ${middle} ${item.x} ${item.y}${through}`;
  });
}

function caption(step) {
  if (step?.items) return `${step.items.done} of ${step.items.total}`;
  if (!step || step.status === "running") return "";
  return ["succeeded", "partial"].includes(step.status) ? duration(step.ms) : step.status;
}

function drawNode(button, node, step) {
  const status = step?.status ?? "not_started";
  const chooser = step && step.decided_by !== "author" && step.decided_by;
  const loop = node.for_each ? "each · " : node.repeat ? "repeat · " : "";
  button.dataset.status = status;
  button.title = `${node.id}: ${words(status)}`;
  fill(
    button,
    mark(status),
    h("strong", node.id),
    chooser && h("span.by", { "data-by": chooser }, chooser),
    h("span.kind", loop + (node.tool ?? node.kind)),
    h("span.took", caption(step)),
  );
}

export function graphView(nodes, onSelect) {
  const items = inOrder(nodes);
  if (items.length <= LARGEST_SIMPLIFIED) dropImpliedEdges(items);
  const layers = toLayers(items);
  const { width, height } = place(layers);
  const edges = svg("path", { d: layers.flat().flatMap(edgesInto).join("") });
  const canvas = h("div.canvas", svg("svg", { width, height, "aria-hidden": "true" }, edges));
  const buttons = new Map();
  for (const { node, x, y } of items.filter((item) => item.node.id)) {
    const button = h("button.node", { "data-step": node.id, onclick: () => onSelect(node.id) });
    const box = { left: x - NODE.width / 2, top: y, ...NODE };
    for (const [side, pixels] of Object.entries(box)) button.style[side] = `${pixels}px`;
    buttons.set(node, canvas.appendChild(button));
  }
  canvas.style.width = `${width}px`;

  const element = h("div.graph", canvas);
  new ResizeObserver(([{ contentRect }]) => {
    canvas.style.zoom = Math.max(SMALLEST_SCALE, Math.min(1, contentRect.width / width));
    element.scrollLeft = (element.scrollWidth - element.clientWidth) / 2;
  }).observe(element);

  element.show = (steps, selected) => {
    for (const [node, button] of buttons) {
      const signature = JSON.stringify(steps.get(node.id) ?? null);
      if (signature !== button.signature) drawNode(button, node, steps.get(node.id));
      button.signature = signature;
      button.setAttribute("aria-pressed", node.id === selected);
    }
  };
  return element;
}
