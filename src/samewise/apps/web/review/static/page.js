// What the keys and buttons do.

import { $, fill, html, keyOf, shortNames, title } from "./dom.js";
import { drawEvidence, drawHistogram, drawList, drawProgress, drawRivals } from "./panels.js";
import { records } from "./records.js";
import * as server from "./server.js";

const PAGE = 50, MOST_ROWS = 5000, FETCHED_AHEAD = 2, UNDOS = 200;
const POLL = 2000, POLL_WHILE_LEARNING = 250, TYPING_PAUSE = 150; // milliseconds
const EMPTY = { queue: "Nothing is left in the queue.", other: "No pair fits this search and filter." };

const filter = $("#filter");
const undos = JSON.parse(sessionStorage.undos ?? "[]"); // this tab's verdicts, each with the one that it replaced
const skipped = new Set();
let overview, current, drawn, busy, pollTimer, typingTimer, limit = PAGE, asked = 0;

const wanted = () => Object.fromEntries([...new FormData(filter)].filter(([, value]) => value));
const position = () => overview.rows.findIndex((row) => current && keyOf(row) === keyOf(current));
const firstOpen = () => overview.rows.find((row) => !skipped.has(keyOf(row))) ?? overview.rows[0];
const shareARecord = (one, other) => one.left === other.left || one.right === other.right;
// The first doubt that no verdict on this pair can settle. It is shown without waiting for a new list.
const nextAfter = (pair) =>
  overview.rows.slice(0, overview.progress.open).find((row) => !skipped.has(keyOf(row)) && !shareARecord(row, pair));
const report = (text, kind = "") => (fill($("#status"), text).className = kind);

// One action at a time: a key pressed before the next pair is there must not judge a pair that nobody has seen.
async function act(action) {
  if (busy) return;
  document.body.ariaBusy = busy = true;
  await action().catch((error) => report(error.message, "error"));
  document.body.ariaBusy = busy = false;
}

async function refresh() {
  const turn = ++asked, fresh = await server.overview({ ...wanted(), limit });
  if (overview && turn < overview.turn) return;
  const before = overview;
  overview = { ...fresh, turn, text: JSON.stringify(fresh) };
  if (overview.text === before?.text) return;
  drawProgress(overview, filter.show.value);
  drawList(overview, current, open, showMore);
  if (overview.board !== before?.board) drawHistogram(overview, narrow);
}

function draw(pair) {
  const moved = !pair || !current || keyOf(pair) !== keyOf(current), text = JSON.stringify(pair);
  current = pair;
  if (pair && text === drawn) return;
  drawn = text;
  const empty = EMPTY[Object.keys(wanted()).length === 1 && filter.show.value === "queue" ? "queue" : "other"];
  fill($("#pair"), pair ? records(pair, shortNames(overview.names)) : html("p", { class: "empty" }, empty));
  drawRivals(pair);
  drawEvidence(pair);
  for (const button of $("#actions").children) button.disabled = button.id === "undo" ? !undos.length : !pair;
  history.replaceState(null, "", `#${new URLSearchParams({ ...wanted(), ...(pair && { left: pair.left, right: pair.right }) })}`);
  if (!moved) return;
  drawList(overview, current, open, showMore);
  $("#pair").scrollTop = 0;
  $("#list").scrollTop = ($("#list [aria-current=true]")?.offsetTop ?? 0) - $("#list").clientHeight / 3;
  if (!filter.contains(document.activeElement)) scrollTo(0, 0);
}

async function redraw() {
  const pair = current && (await server.card(current));
  if (pair && current && keyOf(pair) === keyOf(current)) draw(pair);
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
    const board = overview?.board;
    try {
      if (!busy && !document.hidden) await refresh();
      await fetchAhead();
      if (overview.board !== board) await redraw();
      if ($("#status").className === "lost") report("");
    } catch (error) {
      if ($("#status").className !== "error") report(error.message, "lost");
    }
    poll(overview?.behind ? POLL_WHILE_LEARNING : POLL);
  }, delay);
}

