// The words of a value, as they are compared for marking.

import { count, html } from "./dom.js";

export const WORD = /([\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]|(?:[\p{L}\p{M}\p{N}]|(?<=\d)[.,](?=\d))+)/u;
export const folded = (word) => word.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
export const wordsIn = (values, unit = WORD) => new Set(values.flatMap((value) => value.split(unit).filter((_, n) => n % 2).map(folded)));

// The first of many values, and a button that puts the others in its place.
export function unfolding(values, most, draw) {
  if (values.length <= most + 1) return values.map(draw);
  const unfold = (event) => (event.stopPropagation(), event.target.replaceWith(...values.slice(most).map(draw)));
  return [values.slice(0, most).map(draw), html("button", { class: "link", click: unfold }, `Show ${count(values.length - most)} more`)];
}
