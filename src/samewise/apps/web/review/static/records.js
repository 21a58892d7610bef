// The two records side by side, with the words that they share and those that they do not.

import { confidence, html, isPair, title } from "./dom.js";
import { neighbours } from "./neighbours.js";
import { tellingWords } from "./panels.js";
import { WORD, folded, unfolding, wordsIn } from "./words.js";

const METRIC = /([A-Za-z]+:[A-Za-z]+)/; // of a CVSS vector
const VALUES = 6; // of a cell, until it is unfolded
const PROSE = 140; // characters
const COPIED = 0.7; // the share of words in common from which prose is marked by its differences instead
const SIGNS = { same: "=", similar: "≈", different: "≠" };
const DECISIONS = { match: "Match", review: "To review", no: "No match" };

const wordsOf = (cells) => wordsIn(cells.flatMap((cell) => cell.values));

function isCopied(left, right) {
  const [own, theirs] = [wordsOf([left]), wordsOf([right])];
  return [...own].filter((word) => theirs.has(word)).length >= COPIED * Math.max(own.size, theirs.size);
}

function marked(value, theirs, { brief, copied, unit = WORD }) {
  return value.split(unit).map((piece, n) => {
    if (n % 2 === 0) return piece;
    if (!theirs.has(folded(piece))) return brief || copied ? html("mark", { class: "own" }, piece) : piece;
    const telling = piece.length > 4 || (piece.length > 2 && /[\d\p{Lu}]/u.test(piece)) || /^\p{Script=Han}/u.test(piece);
    return brief || (telling && !copied) ? html("mark", { class: "shared" }, piece) : piece;
  });
}

function cell({ name, values }, theirs, style = {}) {
  const long = values.slice(0, VALUES).join("").length > 5 * PROSE;
  return html("div", { class: "cell" },
    html("div", { class: "name" }, name),
    html("div", { class: long ? "long" : null, tabindex: long ? 0 : null },
      unfolding(values, VALUES, (value) => html("p", { dir: "auto" }, marked(value, theirs, style)))));
}

function row({ left, right, kind, note, unit }, words) {
  const isVector = unit === "metric", brief = isVector || [left, right].every(({ values }) => values.join("").length <= PROSE);
  const style = { brief, copied: !brief && isCopied(left, right), unit: isVector ? METRIC : WORD };
  // A short value is held against its counterpart, and a long one against the whole of the other record.
  const against = (own, other, all) => (isVector || own.values.join(" ").length < 24 ? wordsIn(other.values, style.unit) : all);
  return html("div", { class: `row ${kind}` },
    cell(left, against(left, right, words.right), style),
    html("span", { class: "sign", role: kind ? "img" : null, "aria-label": kind || null, title: kind }, SIGNS[kind]),
    cell(right, against(right, left, words.left), style),
    note && html("p", { class: "note" }, note));
}

function standing(pair, canGoBack) {
  const opinion = pair.decision ? `${DECISIONS[pair.decision]}, confidence ${confidence(pair)}` : isPair(pair) ? "No candidate" : "A record alone";
  return html("p", { class: "standing" },
    pair.verdict
      ? [html("span", { class: `badge ${pair.verdict}` }, `Marked ${pair.verdict}`),
         html("button", { "data-key": "w" }, "Withdraw ", html("kbd", {}, "W"))]
      : html("span", { class: `badge ${pair.decision ?? "no"}` }, opinion),
    canGoBack && html("button", { "data-key": "b" }, "Back ", html("kbd", {}, "B")));
}

export function records(pair, names, visit, canGoBack) {
  const [ownRest, theirRest] = pair.unpaired;
  const words = {
    left: wordsOf([...pair.rows.map((each) => each.left), ...ownRest]),
    right: wordsOf([...pair.rows.map((each) => each.right), ...theirRest]),
  };
  const heading = (side, n) => html("div", {},
    html("div", { class: "name" }, names[n]),
    pair[side] ? [
      html("h2", { dir: "auto" }, title(pair, side)),
      html("code", { class: `faint ${side}-id` }, pair[side]),
      html("p", { class: "classes" }, pair.classes[n].map((name) => html("span", { class: "badge no" }, name))),
    ] : html("p", { class: "faint" }, pair.rivals.length ? "Pick a candidate, or " : "It has no candidate. ",
      html("button", { class: "link", "data-key": "o" }, pair.rivals.length ? "find a partner by its words" : "Find a partner by its words")));
  return [
    standing(pair, canGoBack),
    !pair.verdict && pair.question && html("p", { class: "question review" }, pair.question),
    pair.caution && html("p", { class: "question review" }, pair.caution),
    html("div", { class: "row heading" }, heading("left", 0), html("span", {}), heading("right", 1)),
    pair.telling?.length && html("p", { class: "question no" }, "Sets the right record apart from its siblings: ", tellingWords(pair)),
    pair.rows.map((each) => row(each, words)),
    neighbours(pair, visit),
    ownRest.length + theirRest.length && [
      isPair(pair) && html("h3", {}, "Without a counterpart"),
      html("div", { class: "row unpaired" },
        html("div", {}, ownRest.map((each) => cell(each, words.right))),
        html("span", {}),
        html("div", {}, theirRest.map((each) => cell(each, words.left)))),
    ],
  ];
}