async function save(pair, verdict) {
  await server.save(pair, verdict).catch((error) => {
    throw new Error(`Not saved. ${error.message}`);
  });
  poll(POLL_WHILE_LEARNING);
}

async function judge(verdict) {
  if (!current || (verdict === "undo" && !current.verdict)) return;
  const pair = current, following = overview.rows[position() + 1];
  await save(pair, verdict);
  undos.push({ left: pair.left, right: pair.right, verdict: pair.verdict ?? "undo" });
  sessionStorage.undos = JSON.stringify(undos.slice(-UNDOS));
  const said = verdict === "undo" ? "Withdrawn" : `Saved as ${verdict}`;
  report(`${said}: ${title(pair, "left")} and ${title(pair, "right")}`);
  const inQueue = verdict !== "undo" && filter.show.value === "queue", next = inQueue && nextAfter(pair);
  if (next) strike(pair);
  else await refresh();
  await show(next || (inQueue ? firstOpen() : verdict === "undo" ? pair : following ?? pair));
  if (next) poll(0);
}

// Out of the list at hand, as the server's next list will have it. A list that was asked for before is out of date.
function strike(pair) {
  const rows = overview.rows.filter((row) => !shareARecord(row, pair));
  overview = { ...overview, rows, turn: ++asked, text: null };
}

async function undo() {
  const last = undos.at(-1);
  if (!last) return report("This tab has no verdict to undo. Earlier ones are under Decided.");
  await save(last, last.verdict);
  undos.pop();
  sessionStorage.undos = JSON.stringify(undos.slice(-UNDOS));
  report(last.verdict === "undo" ? "Undone: this pair is open again." : `Undone: this pair is marked ${last.verdict} again.`);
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
  if (!filter.checkValidity()) return;
  limit = PAGE;
  await refresh();
  await show(overview.rows[0]);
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
}

const ACTIONS = {
  s: () => judge("same"), d: () => judge("different"), u: () => judge("unsure"), w: () => judge("undo"), z: undo,
  j: () => step(1), arrowright: () => step(1), k: () => step(-1), arrowleft: () => step(-1),
};
const CONTROLS = {
  "/": () => filter.search.select(), f: () => filter.show.focus(), o: () => $("#other").right.focus(),
  e: () => $("#export").showModal(), "?": () => $("#keys").showModal(),
};

function press(key) {
  const rival = /^[1-9]$/.test(key) && current?.rivals[key - 1];
  if (rival) open(rival);
  else if (Object.hasOwn(CONTROLS, key)) CONTROLS[key]();
  else if (!Object.hasOwn(ACTIONS, key)) return false;
  else if (!typingTimer) act(ACTIONS[key]);
  return true;
}

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || $("dialog[open]")) return;
  if (event.target.matches("input, select")) {
    if (key === "escape" || (key === "enter" && filter.contains(event.target))) {
      event.preventDefault();
      $("#pair").focus({ preventScroll: true });
    }
  } else if (!(event.repeat && "sduwz".includes(key)) && press(key)) event.preventDefault();
});
document.addEventListener("click", ({ target }) => press(target.closest("[data-key]")?.dataset.key));
filter.addEventListener("input", ({ target }) => filterSoon(target === filter.show ? 0 : TYPING_PAUSE));
filter.show.addEventListener("click", () => filter.show.addEventListener("change", () => $("#pair").focus({ preventScroll: true }), { once: true }));
$("#other").addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (current) act(() => show({ left: current.left, right: form.right.value.trim() }).then(() => (form.reset(), $("#pair").focus({ preventScroll: true }))));
});
$("#export form").addEventListener("submit", ({ target, submitter }) => {
  if (submitter.value) download(target.ending.value).catch((error) => report(error.message, "error"));
});

act(async () => {
  const { left, right, ...kept } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  for (const field of filter.elements) field.value = kept[field.name] ?? field.value;
  $("#pair").focus({ preventScroll: true }); // so that the keys scroll a long record
  poll(POLL);
  await refresh();
  await show(left ? { left, right } : overview.rows[0]).catch(() => show(overview.rows[0]));
});
