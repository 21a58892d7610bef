// What stands around a cluster: its heading, the list, the progress, and what the last verdicts changed.

import { $, count, counted, drawEntries, drawNotices, fill, html, rounded } from "./dom.js";

const DOUBT = 0.2;
const about = (number) => (number < 10 ? number.toFixed(1) : count(Math.round(number)));
const tone = (cluster) => (cluster.doubt >= DOUBT ? "review" : "match");
const isSettled = (cluster) => cluster.confirmed && cluster.doubt < DOUBT;

export const describe = (cluster) => [
  html("bdi", {}, cluster.title),
  html("span", { class: `badge ${tone(cluster)}`, title: "The chance that it is wrong" }, isSettled(cluster) ? "confirmed" : rounded(cluster.doubt)),
  html("span", { class: "faint" }, counted(cluster.size, "record"), cluster.change && `, ${cluster.change}`),
];

export const heading = (cluster) => html("div", { class: "heading" },
  html("h2", { dir: "auto" }, cluster.title),
  html("span", { class: "faint" }, counted(cluster.size, "record")),
  html("span", { class: `badge ${tone(cluster)}` }, isSettled(cluster) ? "Confirmed" : `${rounded(cluster.doubt)} likely to be wrong or incomplete`));

export function meaning(draft, start = draft.moved.length ? "Not saved yet. S will say" : "S will say") {
  const [inside, split, outside] = ["in", "split", "out"].map((place) => draft.at(place).length);
  const clauses = [
    inside > 1 ? `${count(inside)} records are one thing` : "this record stands alone",
    split && `${count(split)} ${split > 1 ? "are" : "is"} another`,
    outside && `${count(outside)} ${outside > 1 ? "do" : "does"} not belong with ${inside > 1 ? "them" : "it"}`,
  ];
  return `${start}: ${clauses.filter(Boolean).join("; ")}.`;
}

export function drawList({ rows, found }, current, open, showMore) {
  fill($("#found"), `${counted(found, "cluster")}, with the chance of an error`);
  drawEntries(rows, { describe, open, isCurrent: (row) => row.cluster === current?.cluster, showMore: rows.length < found && showMore });
}

export function drawProgress({ name, file, progress, records, clusters, wrong, warnings, behind }, show) {
  const finished = !progress.open && !behind && show === "queue" && "No real doubts are left. Export the clusters, or go on with the slight ones.";
  drawNotices({ name, file, progress, warnings, findings: [finished], tally: `${count(progress.done)} confirmed, ${count(progress.open)} in doubt` });
  fill($("#expected"), html("b", {}, `About ${about(wrong)} likely wrong`), ` of ${counted(clusters, "cluster")} in ${counted(records, "record")}.`);
}

export function drawChanges({ changes, wrong, behind }, open, showAll) {
  const followed = Object.entries(changes?.followed ?? {}).map(([change, number]) => `${count(number)} ${change}`);
  fill($("#changes"),
    html("h2", {}, "What the last verdicts changed", behind && html("span", { class: "faint small" }, " Learning…")),
    changes ? [
      html("p", {}, followed.length ? `Other clusters followed: ${followed.join(", ")}.` : "No other cluster changed.",
        ` Likely wrong: from ${about(changes.wrong_before)} to ${about(wrong)}.`),
      changes.named.map((cluster) => html("button", { class: "entry", click: () => open(cluster) }, describe(cluster))),
      changes.count > changes.named.length && html("button", { class: "link", click: showAll }, `List all ${count(changes.count)}`),
    ] : html("p", { class: "faint" }, "Nothing yet. Each verdict also teaches samewise about the other clusters."));
}
