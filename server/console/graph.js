// A picture of the nodes in an answer, and of the relationships in it that join them.

import { count, definitions, dotted, html, put, svg } from "./dom.js";
import { layOut } from "./layout.js";
import { decode, isBookkeeping, properties, titleKey } from "./values.js";

const MAX_NODES = 150;
const RADIUS = 15;
const MARGIN = { x: 75, y: 60 };
const TALLEST = 520;
const LEAST_SCALE = 0.55;
const COLOURS = 6; // The classes colour-0 and up.

function distinct(found, type) {
  const values = found.filter((typed) => typed.$type === type).map((typed) => typed._value);
  return [...new Map(values.map((value) => [value._element_id, value])).values()];
}

const kind = (node) => node._labels.join(":") || "no label";

function caption(node) {
  const texts = Object.entries(node._properties).filter(([key, { $type }]) => $type === "String" && !isBookkeeping(key));
  const typed = node._properties[titleKey(node)] ?? texts[0]?.[1];
  const characters = Array.from(typed ? decode(typed).slice(0, 60) : (node._labels[0] ?? ""));
  return characters.length > 20 ? `${characters.slice(0, 19).join("")}…` : characters.join("");
}

/** The path of a link, and the place for its name. Links between the same two nodes bend further and further. */
function curve({ start, end }, nth) {
  if (start === end) {
    const [{ x, y }, size] = [start, 55 + 20 * nth];
    return { d: `M${x - 8},${y - 13} C${x - size},${y - size} ${x + size},${y - size} ${x + 10},${y - 15}`, x, y: y - size * 0.8, angle: 0 };
  }
  const bend = 0.3 * Math.ceil(nth / 2) * (nth % 2 ? 1 : -1) * (start.index < end.index ? 1 : -1);
  const [midX, midY] = [(start.x + end.x) / 2, (start.y + end.y) / 2];
  const [x, y] = [midX + (start.y - end.y) * bend, midY + (end.x - start.x) * bend];
  const rim = (node) => {
    const share = (RADIUS + 2) / Math.hypot(x - node.x, y - node.y);
    return `${node.x + (x - node.x) * share},${node.y + (y - node.y) * share}`;
  };
  const angle = (Math.atan((end.y - start.y) / (end.x - start.x)) * 180) / Math.PI; // Never upside down.
  return { d: `M${rim(start)} Q${x},${y} ${rim(end)}`, x: (midX + x) / 2, y: (midY + y) / 2, angle };
}

/** The box around the nodes, and no smaller than `least`, so that a few nodes are not blown up. */
function frame(nodes, least) {
  const [[left, width], [top, height]] = ["x", "y"].map((axis) => {
    const places = nodes.map((node) => node[axis]);
    const [low, high] = [Math.min(...places), Math.max(...places)];
    const size = Math.max(high - low + 2 * MARGIN[axis], least[axis]);
    return [(low + high - size) / 2, size];
  });
  // A picture shrinks to fit, but only while it can be read. Beyond that it scrolls.
  const scale = Math.max(Math.min(least.x / width, TALLEST / height), LEAST_SCALE);
  return { viewBox: `${left} ${top} ${width} ${height}`, width: Math.floor(width * scale), height: Math.floor(height * scale) };
}

export function picture(found) {
  const all = distinct(found, "Node");
  const nodes = all.slice(0, MAX_NODES).map((value, index) => ({ value, index }));
  const byElementId = new Map(nodes.map((node) => [node.value._element_id, node]));
  const links = distinct(found, "Relationship")
    .map((value) => ({ value, start: byElementId.get(value._start_node_element_id), end: byElementId.get(value._end_node_element_id) }))
    .filter(({ start, end }) => start && end);
  const bundles = [...Map.groupBy(links, ({ start, end }) => String([start.index, end.index].sort())).values()];
  const room = { x: document.querySelector("main").clientWidth - 20, y: 380 };
  layOut(nodes, bundles.map(([link]) => link), room.x / room.y);

  const labels = [...new Set(nodes.map(({ value }) => kind(value)))];
  const colour = (label) => `colour-${labels.indexOf(label) % COLOURS}`;
  const inspector = html("div", { class: "inspector", "aria-live": "polite" }, html("p", { class: "quiet" }, "Select a node or a relationship to see its properties."));
  const inspect = (title, value) => () => put(inspector, html("strong", {}, title), definitions(properties(value)));

  const drawLink = (link, nth) => {
    const { d, x, y, angle } = curve(link, nth);
    return svg("g", { class: "link", click: inspect(link.value._type, link.value) },
      svg("path", { d, "marker-end": "url(#arrow)" }),
      svg("text", { transform: `translate(${x} ${y}) rotate(${angle})` }, link.value._type),
    );
  };
  const drawNode = ({ value, x, y }) => {
    const select = inspect(kind(value), value);
    const attributes = { class: `node ${colour(kind(value))}`, transform: `translate(${x} ${y})`, tabindex: 0 };
    return svg("g", { ...attributes, focus: select }, svg("circle", { r: RADIUS }), svg("text", { y: RADIUS + 13 }, caption(value)));
  };
  const arrow = { id: "arrow", viewBox: "0 0 10 10", refX: 9, refY: 5, markerWidth: 6, markerHeight: 6, orient: "auto" };
  const drawing = svg("svg", { ...frame(nodes, room), "aria-label": "Graph of the answer" },
    svg("marker", arrow, svg("path", { d: "M0,0 L10,5 L0,10z" })),
    bundles.map((bundle) => bundle.map(drawLink)),
    nodes.map(drawNode),
  );
  const nodeCount = all.length > nodes.length ? `the first ${nodes.length} of ${count(all.length, "node")}` : count(nodes.length, "node");
  return html("figure", { class: "card" },
    html("figcaption", {},
      labels.map((label) => html("span", { class: `chip key ${colour(label)}` }, label)),
      html("span", { class: "quiet" }, dotted(nodeCount, count(links.length, "relationship"))),
    ),
    html("div", { class: "scroll" }, drawing),
    inspector,
  );
}
