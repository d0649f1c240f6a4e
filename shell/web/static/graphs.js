// Drawings of a segment's graph and of its three layers.

import { h, label, svg } from "./dom.js";

const WIDTH = 380, MOST = 24, LAYERS = ["physical", "structural", "semantic"];

const short = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

function pill(view, node, [x, y], width) {
  const seen = view.nodes.find((each) => each.unit === node.unit && each.id === node.id);
  return svg("g", {
    class: "node", transform: `translate(${x} ${y})`,
    style: { "--color": (seen && view.color(seen)) ?? "var(--line)" },
    onmouseenter: () => view.point(seen ?? node), onmouseleave: () => view.point(null),
  },
    svg("title", {}, [`${node.unit}: ${node.id}`, node.type, node.name, node.text].filter(Boolean).join("\n")),
    svg("rect", { x: -width / 2, y: -12, width, height: 24, rx: 6 }),
    svg("text", {}, short(label(node), Math.floor(width / 7))));
}

// Those that matched come first, and then whatever is linked to them.
function chosen(view, { nodes, edges }, most) {
  const rank = nodes.map((each) => (view.color(each) ? 0 : 3));
  for (const ends of edges.map((each) => [each.from, each.to])) {
    const near = ends.some((end) => !rank[end]);
    for (const end of ends) rank[end] = Math.min(rank[end], near ? 1 : 2);
  }
  return [...nodes.keys()].sort((a, b) => rank[a] - rank[b]).slice(0, most).sort((a, b) => a - b);
}

function footnote(shown, { nodes, omitted }, text) {
  const all = nodes.length + omitted;
  return h("p", { class: "footnote" }, shown < all ? `${shown} of ${all} objects. ` : "", text);
}

export function drawGraph(view) {
  const { nodes, edges } = view.graph, numbers = chosen(view, view.graph, MOST);
  const height = Math.max(240, 22 * numbers.length + 80), centre = [WIDTH / 2, height / 2];
  // Evenly spaced in height around an ellipse, so that no two overlap.
  const half = Math.ceil(numbers.length / 2), places = new Map(numbers.map((number, at) => {
    const side = at < half ? 1 : -1, y = (2 * ((at % half) + 0.5)) / half - 1;
    const x = numbers.length > 1 ? side * (WIDTH / 2 - 52) * Math.sqrt(1 - 0.7 * y * y) : 0;
    return [number, [centre[0] + x, centre[1] + side * y * (height / 2 - 16)]];
  }));
  const pairs = new Map();
  for (const { from, to, type } of edges.filter((x) => places.has(x.from) && places.has(x.to))) {
    pairs.set(`${from} ${to}`, [from, to, [...(pairs.get(`${from} ${to}`)?.[2] ?? []), type]]);
  }
  const arrows = [...pairs.values()].map(([from, to, types]) => {
    const [a, b] = [places.get(from), places.get(to)], side = a[0] > centre[0] ? -1 : 1;
    const inner = ([x, y]) => [x + (x > centre[0] ? -46 : 46), y];
    const [p, q] = [inner(a), inner(b)], isAcross = a[0] > centre[0] !== b[0] > centre[0];
    const bend = [(p[0] + q[0]) / 2 + (isAcross ? 0 : 70 * side), (p[1] + q[1]) / 2 + (isAcross ? 24 * side : 0)];
    const [x, y] = [0, 1].map((axis) => (p[axis] + 2 * bend[axis] + q[axis]) / 4);
    return [
      svg("path", { class: "edge", d: `M${p} Q${bend} ${q}`, "marker-end": "url(#arrow)" }),
      svg("text", { class: "relation", x, y }, short(types.join(", "), 24)),
    ];
  });
  const arrow = svg("marker", { id: "arrow", refX: 7, refY: 4, markerWidth: 8, markerHeight: 8, orient: "auto" },
    svg("path", { d: "M0 1 7 4 0 7z" }));
  return [
    svg("svg", { viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": "Graph" },
      arrow, arrows, numbers.map((each) => pill(view, nodes[each], places.get(each), 90))),
    footnote(numbers.length, view.graph,
      "Arrows are stored relations. Those of place and time are computed when a query asks."),
  ];
}

export function drawLayers(view) {
  const { nodes, edges } = view.layers, numbers = chosen(view, view.layers, 4 * MOST);
  const columns = LAYERS.map((layer) => numbers.filter((each) => nodes[each].layer === layer));
  const x = (column) => 54 + column * (WIDTH / 2 - 54), width = 96;
  const places = new Map(columns.flatMap((each, column) =>
    each.map((number, row) => [number, [x(column), 48 + 32 * row]])));
  const lines = edges.filter((each) => each.mapping && places.has(each.from) && places.has(each.to))
    .map(({ from, to }) => {
      const [a, b] = [places.get(from), places.get(to)].sort((p, q) => p[0] - q[0]);
      const [left, right] = [a[0] + width / 2, b[0] - width / 2], middle = (left + right) / 2;
      return svg("path", { class: "edge", d: `M${left} ${a[1]} C${middle} ${a[1]} ${middle} ${b[1]} ${right} ${b[1]}` });
    });
  const height = 40 + 32 * Math.max(...columns.map((each) => each.length));
  return [
    svg("svg", { viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": "Layers" },
      LAYERS.map((layer, column) => svg("text", { class: "heading", x: x(column), y: 14 }, layer)),
      lines, numbers.map((each) => pill(view, nodes[each], places.get(each), width))),
    footnote(numbers.length, view.layers, "Lines are mappings: from the file, to its parts, to what they mean."),
  ];
}
