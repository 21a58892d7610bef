// The field that finds one more record for the card by its words. Enter takes the marked one.

import { $, count, fill, html } from "./dom.js";
import { focusCard } from "./controls.js";
import { TYPING_PAUSE } from "./pace.js";
import { fail } from "./status.js";

// `search` gives `rows` and the number `found`, `describe` a row's lines, and `choose` takes one.
export function watchPicker({ search, describe, choose }) {
  const form = $("#other"), field = $("#other input"), list = $("#other div");
  let rows = [], found = 0, marked = 0, shownFor = "", timer;

  function draw() {
    fill(list,
      rows.map((row, n) => html("button", { type: "button", class: "entry", "aria-current": n === marked, click: () => take(row) }, describe(row))),
      shownFor && !rows.length && html("p", { class: "faint" }, "Nothing holds all these words."),
      found > rows.length && html("p", { class: "faint small" }, `The first ${rows.length} of ${count(found)}. Add a word to narrow it.`));
  }

  async function update() {
    clearTimeout(timer);
    const text = field.value.trim();
    if (text === shownFor) return;
    const answer = text ? await search(text) : { rows: [], found: 0 };
    if (text !== field.value.trim()) return;
    [{ rows, found }, marked, shownFor] = [answer, 0, text];
    draw();
  }

  function clear() {
    form.reset();
    update();
  }

  function take(row) {
    clear();
    focusCard();
    choose(row);
  }

  field.addEventListener("input", () => (clearTimeout(timer), (timer = setTimeout(() => update().catch(fail), TYPING_PAUSE))));
  field.addEventListener("keydown", (event) => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") clear();
    if (!by || !rows.length) return;
    event.preventDefault();
    marked = (marked + by + rows.length) % rows.length;
    draw();
    list.children[marked].scrollIntoView({ block: "nearest" });
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    update().then(() => shownFor === field.value.trim() && rows[marked] && take(rows[marked]), fail);
  });
  return clear;
}
