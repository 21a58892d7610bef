"use strict";
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const AT_ONCE = 200;
const needsWork = (one) => one.state === "open" || one.state === "under investigation";
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const distinct = (values) => [...new Set(values)].filter(Boolean);
const assetOf = (finding) => finding.asset ?? finding.package ?? "No asset named";

// Each tile: its name, its flaws, and which of their findings it is about.
const TILES = [
  ["Open", needsWork, needsWork],
  ["Known exploited", (flaw) => needsWork(flaw) && flaw.kev, needsWork],
  ["Likely exploited", (flaw) => needsWork(flaw) && flaw.epss >= data.likely, needsWork],
  ["New", (flaw) => flaw.change === "new", needsWork],
  ["Reopened", (flaw) => flaw.change === "reopened", needsWork],
  ["On more assets", (flaw) => flaw.change === "spread", (one) => one.change === "new"],
  ["Gone", (flaw) => flaw.change === "gone", (one) => one.change === "gone"],
  ["Under investigation", (flaw) => flaw.findings.some(isInvestigated), isInvestigated],
  ["CVE to review", (flaw) => needsWork(flaw) && flaw.status === "review", needsWork],
  ["Cleared", (flaw) => flaw.findings.some(isCleared), isCleared],
  ["All", () => true, () => true],
];
const chosen = { tile: TILES[0], only: null, shown: AT_ONCE };

function isInvestigated(finding) {
  return finding.state === "under investigation";
}

function isCleared(finding) {
  return !needsWork(finding) && finding.state !== "gone";
}

// Text only ever enters the page as text nodes.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child));
  return element;
}

const badge = (text, className = "") => text && make("span", { className: `badge ${className}` }, text);
const faint = (text) => text && make("span", { className: "faint" }, text);
const stateBadge = (one) => badge(one.state, isInvestigated(one) ? "doubt" : ["fixed", "not affected", "accepted"].includes(one.state) ? "cleared" : "");
const changeBadge = (one) => one.change !== one.state && badge(one.change === "spread" ? "more assets" : one.change, "changed");
const section = (title, ...body) => (body.flat().some(Boolean) ? [make("h2", {}, title), ...body.flat()] : []);
const bullets = (items) => items.length > 0 && make("ul", {}, items.map((item) => make("li", {}, item)));
const prose = (text) => text && make("p", { className: "prose" }, text);

function cell(label, ...children) {
  const element = make("div", {}, ...children);
  element.dataset.label = label;
  return element;
}

function severity(flaw) {
  const text = flaw.rating ? `${flaw.score.toFixed(1)} ${flaw.rating}` : "unrated";
  return make("div", { title: flaw.rated_by ?? "" }, badge(text, flaw.rating ?? ""));
}

function threat(kev, epss) {
  const percent = epss === null ? "" : epss < 0.001 ? "<0.1%" : `${(Math.min(epss, 0.999) * 100).toFixed(1)}%`;
  const chance = percent && make("span", { className: epss >= data.likely ? "" : "faint" }, `EPSS\u00a0${percent}`);
  return make("div", {}, kev && badge("KEV", "kev"), kev && " ", chance);
}

function first(names, count) {
  return [names.slice(0, count).join(", "), names.length > count && faint(` and ${names.length - count} more`)];
}

function flawRow({ flaw, findings }) {
  const name = flaw.cve ?? flaw.aliases[0] ?? flaw.reports[0].id;
  const subjects = distinct(findings.map((one) => distinct([one.package, one.asset]).join(" in ")));
  const upgrades = distinct(findings.filter(needsWork).map((one) => one.package && one.fixes?.join(" or ")));
  const remedy = needsWork(flaw) && (upgrades.length ? `Upgrade to ${upgrades.join(", ")}` : flaw.fix.join("; ") || flaw.solution);
  const marks = [flaw.state !== "open" && stateBadge(flaw), changeBadge(flaw), flaw.status === "review" && badge("CVE to review", "doubt")];
  const row = make("details", {}, make("summary", { className: "row" },
    severity(flaw),
    make("div", {}, make("b", {}, name), marks, make("span", { className: "short" }, flaw.title)),
    threat(flaw.kev, flaw.epss),
    cell("Where", subjects.length ? first(subjects, 2) : faint("no asset named")),
    Object.assign(cell("Fix", remedy), { className: "short" }),
  ));
  row.addEventListener("toggle", () => row.append(detail(flaw)), { once: true });
  return row;
}

