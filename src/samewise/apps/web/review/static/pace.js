// One action at a time, and a verdict only on a card that has been seen.

import { $ } from "./dom.js";
import { watchSight } from "./sight.js";
import { clearError, fail, pollFailed, pollSucceeded } from "./status.js";

export const POLL = 2000, POLL_WHILE_LEARNING = 250, TYPING_PAUSE = 150; // milliseconds

let busy, typingTimer, pollTimer, drawButtons, tick;

export const sight = watchSight(drawReadiness);
export const isBusy = () => busy;
export const isTyping = () => Boolean(typingTimer);

export function drawReadiness() {
  const waiting = Boolean(busy || typingTimer || sight.isGlancing());
  document.body.ariaBusy = waiting;
  drawButtons(waiting);
}

// A key that is pressed meanwhile is dropped, never kept for the next card.
export async function act(action) {
  if (busy) return;
  busy = true;
  drawReadiness();
  clearError();
  await action().catch(fail);
  busy = false;
  drawReadiness();
}

export function actSoon(action, delay) {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => (busy ? actSoon(action, delay) : ((typingTimer = null), act(action))), delay);
  drawReadiness();
}

// A press that comes too soon starts the wait again, so that hammering on a key judges nothing.
export function actIfSeen(action, time) {
  if (busy || typingTimer) return;
  if (sight.hadSeenAt(time)) return act(action);
  $("#card .heading")?.scrollIntoView({ block: "nearest" });
  sight.restart();
}

export function poll(delay) {
  clearTimeout(pollTimer);
  pollTimer = setTimeout(async () => {
    const isLearning = !document.hidden && (await tick().then((behind) => (pollSucceeded(), behind), pollFailed));
    poll(isLearning ? POLL_WHILE_LEARNING : POLL);
  }, delay);
}

// `page.tick` looks for what other tabs and the learning have changed, and tells whether more is to come.
export function start(page) {
  ({ drawButtons, tick } = page);
  document.addEventListener("visibilitychange", () => poll(0));
  $("#card").focus({ preventScroll: true }); // so that the keys scroll a long record
  poll(POLL);
  act(page.begin);
}
