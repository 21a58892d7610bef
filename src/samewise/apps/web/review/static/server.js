// The server's routes. Addresses are relative, as a token may be the first part of the path.

import { keyOf } from "./dom.js";

const REMEMBERED = 20;
const cards = new Map();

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
  const found = await read("pair", { left, right });
  cards.set(keyOf(found), found);
  if (cards.size > REMEMBERED) cards.delete(cards.keys().next().value);
  return found;
}

export async function save({ left, right }, verdict) {
  const body = JSON.stringify({ left, right, verdict });
  await ask("verdicts", { method: "POST", headers: { "Content-Type": "application/json" }, body });
  cards.delete(keyOf({ left, right }));
}
