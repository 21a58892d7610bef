// The page for pairs: what the keys and buttons do.

import { MOST_ROWS, PAGE, filter, keepInAddress, listen, restoreFilter, scrollToCard, typed, watchExport, watchFilter } from "./controls.js";
import { $, counted, fill, html, isPair, keyOf, shareARecord, title } from "./dom.js";
import * as own from "./own.js";
import { POLL_WHILE_LEARNING, act, actIfSeen, actSoon, isBusy, isTyping, poll, sight, start } from "./pace.js";
import { drawClashes, drawEvidence, drawHistogram, drawList, drawOffered, drawProgress, drawRivals } from "./panels.js";
import { watchPicker } from "./picker.js";
import { records } from "./records.js";
import * as server from "./server.js";
import { report } from "./status.js";

const FETCHED_AHEAD = 2;
const EMPTY = { queue: "Nothing is left in the queue.", other: "Nothing fits this search and filter." };

const skipped = new Set();
let wanted; // the filter as last applied; the list never follows the form without the pair
let trail = []; // the pairs from which neighbours were opened
let overview, current, drawn, redrawnFor, offered, limit = PAGE, asked = 0;

const position = () => overview.rows.findIndex((row) => current && keyOf(row) === keyOf(current));
const firstOpen = () => overview.rows.find((row) => !skipped.has(keyOf(row))) ?? overview.rows[0];
// The first doubt that no verdict on this pair can settle. It is shown without waiting for a new list.
const nextAfter = (pair) =>
  overview.rows.slice(0, overview.progress.open).find((row) => !skipped.has(keyOf(row)) && !shareARecord(row, pair));

function drawButtons(waiting) {
  for (const button of $("#actions").children) Object.assign(button, { disabled: !isPair(current), ariaDisabled: waiting });
  $("#reject-all").disabled = !current?.left || !(current.right || current.rivals.length);
  Object.assign($("#undo"), { disabled: !own.last(), ariaDisabled: false });
}

// A list to pick a pair from must be `caughtUp`, or it may offer one that a verdict has settled.
async function refresh({ caughtUp = false } = {}) {
  const turn = ++asked, fresh = await server.overview({ ...wanted, limit, caught_up: caughtUp });
  if (overview && turn < overview.turn) return;
  const before = overview;
  overview = { ...fresh, turn, text: JSON.stringify(fresh) };
  if (overview.text === before?.text) return;
  own.load(overview.file);
  drawProgress(overview, wanted.show, open);
  drawList(overview, current, open, showMore);
  drawOwnClashes();
  if (overview.board !== before?.board) drawHistogram(overview, narrow);
}

const drawOwnClashes = () => drawClashes(own.clashes(overview.disputes), open, (clash) => (own.dismiss(clash), drawOwnClashes()));
// What a verdict rests on. When that changes, the pair must be seen anew.
const gist = (pair) => pair && JSON.stringify([keyOf(pair), pair.verdict, pair.question, pair.caution]);

function draw(pair) {
  const moved = !pair || !current || keyOf(pair) !== keyOf(current), isNew = gist(pair) !== gist(current), text = JSON.stringify([pair, trail]);
  current = pair;
  keepInAddress({ ...wanted, left: pair?.left, right: pair?.right });
  if (pair && text === drawn) return;
  drawn = text;
  const empty = EMPTY[Object.keys(wanted).length === 1 && wanted.show === "queue" ? "queue" : "other"];
  fill($("#card"), pair ? records(pair, overview.names, visit, trail.length) : html("p", { class: "empty" }, empty));
  drawRivals(pair);
  drawEvidence(pair);
  (isNew ? sight.restart : sight.follow)($("#card .heading"));
  if (!moved) return;
  drawList(overview, current, open, showMore);
  scrollToCard();
  clearPicker();
}

async function redraw() {
  const { board } = overview, pair = current && (await server.card(current));
  if (pair && current && keyOf(pair) === keyOf(current)) draw(pair);
  redrawnFor = board;
}

async function show(pair, from = []) {
  const remembered = pair && server.rememberedCard(pair);
  const card = pair && (remembered ?? (await server.card(pair)));
  trail = from;
  draw(card);
  (remembered ? redraw() : Promise.resolve()).then(fetchAhead).catch(() => {}); // the next poll reports a lost server
}

async function fetchAhead() {
  const coming = [current && nextAfter(current), ...overview.rows.slice(position() + 1).slice(0, FETCHED_AHEAD)];
  for (const pair of coming) if (pair && !server.rememberedCard(pair)) await server.card(pair);
}

// Other tabs and the learning in the background change the list and the figures, but never which pair is shown.
async function tick() {
  if (!isBusy()) await refresh();
  await fetchAhead();
  if (overview.board !== redrawnFor) await redraw();
  return overview.behind;
}

