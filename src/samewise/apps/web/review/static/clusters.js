// The page for clusters: what the keys and buttons do.

import { MOST_ROWS, PAGE, filter, focusCard, keepInAddress, listen, restoreFilter, scrollToCard, typed, watchExport, watchFilter } from "./controls.js";
import { $, counted, fill, html } from "./dom.js";
import { Draft } from "./draft.js";
import { members } from "./members.js";
import { POLL_WHILE_LEARNING, act, actIfSeen, drawReadiness, isBusy, isTyping, poll, sight, start } from "./pace.js";
import { watchPicker } from "./picker.js";
import { read, write } from "./requests.js";
import { report } from "./status.js";
import { describe, drawChanges, drawList, drawProgress, heading, meaning } from "./tally.js";

const FETCHED_AHEAD = 4, REMEMBERED = 20, KEPT = 100, MOST_BESIDE = 4, SUGGESTED = 8;
const UNSAVED = "This cluster has changes that are not saved. S saves them, and Z takes them back.";

const skipped = new Set(), cards = new Map();
let wanted, overview, draft, beside = [], limit = PAGE, asked = 0, writes = 0;

const position = () => overview.rows.findIndex((row) => row.cluster === draft?.own.cluster);
const isOnCard = (row) => draft?.card.groups.some((group) => group.cluster === row.cluster);
// The first doubt that no verdict on this card can settle. It is shown without waiting for the learning.
const nextOpen = () => overview.rows.find((row) => !skipped.has(row.cluster) && !isOnCard(row));
const isFresh = (row) => cards.get(row.record)?.board === overview.board;
const given = () => (overview && JSON.parse(sessionStorage.getItem(`clusters in ${overview.file}`))) ?? [];
const keep = (verdicts) => sessionStorage.setItem(`clusters in ${overview.file}`, JSON.stringify(verdicts.slice(-KEPT)));

function drawButtons(waiting) {
  for (const button of $("#actions").children) button.disabled = !draft;
  Object.assign($("#save"), { ariaDisabled: waiting }).firstChild.data = draft?.moved.length ? "Save " : "Confirm ";
  $("#undo").disabled = !draft?.steps.length && !given().length;
}

async function refresh({ caughtUp = false } = {}) {
  const turn = ++asked, fresh = await read("overview", { ...wanted, limit, caught_up: caughtUp });
  if (overview && turn < overview.turn) return;
  const before = overview;
  overview = { ...fresh, turn, text: JSON.stringify(fresh) };
  if (overview.text === before?.text) return;
  drawProgress(overview, wanted.show);
  drawChanges(overview, open, () => ((filter.show.value = "changed"), (filter.search.value = ""), act(applyFilter)));
  drawList(overview, draft?.own, open, () => act(lengthen));
}

async function fetchCard(record) {
  const before = writes, { board } = overview, card = await read("cluster", { record });
  if (writes === before) cards.set(record, { ...card, board });
  if (cards.size > REMEMBERED) cards.delete(cards.keys().next().value);
  return card;
}

async function fetchAhead() {
  const coming = [nextOpen(), ...overview.rows.slice(position() + 1).filter((row) => !isOnCard(row)).slice(0, FETCHED_AHEAD)];
  for (const row of coming) if (row && !isFresh(row)) await fetchCard(row.record);
}

function draw() {
  const empty = wanted.show === "queue" && !wanted.search ? "Nothing is left in the queue." : "No cluster fits this search and filter.";
  fill($("#card"), draft
    ? [heading(draft.own), html("div", { class: "sheet" }, members(draft, { point, toggle, unfold }))]
    : html("p", { class: "empty" }, empty));
  fill($("#meaning"), draft && meaning(draft));
  drawReadiness();
}

function redraw() {
  const { scrollLeft, scrollTop } = $("#card .sheet");
  draw();
  Object.assign($("#card .sheet"), { scrollLeft, scrollTop });
  sight.follow($("#card .heading"));
}

// A card stays as it was drawn, whatever is learned meanwhile, since a verdict is about the records that it shows.
function present(shown) {
  [draft, beside] = [shown, []];
  keepInAddress({ ...wanted, record: draft?.card.record });
  draw();
  clearPicker();
  sight.restart($("#card .heading"));
  drawList(overview, draft?.own, open, () => act(lengthen));
  scrollToCard();
  // In a large cluster, the least sure records and the neighbours lie far down.
  const sheet = $("#card .sheet"), pointedAt = $("#card .record[aria-current=true]");
  if (pointedAt && pointedAt.offsetTop > sheet.clientHeight * 0.8) sheet.scrollTop = pointedAt.offsetTop - sheet.clientHeight / 2;
}

async function show(row) {
  present(row && new Draft(isFresh(row) ? cards.get(row.record) : await fetchCard(row.record)));
  fetchAhead().catch(() => {}); // the next poll reports a lost server
}

async function leaveFor(row) {
  if (draft?.moved.length) throw new Error(UNSAVED);
  await show(row);
}

const open = (row) => act(() => leaveFor(row));

function point(record) {
  draft.cursor = record.id;
  for (const row of document.querySelectorAll("#card .record")) row.ariaCurrent = row.dataset.id === record.id;
}

function put(records, place) {
  report(draft.toggle(records, place) ? "" : "One record at least must stay in the cluster.");
  redraw();
}

const pointed = () => draft.shown.find((record) => record.id === draft.cursor) ?? draft.shown[0];
const toggle = (record) => isBusy() || ((draft.cursor = record.id), put([record], "in"), focusCard());
const unfold = (group) => (draft.unfolded.add(group.cluster), redraw(), focusCard());

