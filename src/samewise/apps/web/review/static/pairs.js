// What the keys and buttons do.

import { $, fill, html, keyOf, shareARecord, shortNames, title } from "./dom.js";
import * as own from "./own.js";
import { drawClashes, drawEvidence, drawHistogram, drawList, drawProgress, drawRivals } from "./panels.js";
import { records } from "./records.js";
import * as server from "./server.js";
import { watchSight } from "./sight.js";

const PAGE = 50, MOST_ROWS = 5000, FETCHED_AHEAD = 2;
const POLL = 2000, POLL_WHILE_LEARNING = 250, TYPING_PAUSE = 150; // milliseconds
const EMPTY = { queue: "Nothing is left in the queue.", other: "No pair fits this search and filter." };

const filter = $("#filter");
const skipped = new Set();
const sight = watchSight(drawReadiness);
let wanted; // the filter as last applied; the list never follows the form without the pair
let overview, current, drawn, busy, pollTimer, typingTimer, pressedAt, redrawnFor, limit = PAGE, asked = 0;

const typed = () => Object.fromEntries([...new FormData(filter)].filter(([, value]) => value));
const position = () => overview.rows.findIndex((row) => current && keyOf(row) === keyOf(current));
const firstOpen = () => overview.rows.find((row) => !skipped.has(keyOf(row))) ?? overview.rows[0];
// The first doubt that no verdict on this pair can settle. It is shown without waiting for a new list.
const nextAfter = (pair) =>
  overview.rows.slice(0, overview.progress.open).find((row) => !skipped.has(keyOf(row)) && !shareARecord(row, pair));
const report = (text, kind = "") => (fill($("#status"), text).className = kind);

function drawReadiness() {
  const waiting = Boolean(busy || typingTimer || sight.isGlancing());
  document.body.ariaBusy = waiting;
  for (const button of $("#actions").children) {
    if (button.id === "undo") button.disabled = !own.last();
    else Object.assign(button, { disabled: !current, ariaDisabled: waiting });
  }
}

// One action at a time. A key that is pressed meanwhile is dropped, never kept for the next pair.
async function act(action) {
  if (busy) return;
  busy = true;
  drawReadiness();
  await action().catch((error) => report(error.message, "error"));
  busy = false;
  drawReadiness();
}

// A list to pick a pair from must be `caughtUp`, or it may offer one that a verdict has settled.
async function refresh({ caughtUp = false } = {}) {
  const turn = ++asked, fresh = await server.overview({ ...wanted, limit, caught_up: caughtUp });
  if (overview && turn < overview.turn) return;
  const before = overview;
  overview = { ...fresh, turn, text: JSON.stringify(fresh) };
  if (overview.text === before?.text) return;
  own.load(overview.file);
  drawProgress(overview, wanted.show);
  drawList(overview, current, open, showMore);
  drawOwnClashes();
  if (overview.board !== before?.board) drawHistogram(overview, narrow);
}

const drawOwnClashes = () => drawClashes(own.clashes(overview.disputes), open, (clash) => (own.dismiss(clash), drawOwnClashes()));
// What a verdict rests on. When that changes, the pair must be seen anew.
const gist = (pair) => pair && JSON.stringify([keyOf(pair), pair.verdict, pair.question, pair.caution]);

function draw(pair) {
  const moved = !pair || !current || keyOf(pair) !== keyOf(current), isNew = gist(pair) !== gist(current), text = JSON.stringify(pair);
  current = pair;
  history.replaceState(null, "", `#${new URLSearchParams({ ...wanted, ...(pair && { left: pair.left, right: pair.right }) })}`);
  if (pair && text === drawn) return;
  drawn = text;
  const empty = EMPTY[Object.keys(wanted).length === 1 && wanted.show === "queue" ? "queue" : "other"];
  fill($("#card"), pair ? records(pair, shortNames(overview.names)) : html("p", { class: "empty" }, empty));
  drawRivals(pair);
  drawEvidence(pair);
  (isNew ? sight.restart : sight.follow)($("#card .heading"));
  if (!moved) return;
  drawList(overview, current, open, showMore);
  $("#card").scrollTop = 0;
  $("#list").scrollTop = ($("#list [aria-current=true]")?.offsetTop ?? 0) - $("#list").clientHeight / 3;
  if (!filter.contains(document.activeElement)) scrollTo(0, 0);
}

