// What stands around the two records: the list, the rivals, the evidence, the progress and the histogram.

import { $, badge, count, fill, html, keyOf, percent, shortNames, svg, title } from "./dom.js";

const CLASHES = 3; // shown at once
const LEGEND = "Bars: pairs, on a root scale. Line: expected precision from there up.";
const ABOUT_CHANNELS = "A tick marks what the channel adds in an average match.";
const ABOUT_PARTS = "What the log odds lose if the report is ranked without that part.";

export function drawList({ rows, found }, current, open, showMore) {
  const hadFocus = $("#list").contains(document.activeElement);
  fill($("#found"), `${count(found)} ${found === 1 ? "pair" : "pairs"}`);
  fill($("#list"),
    rows.map((pair) => html("button",
      { class: "entry", tabindex: -1, "aria-current": current && keyOf(pair) === keyOf(current), click: () => open(pair) },
      html("bdi", {}, title(pair, "left")), badge(pair), html("bdi", { class: "faint" }, title(pair, "right")))),
    rows.length < found && html("button", { class: "more", click: showMore }, "More"));
  if (hadFocus) $("#card").focus({ preventScroll: true });
}

export function drawRivals(pair) {
  const rivals = pair?.rivals ?? [];
  const entries = (side, caption) => {
    const own = rivals.filter((rival) => rival[side] !== pair[side]);
    return own.length && [html("p", { class: "faint small" }, caption), own.map((rival) => {
      const key = String(rivals.indexOf(rival) + 1);
      return html("button", { class: "rival", "data-key": key, title: rival[side] },
        html("kbd", {}, key), html("bdi", {}, title(rival, side)), badge(rival));
    })];
  };
  fill($("#rivals"),
    entries("right", "In place of the right record"),
    entries("left", "In place of the left record"),
    !rivals.length && html("p", { class: "faint" }, "None."));
}

export function drawEvidence(pair) {
  const { channels = [], remarks = [] } = pair ?? {};
  const values = channels.flatMap(({ adds, usual }) => [adds, usual]);
  const low = Math.min(0, ...values), span = Math.max(0.01, ...values) - low;
  const place = (value) => percent((value - low) / span, 1);
  const bar = ({ name, adds, usual }) => html("div", { class: "channel" },
    html("span", {}, name),
    html("span", { class: "track" },
      html("i", { class: adds < 0 ? "against" : "for", style: `left: ${place(Math.min(adds, 0))}; width: ${place(Math.abs(adds) + low)}` }),
      usual !== null && html("b", { style: `left: ${place(usual)}`, title: `In matches: ${usual.toFixed(2)}` })),
    html("span", { class: "number" }, adds.toFixed(2).replace("-", "−")));
  const score = channels.reduce((sum, { adds }) => sum + adds, 0), isSum = channels.some(({ usual }) => usual !== null);
  $("#evidence").hidden = !channels.length && !remarks.length;
  fill($("#evidence"),
    html("h2", {}, isSum ? `Score ${score.toFixed(2)}` : "Evidence"),
    channels.map(bar),
    channels.length && html("p", { class: "faint small" }, isSum ? ABOUT_CHANNELS : ABOUT_PARTS),
    remarks.map((remark) => html("p", { class: "remark" }, remark)));
}

export function drawProgress({ names, file, progress: { done, open }, sample, warnings, behind }, show) {
  fill($("#names"), shortNames(names).join(" and "));
  fill($("#file"), file);
  fill($("#progress-text"), `${count(done)} decided, ${count(open)} ${sample ? "to go" : "in doubt"}`);
  Object.assign($("progress"), { max: done + open || 1, value: open ? done : done || 1 });
  const finished = !sample && !open && !behind && show === "queue" && "No doubts are left. Export the links, or go on with the sure matches.";
  fill($("#notices"),
    [sample, finished].map((text) => text && html("p", { class: "finding" }, text)),
    warnings.map((text) => html("p", { class: "warning" }, text)));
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