function merge(group) {
  draft.unfolded.add(group.cluster);
  put(group.records, "in");
}

function moveCursor(by) {
  draft.moveCursor(by);
  point(pointed());
  $("#card .record[aria-current=true] th").scrollIntoView({ block: "nearest" });
}

async function addNeighbour({ record }) {
  const asked = [...beside, record].slice(-MOST_BESIDE);
  const card = await read("cluster", [["record", draft.card.record], ...asked.map((id) => ["beside", id])]);
  const group = card.groups.find(({ records }) => records.some(({ id }) => id === record));
  [draft.card, draft.cursor, beside] = [card, group ? record : draft.cursor, asked];
  if (group) draft.unfolded.add(group.cluster);
  draw();
  sight.restart($("#card .heading"));
  moveCursor(0);
}

// The next card is drawn while the verdict goes to disk, even as it was before the latest learning.
// If saving fails, this one comes back with its changes.
async function save() {
  if (!draft) return;
  const judged = draft, { statement, card, own } = draft, later = overview.rows.slice(position() + 1);
  const isSettled = (row) => card.groups.some((group) => group.cluster === row.cluster);
  for (const [record, known] of cards) if (known.groups.some(isSettled)) cards.delete(record);
  const saving = write("verdicts", statement).finally(() => writes++), next = wanted.show === "queue" && nextOpen();
  if (next && cards.has(next.record)) present(new Draft(cards.get(next.record)));
  const saved = await saving.catch((error) => {
    present(judged);
    throw error;
  });

  if (saved.length) keep([...given(), { record: card.record, saved }]);
  else skipped.add(own.cluster);
  const withdrawn = saved.filter(([, , , before]) => before !== "undo").length;
  report(saved.length
    ? `${meaning(judged, "Saved")}${withdrawn ? ` That replaces ${counted(withdrawn, "earlier verdict")}.` : ""}`
    : `Nothing new to save of ${own.title}.`);
  // Out of the list at hand, as the server's next list will have it. A list that was asked for before is out of date.
  if (next) overview = { ...overview, rows: overview.rows.filter((row) => !isSettled(row)), turn: ++asked, text: null };
  else await refresh({ caughtUp: true });
  const waiting = overview.rows.find((row) => !skipped.has(row.cluster));
  const following = later.find((row) => !isSettled(row)) ?? { record: statement.together[0] };
  poll(next ? 0 : POLL_WHILE_LEARNING);
  if (draft !== judged) return;
  judged.steps = []; // they are saved, even if the next card cannot be had
  await show(next || (wanted.show === "queue" ? waiting : following));
}

async function undo() {
  if (draft?.steps.pop()) return redraw();
  const last = given().at(-1);
  if (!last) return report("This tab has nothing to undo. To change an earlier verdict, open its cluster under Decided.");
  const undone = await write("undo", last.saved).finally(() => writes++);
  keep(given().slice(0, -1));
  report(undone === last.saved.length ? "Undone: this cluster is as it was." : "Undone, but for what has been changed elsewhere since.");
  cards.clear();
  await refresh({ caughtUp: true });
  await show(last);
}

async function step(by) {
  if (by > 0 && position() === overview.rows.length - 1) await lengthen();
  const row = overview.rows[position() < 0 ? 0 : position() + by], left = draft?.own.cluster;
  if (!row) return;
  await leaveFor(row);
  if (by > 0) skipped.add(left);
}

async function lengthen() {
  limit = Math.min(limit + PAGE, MOST_ROWS);
  await refresh();
}

async function applyFilter() {
  [wanted, limit] = [typed(), PAGE];
  await refresh({ caughtUp: true });
  await leaveFor(overview.rows[0]);
}

const EDITS = { x: () => put([pointed()], "in"), p: () => put([pointed()], "split") };
const CURSOR = { arrowdown: 1, arrowup: -1 };
const SIDEWAYS = { arrowright: 300, arrowleft: -300 }; // pixels
const ACTIONS = { z: undo, j: () => step(1), k: () => step(-1) };

listen((key, time, again) => {
  const neighbour = /^[1-9]$/.test(key) && draft?.neighbours[key - 1], canEdit = draft && !again && !isBusy() && !isTyping();
  if (neighbour) canEdit && merge(neighbour);
  else if (Object.hasOwn(EDITS, key)) canEdit && EDITS[key]();
  else if (Object.hasOwn(CURSOR, key)) draft && moveCursor(CURSOR[key]);
  else if (Object.hasOwn(SIDEWAYS, key)) $("#card .sheet")?.scrollBy(SIDEWAYS[key], 0);
  else if (key === "s") again || actIfSeen(save, time);
  else if (!Object.hasOwn(ACTIONS, key)) return false;
  else if (!isTyping() && !(again && key === "z")) act(ACTIONS[key]);
  return true;
});
addEventListener("beforeunload", (event) => draft?.moved.length && event.preventDefault());

const { record } = restoreFilter();
const clearPicker = watchPicker({
  search: (search) => read("overview", { show: "all", search, limit: SUGGESTED }),
  describe,
  choose: (row) => act(() => (draft ? addNeighbour(row) : show(row))),
});
watchFilter(applyFilter);
watchExport("clusters");
start({
  drawButtons,
  async begin() {
    wanted = typed();
    await refresh({ caughtUp: true });
    await show(record ? { record } : overview.rows[0]).catch(() => show(overview.rows[0]));
  },
  async tick() {
    if (!isBusy()) await refresh();
    await fetchAhead();
    return overview.behind;
  },
});