// The next pair is drawn while the verdict goes to disk. If that fails, this one comes back.
async function judge(verdict) {
  if (!isPair(current) || (verdict === "undo" && !current.verdict)) return;
  const pair = current, stay = verdict === "undo", later = laterRows(), saving = server.save(pair, verdict);
  const next = nextInQueue(pair, stay), ready = next && server.rememberedCard(next);
  if (ready) draw(ready);
  own.add(await saving.catch(async (error) => {
    draw(pair);
    await redraw().catch(() => {}); // it may have been refused for what the card did not yet show
    throw error;
  }));
  report(`${stay ? "Withdrawn" : `Saved as ${verdict}`}: ${title(pair, "left")} and ${title(pair, "right")}`);
  await goOn(pair, { later, next, stay });
}

async function offerNone() {
  if ($("#reject-all").disabled) return;
  offered = await server.offered(current);
  if (!offered.length) return report("This record has no open candidate.");
  drawOffered(offered, open);
  $("#none").showModal();
}

async function rejectOffered() {
  const pair = current, saved = await server.reject(offered);
  if (saved.length) own.add(saved);
  report(`Rejected ${counted(saved.length, "candidate")} of ${title(pair, "left")}`);
  await goOn(pair, { later: laterRows(), next: nextInQueue(pair) });
}

const laterRows = () => overview.rows.slice(position() + 1).map(keyOf);
const nextInQueue = (pair, stay) => !stay && !trail.length && wanted.show === "queue" && nextAfter(pair);

async function goOn(pair, { later, next, stay }) {
  const back = !stay && trail.at(-1), inQueue = !stay && wanted.show === "queue";
  if (next) strike(pair);
  else await refresh({ caughtUp: true });
  const stillListed = new Map(overview.rows.map((row) => [keyOf(row), row]));
  const following = stay ? pair : later.map((key) => stillListed.get(key)).find(Boolean) ?? pair;
  await show(back || next || (inQueue ? firstOpen() : following), stay ? trail : trail.slice(0, -1));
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
  const [others] = await server.undo(last), holding = others?.at(-1);
  own.dropLast();
  if (!others) report("That verdict has been undone already, or edited in the file.");
  else if (last.length > 1) report(`Undone: the rejection of ${counted(last.length, "candidate")}.`);
  else if (!holding || holding.verdict === "undo") report("Undone: this pair is open again.");
  else if (holding.number < last[0].number) report(`Undone: this pair is marked ${holding.verdict} again.`);
  else report(`Undone. The pair stays marked ${holding.verdict}, by a later verdict from elsewhere.`);
  poll(POLL_WHILE_LEARNING);
  await refresh();
  await show(last[0]);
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

const open = (pair) => act(() => show(pair));
const showMore = () => act(lengthen);
const visit = (neighbour) => act(() => show(neighbour, [...trail, { left: current.left, right: current.right }]));
const goBack = async () => trail.length && show(trail.at(-1), trail.slice(0, -1));

function narrow(least, most, bin) {
  filter.show.value = ["match", "review", "no"].reduce((a, b) => (bin[b] > bin[a] ? b : a));
  [filter.least.value, filter.most.value] = [least, most];
  actSoon(applyFilter, 0);
}

const VERDICTS = { s: "same", d: "different", u: "unsure", w: "undo" };
const ACTIONS = { z: undo, n: offerNone, b: goBack, j: () => step(1), arrowright: () => step(1), k: () => step(-1), arrowleft: () => step(-1) };

listen((key, time, again) => {
  const rival = /^[1-9]$/.test(key) && current?.rivals[key - 1];
  if (rival) again || act(() => show(rival, trail));
  else if (Object.hasOwn(VERDICTS, key)) again || actIfSeen(() => judge(VERDICTS[key]), time);
  else if (!Object.hasOwn(ACTIONS, key)) return false;
  else if (!isTyping() && !(again && "zn".includes(key))) act(ACTIONS[key]);
  return true;
});
$("#none form").addEventListener("submit", ({ submitter }) => submitter.value && act(rejectOffered));

const { left, right } = restoreFilter(), sought = () => (current && !current.left ? "left" : "right");
const clearPicker = watchPicker({
  search: (text) => server.partners(sought(), text),
  describe: (row) => [html("bdi", {}, title(row, sought())), html("span", {}),
    !title(row, sought()).startsWith(row[sought()]) && html("code", { class: "faint small" }, row[sought()])],
  choose: (row) => act(() => show({ left: row.left ?? current?.left, right: row.right ?? current?.right }, trail)),
});
watchFilter(applyFilter);
watchExport("links");
start({
  drawButtons,
  tick,
  async begin() {
    wanted = typed();
    await refresh({ caughtUp: true });
    await show(left || right ? { left, right } : overview.rows[0]).catch(() => show(overview.rows[0]));
  },
});