async function redraw() {
  const { board } = overview, pair = current && (await server.card(current));
  if (pair && current && keyOf(pair) === keyOf(current)) draw(pair);
  redrawnFor = board;
}

async function show(pair) {
  const remembered = pair && server.rememberedCard(pair);
  draw(pair && (remembered ?? (await server.card(pair))));
  (remembered ? redraw() : Promise.resolve()).then(fetchAhead).catch(() => {}); // the next poll reports a lost server
}

async function fetchAhead() {
  const coming = [current && nextAfter(current), ...overview.rows.slice(position() + 1).slice(0, FETCHED_AHEAD)];
  for (const pair of coming) if (pair && !server.rememberedCard(pair)) await server.card(pair);
}

// Other tabs and the learning in the background change the list and the figures, but never which pair is shown.
function poll(delay) {
  clearTimeout(pollTimer);
  pollTimer = setTimeout(async () => {
    try {
      if (!busy && !document.hidden) await refresh();
      await fetchAhead();
      if (overview.board !== redrawnFor) await redraw();
      if ($("#status").className === "lost") report("");
    } catch (error) {
      if ($("#status").className !== "error") report(error.message, "lost");
    }
    poll(overview?.behind ? POLL_WHILE_LEARNING : POLL);
  }, delay);
}

async function judge(verdict) {
  if (!current || (verdict === "undo" && !current.verdict)) return;
  const pair = current, later = overview.rows.slice(position() + 1).map(keyOf);
  own.add(pair, await server.save(pair, verdict).catch(async (error) => {
    await redraw().catch(() => {}); // it may have been refused for what the card did not yet show
    throw error;
  }));
  const said = verdict === "undo" ? "Withdrawn" : `Saved as ${verdict}`;
  report(`${said}: ${title(pair, "left")} and ${title(pair, "right")}`);
  const inQueue = verdict !== "undo" && wanted.show === "queue", next = inQueue && nextAfter(pair);
  if (next) strike(pair);
  else await refresh({ caughtUp: true });
  const stillListed = new Map(overview.rows.map((row) => [keyOf(row), row]));
  const following = verdict === "undo" ? pair : later.map((key) => stillListed.get(key)).find(Boolean) ?? pair;
  await show(next || (inQueue ? firstOpen() : following));
  poll(next ? 0 : POLL_WHILE_LEARNING);
}

// Out of the list at hand, as the server's next list will have it. A list that was asked for before is out of date.
function strike(pair) {
  const rows = overview.rows.filter((row) => !shareARecord(row, pair));
  overview = { ...overview, rows, turn: ++asked, text: null };
}

async function undo() {
  const last = own.last();
  if (!last) return report("This tab has no verdict to undo. Earlier ones are under Decided.");
  const others = await server.undo(last), holding = others?.at(-1);
  own.dropLast();
  if (!others) report("That verdict has been undone already, or edited in the file.");
  else if (!holding || holding.verdict === "undo") report("Undone: this pair is open again.");
  else if (holding.number < last.number) report(`Undone: this pair is marked ${holding.verdict} again.`);
  else report(`Undone. The pair stays marked ${holding.verdict}, by a later verdict from elsewhere.`);
  poll(POLL_WHILE_LEARNING);
  await refresh();
  await show(last);
}

async function step(by) {
  if (by > 0 && position() === overview.rows.length - 1) await lengthen();
  const pair = overview.rows[position() < 0 ? 0 : position() + by];
  if (!pair) return;
  if (by > 0 && current) skipped.add(keyOf(current));
  await show(pair);
}

async function lengthen() {
  limit = Math.min(limit + PAGE, MOST_ROWS);
  await refresh();
}

async function applyFilter() {
  [wanted, limit] = [typed(), PAGE];
  await refresh({ caughtUp: true }).then(() => show(overview.rows[0])).catch((error) => {
    draw(undefined); // the list will follow the filter when the server is back, and the old pair must not stay beside it
    throw error;
  });
}

