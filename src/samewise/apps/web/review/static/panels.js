// What stands around the two records: the list, the rivals, the evidence, the progress and the histogram.

import { $, badge, confidence, count, counted, drawEntries, drawNotices, fill, html, isPair, keyOf, percent, svg, title } from "./dom.js";

const CLASHES = 3; // shown at once
const NEGLIGIBLE = 0.005; // of a score
const LEGEND = "Bars: pairs, on a root scale. Line: expected precision from there up.";
const ABOUT_SUM = "Green speaks for the pair, and red against it. A tick marks the average match.";
const ABOUT_PARTS = "Green parts of the report speak for this CVE, and red ones against it. The figure is the confidence without that part.";

const describe = (pair) => [
  html("bdi", {}, title(pair, pair.left ? "left" : "right")), badge(pair),
  html("bdi", { class: "faint" }, isPair(pair) ? title(pair, "right") : `${pair.left ? "Left" : "Right"} record ${pair.left ?? pair.right}`),
];

export function drawList({ rows, found }, current, open, showMore) {
  fill($("#found"), `${count(found)} found`);
  drawEntries(rows, { describe, open, isCurrent: (pair) => current && keyOf(pair) === keyOf(current), showMore: rows.length < found && showMore });
}

// Green are those that the left record has too.
export const tellingWords = ({ telling }) =>
  telling.map(([word, isShared], n) => [n && ", ", isShared ? html("mark", { class: "shared" }, word) : word]);

const candidate = (pair, side) => html("span", {}, html("bdi", {}, title(pair, side)),
  pair.telling && html("span", { class: "faint small" }, pair.telling.length ? ["Sets it apart: ", tellingWords(pair)] : "No word sets it apart"));

export function drawRivals(pair) {
  const rivals = pair?.rivals ?? [];
  const entries = (side, caption) => {
    const own = rivals.filter((rival) => rival[side] !== pair[side]);
    return own.length && [pair[side] && html("p", { class: "faint small" }, caption), own.map((rival) => {
      const key = String(rivals.indexOf(rival) + 1);
      return html("button", { class: "rival", "data-key": key, title: rival[side] }, html("kbd", {}, key), candidate(rival, side), badge(rival));
    })];
  };
  fill($("#rivals"),
    entries("right", "In place of the right record"),
    entries("left", "In place of the left record"),
    !rivals.length && html("p", { class: "faint" }, "None."));
}

export function drawOffered(pairs, open) {
  fill($("#none-title"), `None of these ${count(pairs.length)} fits ${title(pairs[0], "left")}?`);
  fill($("#offered"), pairs.map((pair) => html("button", { class: "entry", click: () => ($("#none").close(), open(pair)) }, candidate(pair, "right"), badge(pair))));
  fill($("#reject"), `Reject ${counted(pairs.length, "candidate")}`);
}

export function drawEvidence(pair) {
  const { parts = [], remarks = [] } = pair ?? {};
  const values = parts.flatMap(({ adds, usual }) => [adds, usual]);
  const low = Math.min(0, ...values), span = Math.max(0.01, ...values) - low;
  const place = (value) => percent((value - low) / span, 1);
  const bar = ({ title, meaning, adds, usual, figure, fact }) => html("div", { class: "part", title: meaning || null },
    html("b", {}, title),
    html("span", { class: "track" },
      html("i", { class: adds < 0 ? "against" : "for", style: `left: ${place(Math.min(adds, 0))}; width: ${place(Math.abs(adds) + low)}` }),
      usual !== null && html("b", { style: `left: ${place(usual)}` })),
    html("span", { class: "number" }, figure),
    (fact || meaning) && html("p", { class: "faint small" }, fact || meaning));
  const tells = ({ adds, fact }) => fact || Math.abs(adds) >= NEGLIGIBLE, silent = parts.filter((part) => !tells(part));
  $("#evidence").hidden = !parts.length && !remarks.length;
  fill($("#evidence"),
    html("h2", {}, pair?.decision && !pair.verdict ? `Why ${confidence(pair)}` : "Evidence"),
    remarks.map((remark) => html("p", { class: "remark" }, remark)),
    parts.filter(tells).map(bar),
    silent.length && html("p", { class: "remark faint small" }, `Nothing from: ${silent.map(({ title }) => title).join(", ")}.`),
    parts.length && html("p", { class: "faint small" }, parts[0].usual === null ? ABOUT_PARTS : ABOUT_SUM));
}

