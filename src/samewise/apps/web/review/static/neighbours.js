// A small picture: the two entities at the sides, and between them their neighbours, the shared ones tied to both.

import { confidence, count, fill, html, svg } from "./dom.js";

const SHOWN = { shared: 6, perhaps: 4, left: 3, right: 3 };

const kindOf = ({ left, right, decision }) => (!right ? "left" : !left ? "right" : decision === "match" ? "shared" : "perhaps");
const styleOf = (neighbour) => (neighbour.left && neighbour.right ? kindOf(neighbour) : "alone");

function ties(drawn, side) {
  const [from, to] = side === "left" ? [0, 100] : [100, 0];
  const middle = drawn.length / 2;
  return svg("svg", { viewBox: `0 0 100 ${drawn.length}`, preserveAspectRatio: "none", "aria-hidden": true },
    drawn.map((neighbour, n) => neighbour[side] && svg("path", {
      class: styleOf(neighbour),
      d: `M${from} ${middle} C50 ${middle} 50 ${n + 0.5} ${to} ${n + 0.5}`,
    })));
}

function node(neighbour, visit) {
  const relation = (name, side) => html("span", { class: name ? `relation ${side}` : null, title: name }, name);
  const titles = [...new Set([neighbour.left_title, neighbour.right_title].filter(Boolean))];
  const label = kindOf(neighbour) === "perhaps" ? `${confidence(neighbour)} ${titles.join(" ≟ ")}` : titles[0];
  return html("li", { class: styleOf(neighbour) },
    relation(neighbour.left_role, "left"),
    html("button", { title: titles.join("\n"), click: () => visit(neighbour) }, html("bdi", {}, label)),
    relation(neighbour.right_role, "right"));
}

export function neighbours({ left, right, neighbours: all, neighbour_counts: counts }, visit) {
  if (!all.length) return null;
  const section = html("section", {}), words = ["shared", "perhaps shared", "only left", "only right"];
  const tally = counts.flatMap((number, n) => (number ? `${count(number)} ${left && right ? words[n] : "in all"}` : []));
  const draw = (drawn) => fill(section,
    html("h3", {}, "Neighbours ", html("span", { class: "faint" }, `${tally.join(", ")}. Click one to open it.`)),
    html("figure", { class: "neighbours" },
      html("span", { class: left && "entity" }), html("div", {}, ties(drawn, "left")),
      html("ul", {}, drawn.map((neighbour) => node(neighbour, visit))),
      html("div", {}, ties(drawn, "right")), html("span", { class: right && "entity" })),
    drawn.length < all.length && html("button", { class: "link more", click: () => draw(all) }, `Show ${count(all.length - drawn.length)} more`));
  return draw(Object.entries(SHOWN).flatMap(([kind, most]) => all.filter((each) => kindOf(each) === kind).slice(0, most)));
}