function findingRow(one) {
  const who = `${one.stated ? "stated" : needsWork(one) ? "found" : one.state === "gone" ? "last found" : "cleared"} by ${one.by ?? "a scan"}`;
  const remarks = [needsWork(one) && one.fixes && `Fixed in ${one.fixes.join(" or ")}`, one.justification?.replaceAll("_", " "), one.note];
  return make("div", { className: "finding" },
    make("div", {}, stateBadge(one), changeBadge(one)),
    make("div", {}, distinct([one.package, one.asset]).join(" in ") || "No asset named", " ", faint(one.locations?.join(", "))),
    make("div", {}, distinct(remarks).join(" · "), " ", faint(distinct([who, one.day]).join(", "))),
  );
}

function findingRows(findings) {
  const rest = findings.slice(AT_ONCE);
  const onclick = (event) => event.target.replaceWith(...findingRows(rest).filter(Boolean));
  return [...findings.slice(0, AT_ONCE).map(findingRow), rest.length > 0 && make("button", { onclick }, `Show more of the other ${rest.length}`)];
}

function detail(flaw) {
  const { kev } = flaw;
  const listing = kev && distinct([`Listed by CISA on ${kev.added}`, kev.due && `due on ${kev.due}`, kev.ransomware && "used by ransomware"]);
  const reason = (one) => distinct([one.link, one.evidence, one.bundle && "covers several CVEs", one.withdrawn && "withdrawn"]);
  return make("div", { className: "detail" },
    section("Findings", findingRows(flaw.findings)),
    section("Known exploited", prose(listing?.join(", "))),
    section("Fixed in", bullets(flaw.fix)),
    section("Solution", prose(flaw.solution)),
    section("Description", prose(flaw.description)),
    section("Possible CVEs", bullets(flaw.candidates.map((one) => [`${one.cve} (${one.confidence.toFixed(2)}) `, faint(one.evidence)]))),
    section("Sources disagree", bullets(flaw.disagreements)),
    section("Reports", bullets(flaw.reports.map((one) => [`${one.id} ${one.title ?? ""} `, faint(`(${reason(one).join("; ")})`)]))),
    section("Links", bullets(flaw.links.map((href) => make("a", { href, target: "_blank", rel: "noreferrer" }, href)))),
  );
}

// The flaws come most urgent first, and so their groups do.
function grouped(rows, keyOf) {
  const groups = new Map();
  for (const { flaw, findings } of rows) {
    for (const finding of findings) {
      const key = keyOf(finding);
      if (!groups.has(key)) groups.set(key, new Map());
      const group = groups.get(key);
      if (!group.has(flaw)) group.set(flaw, { flaw, findings: [] });
      group.get(flaw).findings.push(finding);
    }
  }
  return [...groups].map(([name, group]) => ({ name, rows: [...group.values()] }));
}

// One upgrade, or what one check of a scanner asks for, closes many flaws at once.
const jobOf = (finding) => finding.package ?? finding.report ?? "Others";

function job({ name, rows }) {
  const findings = rows.flatMap((row) => row.findings);
  if (!findings[0].package) {
    const { flaw } = rows[0];
    return { title: flaw.reports.find((one) => one.id === name)?.title ?? (flaw.title || name), remedy: flaw.solution };
  }
  const fixable = findings.filter((one) => needsWork(one) && one.fixes);
  if (!fixable.length) return { title: name, remedy: rows[0].flaw.solution };
  const latest = fixable.reduce((best, one) => (one.step > best.step ? one : best));
  const closed = rows.filter((row) => row.findings.some((one) => one.fixes)).length;
  const title = `${name} → ${latest.fixes.join(" or ")}`;
  return closed === rows.length ? { title } : { title: `${title} (fixes ${closed} of ${rows.length})`, remedy: "No fixed version is known for the others." };
}

function groupCells(rows, name, last) {
  const flaws = rows.map((row) => row.flaw);
  const highest = (field) => flaws.reduce((best, flaw) => ((flaw[field] ?? -1) > (best[field] ?? -1) ? flaw : best));
  const counts = ["critical", "high", "medium", "low"].map((rating) => [rating, flaws.filter((flaw) => flaw.rating === rating).length]);
  return [
    severity(highest("score")),
    name,
    threat(flaws.some((flaw) => flaw.kev), highest("epss").epss),
    make("div", {}, `${counted(flaws.length, "flaw")} `, counts.map(([rating, number]) => number > 0 && badge(`${number} ${rating}`, rating))),
    last,
  ];
}

