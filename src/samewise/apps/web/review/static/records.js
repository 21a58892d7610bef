// The two records side by side, with the words that they share and those that they do not.

import { confidence, html, title } from "./dom.js";
import { neighbours } from "./neighbours.js";

const WORD = /([\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]|(?:[\p{L}\p{M}\p{N}]|(?<=\d)[.,](?=\d))+)/u;
const PROSE = 140; // characters
const COPIED = 0.7; // the share of words in common from which prose is marked by its differences instead
const SIGNS = { same: "=", similar: "≈", different: "≠" };
const DECISIONS = { match: "Match", review: "To review", no: "No match" };

const folded = (word) => word.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const wordsOf = (cells) =>
  new Set(cells.flatMap((cell) => cell.values).flatMap((value) => value.split(WORD).filter((_, n) => n % 2).map(folded)));

function isCopied(left, right) {
  const [own, theirs] = [wordsOf([left]), wordsOf([right])];
  return [...own].filter((word) => theirs.has(word)).length >= COPIED * Math.max(own.size, theirs.size);
}

function marked(value, theirs, { brief, copied }) {
  return value.split(WORD).map((piece, n) => {
    if (n % 2 === 0) return piece;
    if (!theirs.has(folded(piece))) return brief || copied ? html("mark", { class: "own" }, piece) : piece;
    const telling = piece.length > 4 || (piece.length > 2 && /[\d\p{Lu}]/u.test(piece)) || /^\p{Script=Han}/u.test(piece);
    return brief || (telling && !copied) ? html("mark", { class: "shared" }, piece) : piece;
  });
}

function cell({ name, values, more }, theirs, style = {}) {
  const long = values.join("").length > 5 * PROSE;
  return html("div", { class: "cell" },
    html("div", { class: "name" }, name),
    html("div", { class: long ? "long" : null, tabindex: long ? 0 : null },
      values.map((value) => html("p", { dir: "auto" }, marked(value, theirs, style))),
      more && html("p", { class: "faint" }, `and ${more} more`)));
}

function row({ left, right, kind }, words) {
  const brief = [left, right].every(({ values }) => values.join("").length <= PROSE);
  const style = { brief, copied: !brief && isCopied(left, right) };
  // A short value is held against its counterpart, and a long one against the whole of the other record.
  const against = (own, other, all) => (own.values.join(" ").length < 24 ? wordsOf([other]) : all);
  return html("div", { class: `row ${kind}` },
    cell(left, against(left, right, words.right), style),
    html("span", { class: "sign", role: kind ? "img" : null, "aria-label": kind || null, title: kind }, SIGNS[kind]),
    cell(right, against(right, left, words.left), style));
}

function standing(pair) {
  const opinion = pair.decision ? `${DECISIONS[pair.decision]}, confidence ${confidence(pair)}` : "No candidate";
  return html("p", { class: "standing" },
    pair.verdict
      ? [html("span", { class: `badge ${pair.verdict}` }, `Marked ${pair.verdict}`),
         html("button", { "data-key": "w" }, "Withdraw ", html("kbd", {}, "W"))]
      : html("span", { class: `badge ${pair.decision ?? "no"}` }, opinion));
}

export function records(pair, names) {
  const [ownRest, theirRest] = pair.unpaired;
  const words = {
    left: wordsOf([...pair.rows.map((each) => each.left), ...ownRest]),
    right: wordsOf([...pair.rows.map((each) => each.right), ...theirRest]),
  };
  const heading = (side, source) => html("div", {},
    html("div", { class: "name" }, source),
    html("h2", { dir: "auto" }, title(pair, side)),
    html("code", { class: `faint ${side}-id` }, pair[side]));
  return [
    standing(pair),
    !pair.verdict && pair.question && html("p", { class: "question review" }, pair.question),
    pair.caution && html("p", { class: "question review" }, pair.caution),
    html("div", { class: "row heading" }, heading("left", names[0]), html("span", {}), heading("right", names[1])),
    pair.rows.map((each) => row(each, words)),
    neighbours(pair),
    ownRest.length + theirRest.length && [
      html("h3", {}, "Without a counterpart"),
      html("div", { class: "row unpaired" },
        html("div", {}, ownRest.map((each) => cell(each, words.right))),
        html("span", {}),
        html("div", {}, theirRest.map((each) => cell(each, words.left)))),
    ],
  ];
}