async function download(ending) {
  report("Learning from the last verdicts, then writing the links…");
  const address = URL.createObjectURL(await server.links(ending));
  html("a", { href: address, download: `links.${ending}` }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
  report(`Exported links.${ending}`);
}

const open = (pair) => act(() => show(pair));
const showMore = () => act(lengthen);

function narrow(least, most, bin) {
  filter.show.value = ["match", "review", "no"].reduce((a, b) => (bin[b] > bin[a] ? b : a));
  [filter.least.value, filter.most.value] = [least, most];
  filterSoon(0);
}

function filterSoon(delay) {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => (busy ? filterSoon(delay) : ((typingTimer = null), act(applyFilter))), delay);
  drawReadiness();
}

const VERDICTS = { s: "same", d: "different", u: "unsure", w: "undo" };
const ACTIONS = { z: undo, j: () => step(1), arrowright: () => step(1), k: () => step(-1), arrowleft: () => step(-1) };
const CONTROLS = {
  "/": () => filter.search.select(), f: () => filter.show.focus(), o: () => $("#other").right.focus(),
  e: () => $("#export").showModal(), "?": () => $("#keys").showModal(),
};

// A press that comes too soon starts the wait again, so that hammering on a key judges nothing.
function give(verdict, time) {
  if (busy || typingTimer) return;
  if (sight.hadSeenAt(time)) return act(() => judge(verdict));
  $("#card .heading")?.scrollIntoView({ block: "nearest" });
  sight.restart();
}

// `again` marks a key that is held down, and the second click of two.
function press(key, time, again) {
  const rival = /^[1-9]$/.test(key) && current?.rivals[key - 1];
  if (rival) again || open(rival);
  else if (Object.hasOwn(CONTROLS, key)) CONTROLS[key]();
  else if (Object.hasOwn(VERDICTS, key)) again || give(VERDICTS[key], time);
  else if (!Object.hasOwn(ACTIONS, key)) return false;
  else if (!typingTimer && !(again && key === "z")) act(ACTIONS[key]);
  return true;
}

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (key === "enter" && event.repeat) return event.preventDefault(); // it would click the focused button each time
  if (event.ctrlKey || event.metaKey || event.altKey || $("dialog[open]")) return;
  if (event.target.matches("input, select")) {
    if (key === "escape" || (key === "enter" && filter.contains(event.target))) {
      event.preventDefault();
      $("#card").focus({ preventScroll: true });
      scrollTo(0, 0); // in a narrow window, the filter is far below the pair
    }
  } else if (press(key, event.timeStamp, event.repeat)) event.preventDefault();
});
document.addEventListener("pointerdown", ({ timeStamp }) => (pressedAt = timeStamp));
document.addEventListener("click", ({ target, detail: clicks, timeStamp }) =>
  press(target.closest("[data-key]")?.dataset.key, clicks ? pressedAt : timeStamp, clicks > 1));
document.addEventListener("visibilitychange", () => poll(0));
filter.addEventListener("input", ({ target }) => filterSoon(target === filter.show ? 0 : TYPING_PAUSE));
filter.show.addEventListener("click", () => filter.show.addEventListener("change", () => $("#card").focus({ preventScroll: true }), { once: true }));
$("#other").addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (current) act(() => show({ left: current.left, right: form.right.value.trim() }).then(() => (form.reset(), $("#card").focus({ preventScroll: true }))));
});
$("#export form").addEventListener("submit", ({ target, submitter }) => {
  if (submitter.value) download(target.ending.value).catch((error) => report(error.message, "error"));
});

act(async () => {
  const { left, right, ...kept } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  for (const field of filter.elements) field.value = kept[field.name] ?? field.value;
  $("#card").focus({ preventScroll: true }); // so that the keys scroll a long record
  wanted = typed();
  poll(POLL);
  await refresh({ caughtUp: true });
  await show(left ? { left, right } : overview.rows[0]).catch(() => show(overview.rows[0]));
});
