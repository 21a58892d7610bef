// This tab's own verdicts, which outlast a reload, and where others have contradicted them.

import { keyOf } from "./dom.js";

const KEPT = 200;
let file, kept = { given: [], dismissed: [] };

const store = () => sessionStorage.setItem(`verdicts in ${file}`, JSON.stringify(kept));

export function load(decisionsFile) {
  if (file === decisionsFile) return;
  file = decisionsFile;
  kept = JSON.parse(sessionStorage.getItem(`verdicts in ${file}`)) ?? { given: [], dismissed: [] };
}

export const last = () => kept.given.at(-1);
export const has = (pair, { number }) => kept.given.flat().some((own) => own.number === number && keyOf(own) === keyOf(pair));

// The rows that one key has saved.
export function add(saved) {
  kept.given = [...kept.given, saved].slice(-KEPT);
  store();
}

export function dropLast() {
  kept.given.pop();
  store();
}

export function dismiss(clash) {
  kept.dismissed = [...kept.dismissed, clash.key].slice(-KEPT);
  store();
}

// Where the latest verdict from here differs from the latest from elsewhere. A withdrawal contradicts only what it ends.
export const clashes = (disputes) => disputes.flatMap((pair) => {
  const [here, elsewhere] = [true, false].map((isOwn) => pair.entries.findLast((entry) => has(pair, entry) === isOwn));
  if (!here || !elsewhere || here.verdict === elsewhere.verdict) return [];
  const [earlier, later] = here.number < elsewhere.number ? [here, elsewhere] : [elsewhere, here];
  const key = keyOf(pair) + [earlier.number, later.number];
  if (earlier.verdict === "undo" || kept.dismissed.includes(key)) return [];
  return { pair, key, here: here.verdict, elsewhere: elsewhere.verdict, ownHolds: later === here };
});
