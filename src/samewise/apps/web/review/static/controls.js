// The keyboard, the filter and the export, as both pages have them.

import { $, html } from "./dom.js";
import { TYPING_PAUSE, actSoon } from "./pace.js";
import { file } from "./requests.js";
import { fail, report } from "./status.js";

export const PAGE = 50, MOST_ROWS = 5000; // of the list
export const filter = $("#filter");
export const typed = () => Object.fromEntries([...new FormData(filter)].filter(([, value]) => value));
export const focusCard = () => $("#card").focus({ preventScroll: true });

const CONTROLS = {
  "/": () => filter.search.select(), f: () => filter.show.focus(), o: () => $("#other input").select(),
  e: () => $("#export").showModal(), "?": () => $("#keys").showModal(),
};

// `press` gets the key, when the press began, and whether it is a held key or the second click of two.
export function listen(press) {
  let pressedAt;
  const handle = (key, ...how) => (Object.hasOwn(CONTROLS, key) ? (CONTROLS[key](), true) : press(key, ...how));
  document.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    if (key === "enter" && event.repeat) return event.preventDefault(); // it would click the focused button each time
    if (event.ctrlKey || event.metaKey || event.altKey || $("dialog[open]")) return;
    if (event.target.matches("input, select")) {
      if (key === "escape" || (key === "enter" && filter.contains(event.target))) {
        event.preventDefault();
        focusCard();
        scrollTo(0, 0); // in a narrow window, the filter is far below the card
      }
    } else if (handle(key, event.timeStamp, event.repeat)) event.preventDefault();
  });
  document.addEventListener("pointerdown", ({ timeStamp }) => (pressedAt = timeStamp));
  document.addEventListener("click", ({ target, detail: clicks, timeStamp }) =>
    handle(target.closest("[data-key]")?.dataset.key, clicks ? pressedAt : timeStamp, clicks > 1));
}

// A search begins among all records, and when it is cleared the list is the one that it was.
export function watchFilter(apply) {
  let searched = Boolean(filter.search.value), before = "queue";
  filter.addEventListener("input", ({ target }) => {
    if (filter.search.value && !searched) [before, filter.show.value] = [filter.show.value, "all"];
    if (!filter.search.value && searched && filter.show.value === "all") filter.show.value = before;
    searched = Boolean(filter.search.value);
    actSoon(apply, target === filter.show ? 0 : TYPING_PAUSE);
  });
  filter.show.addEventListener("click", () => filter.show.addEventListener("change", focusCard, { once: true }));
}

// Fills the filter from the address, and gives all that stands there.
export function restoreFilter() {
  const kept = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (kept.search) kept.show ??= "all";
  for (const field of filter.elements) field.value = kept[field.name] ?? field.value;
  return kept;
}

export const keepInAddress = (state) =>
  history.replaceState(null, "", `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`);

export function watchExport(name) {
  async function download(saved) {
    report(`Learning from the last verdicts, then writing the ${name}…`);
    const address = URL.createObjectURL(await file(saved));
    html("a", { href: address, download: saved }).click();
    setTimeout(() => URL.revokeObjectURL(address), 60_000);
    report(`Exported ${saved}`);
  }
  $("#export form").addEventListener("submit", ({ target, submitter }) => {
    if (submitter.value) download(`${name}.${target.ending.value}`).catch(fail);
  });
}

export function scrollToCard() {
  $("#card").scrollTop = 0;
  $("#list").scrollTop = ($("#list [aria-current=true]")?.offsetTop ?? 0) - $("#list").clientHeight / 3;
  if (!filter.contains(document.activeElement)) scrollTo(0, 0);
}