export function drawProgress({ names, file, progress, sample, awaited, warnings, behind }, show, open) {
  const finished = !sample && !progress.open && !behind && show === "queue" && "No doubts are left. Export the links, or go on with the sure matches.";
  const skipped = awaited && html("button", { class: "link", click: () => open(awaited) }, "Show the skipped pair");
  drawNotices({
    name: names.join(" and "), file, progress, warnings, findings: [sample && [sample, " ", skipped], finished],
    tally: `${count(progress.done)} decided, ${count(progress.open)} ${sample ? "to go" : "in doubt"}`,
  });
}

export function drawClashes(clashes, open, dismiss) {
  const said = (verdict) => (verdict === "undo" ? "withdrawn" : `marked ${verdict}`);
  const keys = clashes.map((clash) => clash.key).join();
  if ($("#clashes").dataset.keys === keys) return; // or a screen reader would say it again
  $("#clashes").dataset.keys = keys;
  fill($("#clashes"), clashes.slice(-CLASHES).map((clash) => html("p", { class: "warning" },
    html("span", {}, html("b", {}, "Clash: "),
      `${said(clash.here)} here, but ${said(clash.elsewhere)} elsewhere. ${clash.ownHolds ? "Yours" : "Theirs"} holds.`),
    html("bdi", {}, title(clash.pair, "left")), html("bdi", { class: "faint" }, title(clash.pair, "right")),
    html("button", { click: () => open(clash.pair) }, "Show"),
    html("button", { click: () => dismiss(clash) }, "Dismiss"))));
}

export function drawHistogram({ histogram: bins, matches, precision }, narrow) {
  fill($("#expected"), matches
    ? `${count(matches)} matches, about ${percent(precision, 1)} right`
    : "No matches yet.");
  const totals = bins.map((bin) => bin.match + bin.review + bin.no), most = Math.max(1, ...totals);
  const width = 240 / bins.length, floor = 84, height = 80;
  const column = (bin, n) => {
    const [from, to] = [n / bins.length, (n + 1) / bins.length];
    const above = bin.taken ? ` From there up: ${count(bin.taken)}, about ${percent(bin.precision)} right.` : "";
    let top = floor;
    const parts = ["match", "review", "no"].filter((decision) => bin[decision]).map((decision) => {
      const size = (height * Math.sqrt(totals[n] / most) * bin[decision]) / totals[n];
      return svg("rect", { class: decision, x: n * width + 1, y: (top -= size), width: width - 2, height: size });
    });
    return svg("g", {
      click: () => narrow(from, to, bin),
      pointerenter: () => fill($("#bin"), `${percent(from)} to ${percent(to)}: ${count(totals[n])} pairs.${above}`),
      pointerleave: () => fill($("#bin"), LEGEND),
    }, svg("rect", { class: "target", x: n * width, y: 0, width, height: floor }), parts);
  };
  const line = bins.flatMap((bin, n) => (bin.taken ? [`${n * width},${floor - height * bin.precision}`] : []));
  const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, text);
  fill($("#histogram"), svg("svg", { viewBox: "0 0 272 98", role: "img", "aria-label": "Histogram of confidence" },
    svg("path", { class: "grid", d: [0, 0.5, 1].map((share) => `M0 ${floor - height * share}h240`).join("") }),
    bins.map(column),
    svg("polyline", { points: line.join(" ") }),
    label(0, 96, "start", "0"), label(120, 96, "middle", "confidence"), label(240, 96, "end", "1"),
    label(244, 8, "start", "100%"), label(244, 47, "start", "50%")));
  fill($("#bin"), LEGEND);
}
