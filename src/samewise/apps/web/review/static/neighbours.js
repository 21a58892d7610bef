// A small picture: the two entities at the sides, and between them their neighbours, the shared ones tied to both.

import { count, html, svg } from "./dom.js";

function ties(drawn, side) {
  const [from, to] = side === "left" ? [0, 100] : [100, 0];
  const middle = drawn.length / 2;
  return svg("svg", { viewBox: `0 0 100 ${drawn.length}`, preserveAspectRatio: "none", "aria-hidden": true },
    drawn.map((neighbour, n) => neighbour[side] && svg("path", {
      class: neighbour.left && neighbour.right ? "shared" : "alone",
      d: `M${from} ${middle} C50 ${middle} 50 ${n + 0.5} ${to} ${n + 0.5}`,
    })));
}

function node({ label, left, right }) {
  const relation = (name, side) => html("span", { class: name ? `relation ${side}` : null, title: name }, name);
  return html("li", { class: left && right ? "shared" : "alone" },
    relation(left, "left"), html("bdi", { title: label }, label), relation(right, "right"));
}

export function neighbours({ neighbours: drawn, neighbour_counts: counts }) {
  if (!drawn.length) return null;
  const [shared, own, theirs] = counts.map(count);
  return [
    html("h3", {}, "Neighbours ", html("span", { class: "faint" }, `${shared} shared, ${own} only left, ${theirs} only right`)),
    html("figure", { class: "neighbours" },
      html("span", { class: "entity" }), html("div", {}, ties(drawn, "left")),
      html("ul", {}, drawn.map(node)),
      html("div", {}, ties(drawn, "right")), html("span", { class: "entity" })),
  ];
}
