"""Records of NVD's API 2.0 and feed 1.1, and of CVE JSON 5, as Cve."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime
from typing import Any

from samewise.core.errors import InputError
from samewise.vulns.archives import Paths
from samewise.vulns.catalog.affected import Entry, Json, stated_versions
from samewise.vulns.catalog.cpe import parse_cpe
from samewise.vulns.catalog.record import PUBLISHED, REJECTED, Affected, Cve
from samewise.vulns.citations import cve_ids, cwe_ids
from samewise.vulns.cvss import rating
from samewise.vulns.report import Cvss, Problem
from samewise.vulns.sources import Record, json_records

ID = re.compile(r"CVE-[0-9]{4}-[0-9]{4,19}")
REJECTION = ("** REJECT **", "Rejected reason")
_SUCCESSORS = re.compile(
    r"(?:consult ?IDs?:?|duplicate (?:of|for|to|with)|merged (?:in)?to|(?:replaced|superseded|subsumed) by"
    r"|(?<!not )\b(?:use|reference|refer to))((?:\W{0,4}(?:and |or )?CVE-\d{4}-\d{4,19})+)",
    re.IGNORECASE,
)
_BOUNDS = {
    "versionStartIncluding": ">=",
    "versionStartExcluding": ">",
    "versionEndIncluding": "<=",
    "versionEndExcluding": "<",
}


def read_cves(paths: Paths, problems: list[Problem]) -> Iterator[Cve]:
    """The CVEs in files, folders and archives. A record that cannot be read joins `problems`."""
    return cves_of(json_records(paths, problems), problems)


def cves_of(records: Iterable[Record], problems: list[Problem]) -> Iterator[Cve]:
    for record in records:
        if "numberOfChanges" in record.value:  # the log of changes that comes with a copy of the CVE List
            continue
        try:
            yield parse_cve(record.value)
        except InputError as error:
            problems.append(Problem(record.file, record.place, str(error)))


def parse_cve(record: Json) -> Cve:
    """One record, whose format is told from its keys."""
    try:
        if "cveMetadata" in record:
            return _from_json5(record)
        body = record.get("cve", record)
        if isinstance(body, dict) and "CVE_data_meta" in body:
            return _from_feed(record)
        if isinstance(body, dict) and "descriptions" in body:
            return _from_api(body)
    except (KeyError, TypeError, AttributeError, ValueError, OverflowError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"is a broken CVE record ({cause})", "Get a fresh copy.") from error
    raise InputError("is not a CVE record", "Give NVD's API 2.0 or feed 1.1, or CVE JSON 5.")


def _from_api(cve: Json) -> Cve:
    rated = [entry for name, found in _map(cve, "metrics").items() if name.startswith("cvss") for entry in found]
    rated.sort(key=lambda entry: entry.get("type") != "Primary")
    analysed = _grouped(entry for group in _list(cve, "configurations") for entry in _cpes(_list(group, "nodes")))
    sources = [] if analysed else _list(cve, "affected")
    stated = [product for source in sources for product in _list(source, "affectedData")]
    return _cve(
        cve["id"],
        _english(cve["descriptions"]),
        cve.get("vulnStatus") or "",
        published=_day(cve.get("published")),
        modified=_time(cve.get("lastModified")),
        affected=analysed or _grouped(stated_versions(stated)),
        cwes=cwes_of(text["value"] for weakness in _list(cve, "weaknesses") for text in _list(weakness, "description")),
        cvss=ratings_of(_map(entry, "cvssData") for entry in rated),
        references=_texts(_list(cve, "references"), "url"),
    )


def _from_feed(item: Json) -> Cve:
    cve, impact = item["cve"], _map(item, "impact")
    problems = _list(_map(cve, "problemtype"), "problemtype_data")
    return _cve(
        cve["CVE_data_meta"]["ID"],
        _english(cve["description"]["description_data"]),
        "",
        published=_day(item.get("publishedDate")),
        modified=_time(item.get("lastModifiedDate")),
        affected=_grouped(_cpes(_list(_map(item, "configurations"), "nodes"))),
        cwes=cwes_of(text["value"] for problem in problems for text in _list(problem, "description")),
        cvss=ratings_of(_map(_map(impact, f"baseMetricV{major}"), f"cvssV{major}") for major in "32"),
        references=_texts(_list(_map(cve, "references"), "reference_data"), "url"),
    )


def _from_json5(record: Json) -> Cve:
    meta, cna = record["cveMetadata"], record["containers"]["cna"]
    others = sorted(_list(record["containers"], "adp"), key=lambda adp: _map(adp, "providerMetadata").get("orgId", ""))

    def gathered(key: str) -> list[Json]:
        return [entry for container in (cna, *others) for entry in _list(container, key)]

    problems = [text for problem in gathered("problemTypes") for text in _list(problem, "descriptions")]
    rejected = meta.get("state") == "REJECTED"
    return _cve(
        meta["cveId"],
        _english(_list(cna, "rejectedReasons") if rejected else cna["descriptions"]),
        REJECTED if rejected else PUBLISHED,
        successors=cve_ids(" ".join(_list(cna, "replacedBy"))),
        title=(cna.get("title") or "").strip(),
        published=_day(meta.get("datePublished")),
        modified=_time(meta.get("dateUpdated") or meta.get("dateRejected") or meta.get("datePublished")),
        affected=_grouped(stated_versions(gathered("affected"))),
        cwes=cwes_of(text.get("cweId") or text.get("description") or "" for text in problems),
        cvss=ratings_of(data for entry in gathered("metrics") for name, data in entry.items() if name[:5] == "cvssV"),
        references=_texts(gathered("references"), "url"),
        credits=_texts(_list(cna, "credits"), "value"),
    )


def _cve(cve_id: str, description: str, status: str, successors: Iterable[str] = (), **fields: Any) -> Cve:
    if not ID.fullmatch(cve_id):
        raise ValueError(f"{cve_id[:40]!r} is no CVE id")
    if status.strip() == REJECTED or description.startswith(REJECTION):
        status = REJECTED
        successors = successors or successors_of(cve_id, description)
    return Cve(cve_id, description, status=status, successors=tuple(sorted(set(successors) - {cve_id})), **fields)


def successors_of(cve_id: str, rejection: str) -> list[str]:
    if not set(cve_ids(rejection)) - {cve_id}:  # as in most, and the search is slow
        return []
    return sorted(set(cve_ids(" ".join(_SUCCESSORS.findall(rejection)))) - {cve_id})


def _cpes(nodes: list[Json]) -> list[Entry]:
    waiting, entries = list(nodes), []
    for node in waiting:
        waiting += node.get("children") or ()
        for match in node.get("cpeMatch") or node.get("cpe_match") or ():
            # An entry that is not vulnerable is the platform on which the affected product runs.
            if match.get("vulnerable") and (name := parse_cpe(match.get("cpe23Uri") or match.get("criteria") or "")):
                if not name[2] and not _BOUNDS.keys().isdisjoint(match):
                    bounds = [sign + match[key] for key, sign in _BOUNDS.items() if key in match]
                    name = name[0], name[1], " ".join(bounds)
                entries.append(name)
    return entries


def _grouped(entries: Iterable[Entry]) -> tuple[Affected, ...]:
    versions: dict[tuple[str, str], list[str]] = defaultdict(list)
    for vendor, product, version in dict.fromkeys(entries):
        versions[vendor, product].append(version)
    return tuple(Affected(*names, tuple(filter(None, found))) for names, found in versions.items() if any(names))


def ratings_of(entries: Iterable[Json]) -> tuple[Cvss, ...]:
    found = (rating(data["vectorString"], data.get("baseScore")) for data in entries if data.get("vectorString"))
    return tuple(sorted(dict.fromkeys(filter(None, found)), key=lambda cvss: cvss.version, reverse=True))


def _english(texts: list[Json]) -> str:
    english = [text for text in texts if text.get("lang", "en").lower().startswith("en")]
    return "\n".join(_texts(english or texts[:1], "value"))


def cwes_of(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(cwe_ids(" ".join(texts))))


def _texts(entries: list[Json], key: str) -> tuple[str, ...]:
    return tuple({text.strip(): None for entry in entries if (text := entry.get(key))})


def _time(text: str | None) -> datetime | None:
    if not text:
        return None
    time = datetime.fromisoformat(text)
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


def _day(text: str | None) -> date | None:
    time = _time(text)
    return time.date() if time else None


def _list(parent: Json, key: str) -> list[Any]:
    return parent.get(key) or []


def _map(parent: Json, key: str) -> Json:
    return parent.get(key) or {}