function narrowing(text, keyOf, name) {
  const onclick = () => {
    $("view").value = "flaws";
    choose({ only: { text, fits: (finding) => keyOf(finding) === name } });
  };
  return make("button", { className: "name", onclick }, text);
}

function fixRow(group) {
  const { title, remedy } = job(group);
  const assets = distinct(group.rows.flatMap((row) => row.findings.map((one) => one.asset)));
  const name = make("div", {}, narrowing(title, jobOf, group.name), make("span", { className: "short" }, remedy));
  return make("div", { className: "row" }, groupCells(group.rows, name, cell("Where", first(assets, 3))));
}

function assetRow({ name, rows }) {
  const jobs = grouped(rows, jobOf);
  const listed = bullets(jobs.slice(0, 4).map((group) => job(group).title));
  const last = make("div", {}, listed, jobs.length > 4 && faint(`and ${jobs.length - 4} more`));
  return make("div", { className: "row" }, groupCells(rows, make("div", {}, narrowing(name, assetOf, name)), last));
}

const VIEWS = {
  flaws: { columns: ["Flaw", "Attacks", "Where", "Fix"], items: (rows) => rows, row: flawRow },
  fixes: { columns: ["Fix", "Attacks", "Flaws", "Where"], items: (rows) => grouped(rows, jobOf), row: fixRow },
  assets: { columns: ["Asset", "Attacks", "Flaws", "To fix"], items: (rows) => grouped(rows, assetOf), row: assetRow },
};

const wordsOf = (...values) => values.flat(2).filter(Boolean).join(" ").toLowerCase();

// A word may stand in the flaw or in a finding, and only those findings are shown.
function matching([, isFlaw, isFinding]) {
  const words = $("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const [least, source] = [Number($("rating").value), $("source").value];
  return data.flaws.flatMap((flaw) => {
    if (!isFlaw(flaw) || (flaw.score ?? 0) < least || (source && !flaw.reports.some((one) => one.source === source))) return [];
    const rest = words.filter((word) => !flaw.words.includes(word));
    const isWanted = (one) => rest.every((word) => one.words.includes(word)) && (chosen.only?.fits(one) ?? true);
    const findings = flaw.findings.filter((one) => isFinding(one) && isWanted(one));
    return findings.length || (!rest.length && !chosen.only) ? [{ flaw, findings }] : [];
  });
}

function choose(choice = {}) {
  Object.assign(chosen, { shown: AT_ONCE }, choice);
  const rows = matching(chosen.tile);
  const assets = distinct(rows.flatMap((row) => row.findings.map(assetOf)));
  const view = VIEWS[$("view").value];
  const items = view.items(rows);
  for (const [tile, button] of buttons) {
    button.firstChild.textContent = (tile === chosen.tile ? rows : matching(tile)).length.toLocaleString("en");
    button.setAttribute("aria-pressed", tile === chosen.tile);
  }
  $("count").textContent = rows.length ? `${counted(rows.length, "flaw")} on ${counted(assets.length, "asset")}, the most urgent first.` : "No flaw fits.";
  Object.assign($("only"), { hidden: !chosen.only, textContent: `Only ${chosen.only?.text} ✕` });
  $("head").replaceChildren(...(items.length ? ["Severity", ...view.columns] : []).map((name) => make("div", {}, name)));
  if (!choice.shown) $("list").replaceChildren();
  $("list").append(...items.slice($("list").children.length, chosen.shown).map(view.row));
  $("more").hidden = items.length <= chosen.shown;
}

for (const one of data.findings.flat()) one.words = wordsOf(one.asset, one.names, one.package, one.locations, one.by);
for (const flaw of data.flaws) {
  flaw.findings = data.findings[flaw.findings];
  flaw.words = wordsOf(flaw.id, flaw.title, flaw.aliases, flaw.fix, flaw.reports.map((one) => [one.id, one.title]));
}
const buttons = TILES.filter((tile) => tile === TILES[0] || data.flaws.some(tile[1])).map((tile) => [
  tile,
  make("button", { onclick: () => choose({ tile }) }, make("b", {}), tile[0]),
]);
$("tiles").append(...buttons.map(([, button]) => button));
$("source").append(...distinct(data.flaws.flatMap((flaw) => flaw.reports.map((one) => one.source))).sort().map((name) => new Option(name, name)));
$("filters").addEventListener("input", () => choose());
$("only").onclick = () => choose({ only: null });
$("more").onclick = () => choose({ shown: chosen.shown + AT_ONCE });
choose();
