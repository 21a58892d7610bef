// The server's routes. Addresses are relative, as a token may be the first part of the path.

import { keyOf, shareARecord } from "./dom.js";

const REMEMBERED = 20;
const cards = new Map();
let writes = 0;

async function ask(route, options) {
  const response = await fetch(`api/${route}`, options).catch(() => {
    throw new Error("The server does not answer. Start it again; your saved verdicts are in the file.");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({ detail: `The server failed (${response.status}).` }));
  throw new Error(detail);
}

const read = async (route, query) => (await ask(`${route}?${new URLSearchParams(query)}`)).json();

export const overview = (query) => read("overview", query);
export const links = async (ending) => (await ask(`links.${ending}`)).blob();
export const rememberedCard = (pair) => cards.get(keyOf(pair));

export async function card({ left, right }) {
  const before = writes, found = await read("pair", { left, right });
  if (writes !== before) return card({ left, right }); // the answer may be older than the verdict
  cards.set(keyOf(found), found);
  if (cards.size > REMEMBERED) cards.delete(cards.keys().next().value);
  return found;
}

async function write(route, body) {
  try {
    const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    return await (await ask(route, options)).json();
  } catch (error) {
    throw new Error(`Not saved. ${error.message}`);
  } finally {
    writes++;
    for (const [key, known] of cards) if (shareARecord(known, body)) cards.delete(key);
  }
}

export const save = (pair, verdict) =>
  write("verdicts", { left: pair.left, right: pair.right, verdict, seen: { verdict: pair.verdict, caution: pair.caution } });
export const undo = (saved) => write("undo", saved);
