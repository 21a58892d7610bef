// A cluster's records and its neighbours' in one table, with what sets each apart from the cluster marked.

import { count, counted, html, rounded } from "./dom.js";
import { WORD, folded, unfolding, wordsIn } from "./words.js";

const VALUES = 4; // of a cell, until it is unfolded
const COMPARED = 10; // members, for the digits of a number
const LONG = 160; // characters
const PLACES = { in: "In", out: "Out", split: "Split" };
const FOLDERS_OF_IRI = /^\w+:\/\/.*[/#](?=.)/;
const DECIMAL = /^\d+[.,]\d+$/;

// The words that most of the cluster's records have in a column. Null if none of them has a value there.
function usualWords(members, column) {
  const filled = members.map((record) => record.cells[column]).filter((values) => values.length), holders = new Map();
  for (const values of filled) for (const word of wordsIn(values)) holders.set(word, (holders.get(word) ?? 0) + 1);
  const all = new Set(holders.keys()), most = new Set([...all].filter((word) => 2 * holders.get(word) > filled.length));
  return filled.length ? { all, most } : null;
}

// Two measurements differ from the first digit that is not the same.
function agreeingDigits(word, others) {
  if (!DECIMAL.test(word)) return 0;
  const whole = word.search(/[.,]/) + 1;
  const lengths = others.map((other) => [...word, null].findIndex((digit, n) => digit !== other[n]));
  return Math.max(0, ...lengths.filter((length) => length >= whole));
}

const marked = (value, known, others) => value.split(WORD).map((piece, n) => {
  if (n % 2 === 0 || !known || known.has(folded(piece))) return piece;
  const same = agreeingDigits(piece, others());
  return [piece.slice(0, same), same < piece.length && html("mark", { class: "own" }, piece.slice(same))];
});

function row(draft, record, usual, members, actions) {
  const place = draft.placeOf(record), isMoved = place !== draft.originOf(record);
  const cell = (values, column) => {
    const { name, ignored } = draft.card.columns[column];
    const known = !ignored && usual[column]?.[place === "in" ? "most" : "all"];
    const others = () => [...wordsIn(members.slice(0, COMPARED).flatMap((other) => (other === record ? [] : other.cells[column])))];
    const length = Math.max(0, ...values.map((value) => value.length));
    return html("td", { "data-name": name, class: `${ignored ? "faint" : ""} ${length > LONG ? "long" : length > 30 ? "wide" : "short"}` },
      unfolding(values, VALUES, (value) => html("p", { dir: "auto" }, marked(value, known, others))));
  };
  return html("tr", { class: `record ${place}`, "data-id": record.id, "aria-current": record.id === draft.cursor, click: () => actions.point(record) },
    html("th", { scope: "row" },
      html("button", { class: `place ${isMoved ? "moved" : ""}`, tabindex: -1, click: () => actions.toggle(record) }, PLACES[place]),
      html("code", { class: "faint", title: record.id }, record.source ?? record.id.replace(FOLDERS_OF_IRI, "…")),
      draft.originOf(record) === "in" && record.fit < 1 && html("span", { class: "faint small", title: "How surely it belongs here" }, rounded(record.fit))),
    record.cells.map(cell));
}

function neighbourTitle(draft, group, number) {
  const isMerged = group.records.every((record) => draft.placeOf(record) === "in");
  const chance = group.parted ? "marked different" : group.chance === null ? "not compared" : `${rounded(group.chance)} the same`;
  return [
    html("button", { "data-key": number, tabindex: -1 }, isMerged ? "Keep apart " : "Merge ", html("kbd", {}, String(number))),
    html("bdi", {}, group.title),
    html("span", { class: "faint" }, counted(group.size, "record")),
    html("span", { class: `badge ${group.parted ? "different" : group.chance >= 0.2 ? "review" : "no"}` }, chance),
  ];
}

export function members(draft, actions) {
  const { columns, groups } = draft.card, inside = draft.at("in");
  const usual = columns.map((_, column) => usualWords(inside, column));
  const across = (kind, ...content) =>
    html("tr", { class: kind }, html("td", { colspan: columns.length + 1 }, html("div", {}, content)));
  const body = (group, number) => {
    const shown = draft.shownOf(group), folded = group.records.length - shown.length, absent = group.size - group.records.length;
    return html("tbody", {},
      number && across("neighbour", neighbourTitle(draft, group, number)),
      shown.map((record) => row(draft, record, usual, inside, actions)),
      folded && across("rest", html("button", { class: "link", click: () => actions.unfold(group) }, `Show ${count(folded)} more`)),
      !folded && absent && across("rest faint", `${count(absent)} surer records are left out. They follow these by their scores.`));
  };
  return html("table", {},
    html("thead", {}, html("tr", {}, html("td", {}),
      columns.map(({ name, ignored }) => html("th", { scope: "col" }, name, ignored && " (not compared)")))),
    groups.map(body));
}
