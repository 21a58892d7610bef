// Building elements. Text only ever becomes text nodes, so nothing in a record can be taken for markup.

export const $ = (selector) => document.querySelector(selector);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const count = (number) => number.toLocaleString("en");
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
// Rounded down, so that no pair seems to reach a threshold, or certainty, that it does not.
export const rounded = (chance) => `${Math.floor(100 * chance + 1e-9)}%`;
export const confidence = (pair) => rounded(pair.confidence ?? 0);
export const keyOf = (pair) => JSON.stringify([pair.left ?? null, pair.right ?? null]);
export const shareARecord = (one, other) => ["left", "right"].some((side) => one[side] && one[side] === other[side]);
export const isPair = (pair) => Boolean(pair?.left && pair.right);
export const title = (pair, side) => pair[`${side}_label`] || pair[side];

// A verdict where there is one, and else the confidence in the colour of the decision.
export const badge = (pair) =>
  html("span", { class: `badge ${pair.verdict ?? pair.decision ?? "no"}` }, pair.verdict ?? (isPair(pair) ? confidence(pair) : "alone"));

export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function drawEntries(rows, { describe, open, isCurrent, showMore }) {
  const hadFocus = $("#list").contains(document.activeElement);
  fill($("#list"),
    rows.map((row) => html("button", { class: "entry", tabindex: -1, "aria-current": isCurrent(row), click: () => open(row) }, describe(row))),
    showMore && html("button", { class: "more", click: showMore }, "More"));
  if (hadFocus) $("#card").focus({ preventScroll: true });
}

const dismissed = new Set();

export function drawNotices({ name, file, tally, progress: { done, open }, findings, warnings }) {
  fill($("#names"), name);
  fill($("#file"), file);
  fill($("#progress-text"), tally);
  Object.assign($("progress"), { max: done + open || 1, value: open ? done : done || 1 });
  fill($("#notices"),
    findings.map((text) => text && html("p", { class: "finding" }, text)),
    warnings.filter((text) => !dismissed.has(text)).map((text) => html("p", { class: "warning" }, text, " ",
      html("button", { class: "link", click: ({ target }) => (dismissed.add(text), target.parentNode.remove()) }, "Dismiss"))));
}
