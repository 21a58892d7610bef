// The routes of the page for pairs, and the cards that it has fetched ahead.

import { keyOf, shareARecord } from "./dom.js";
import { read, write } from "./requests.js";

const REMEMBERED = 20;
const cards = new Map();
let writes = 0;

export const overview = (query) => read("overview", query);
export const partners = (side, search) => read("partners", { side, search });
export const offered = ({ left }) => read("offered", { left });
export const rememberedCard = (pair) => cards.get(keyOf(pair));

export async function card({ left, right }) {
  const before = writes, found = await read("pair", { left: left ?? "", right: right ?? "" });
  if (writes !== before) return card({ left, right }); // the answer may be older than the verdict
  cards.set(keyOf(found), found);
  if (cards.size > REMEMBERED) cards.delete(cards.keys().next().value);
  return found;
}

const change = (route, body, pair) => write(route, body).finally(() => {
  writes++;
  for (const [key, known] of cards) if (shareARecord(known, pair)) cards.delete(key);
});

// These two give the rows that were saved, which `undo` takes back.
export async function save(pair, verdict) {
  const { left, right } = pair, seen = { verdict: pair.verdict, caution: pair.caution };
  return [{ left, right, ...(await change("verdicts", { left, right, verdict, seen }, pair)) }];
}
export const reject = (pairs) => change("rejections", { left: pairs[0].left, rights: pairs.map(({ right }) => right) }, pairs[0]);
export const undo = (saved) => change("undo", saved, saved[0]);
