"""What has changed since an earlier run's JSON Lines."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from os import PathLike
from typing import Any

from samewise.core.errors import InputError
from samewise.vulns.flaws.flaw import FORMAT, GONE, Flaw
from samewise.vulns.flaws.stored import finding_dict, finding_of
from samewise.vulns.hosts import address, parse_endpoint
from samewise.vulns.report import OPEN, UNCLEARED, Asset, Finding, Problem
from samewise.vulns.sources import json_records

Json = dict[str, Any]
NEW, REOPENED, SPREAD = "new", "reopened", "spread"
_REMEDY = "Give the .jsonl that an earlier `cve merge` wrote."


def read_flaws(path: str | PathLike[str]) -> list[Json]:
    """All or nothing, since a flaw that was skipped would pass for new."""
    problems: list[Problem] = []
    flaws = []
    for value, file, place in json_records(path, problems):
        if isinstance(value.get("format"), int) and value["format"] > FORMAT:
            raise InputError("was written by a newer samewise", "Upgrade samewise.", file=file, place=place)
        try:
            flaws.append(_completed(value))
        except (LookupError, TypeError, AttributeError) as error:
            raise InputError("is no merged flaw", _REMEDY, file=file, place=place) from error
    if problems:
        raise InputError(problems[0].cause.partition(". ")[0], _REMEDY, file=problems[0].file, place=problems[0].place)
    return flaws


def since(earlier: Sequence[Json], flaws: Sequence[Flaw]) -> tuple[list[Flaw], list[Json]]:
    """The flaws with their changes, and the earlier ones that no report has any more."""
    present = {report.id for flaw in flaws for report in flaw.reports}
    by_key: dict[object, list[Json]] = defaultdict(list)
    for old in earlier:
        for key in _old_keys(old, present):
            by_key[key].append(old)
    assets = {name for asset in {one.asset for flaw in flaws for one in flaw.findings} for name in _names(asset)}
    changed, found = [], set[str]()
    for flaw in flaws:
        olds = {old["id"]: old for key in _new_keys(flaw) for old in by_key.get(key, ())}
        found |= olds.keys()
        changed.append(_compared(flaw, list(olds.values()), assets))
    left = (old for old in earlier if old["id"] not in found and old["state"] != "informational")
    return changed, [_gone(old, assets) for old in left]


def _completed(old: Json) -> Json:
    """The first release wrote no states, so all that it lists was open."""
    if "findings" not in old:
        hosts = (Finding(asset, locations=(port,) * bool(port)) for asset, port in map(parse_endpoint, old["hosts"]))
        state = "withdrawn" if old["withdrawn"] else "informational" if old["status"] == "informational" else OPEN
        old = Flaw.blank() | old | {"state": state, "findings": [finding_dict(finding) for finding in hosts]}
    missing = Flaw.blank().keys() - old.keys() or [one for one in old["reports"] if not {"id", "bundle"} <= one.keys()]
    if missing or not all(one["state"] for one in old["findings"]):
        raise KeyError(missing)
    return old


def _old_keys(old: Json, present: set[str]) -> Iterator[object]:
    """A flaw without a CVE lives on wherever its reports go, even if their ids change when they gain one."""
    yield old["id"]
    for report in old["reports"]:
        if old["cve"]:
            yield from [("alone", report["id"])] * (not report["bundle"])
        else:
            yield from (("name", name) for name in (report["id"], *old["aliases"]))
            words = report.get("title", ""), report.get("description", "")
            yield from [(report["source"], *words)] * (report["id"] not in present and any(words))


def _new_keys(flaw: Flaw) -> Iterator[object]:
    yield flaw.id
    yield from (("name", name) for name in flaw.aliases)
    for report, *_, is_bundle in flaw.members:
        yield from (("name", report.id), (report.source, report.title, report.description))
        yield from [("alone", report.id)] * (not is_bundle)


def _compared(flaw: Flaw, olds: list[Json], assets: set[str]) -> Flaw:
    if flaw.state == "informational":
        return flaw
    before = [finding_of(one) for old in olds for one in old["findings"]]
    by_name: dict[str, list[Finding]] = defaultdict(list)
    for one in before:
        for name in _names(one.asset):
            by_name[name].append(one)
    findings, met, still_open = [], set[Finding](), set[Finding]()
    for finding in flaw.findings:  # the open ones come first
        same = [one for name in _names(finding.asset) for one in by_name[name] if _is_same(one, finding)]
        change = _change(finding.state, [one.state for one in same])
        findings.append(finding._replace(change="" if change == GONE and still_open.issuperset(same) else change))
        met.update(same)
        still_open.update(same if finding.state in UNCLEARED else ())
    findings += (_gone_finding(one, assets) for one in before if one not in met and one.state in UNCLEARED)
    changes = {one.change for one in findings}
    change = _change(flaw.state, [old["state"] for old in olds])
    if not change and flaw.state in UNCLEARED:
        is_left = GONE in changes and not flaw.open_findings  # only an advisory still speaks of it
        change = REOPENED if REOPENED in changes else SPREAD if NEW in changes else GONE * is_left
    return replace(flaw, findings=tuple(findings), change=change)


def _change(state: str, earlier: list[str]) -> str:
    was_open = any(one in UNCLEARED for one in earlier)
    if state not in UNCLEARED:
        return GONE if was_open else ""
    return "" if was_open else REOPENED if set(earlier) - {"informational"} else NEW


@lru_cache(maxsize=1 << 16)
def _names(asset: Asset) -> set[str]:
    """An image with a new tag is the same one, and so is a host that has kept its name or its address."""
    names = {asset.name, *asset.aliases} if asset.kind == "host" else {asset.name}
    return names | {name.partition(".")[0] for name in names if asset.kind == "host" and not address(name)}


def _is_same(old: Finding, new: Finding) -> bool:
    """A new version that still has the flaw is no news."""
    domains = [{name for name in _names(one.asset) if "." in name} for one in (old, new)]
    is_namesake = (
        all(domains)
        and domains[0].isdisjoint(domains[1])
        and not address(old.asset.name)
        and not address(new.asset.name)
    )
    return not is_namesake and (
        not old.package or not new.package or old.package.name.lower() == new.package.name.lower()
    )


def _gone_finding(old: Finding, assets: set[str]) -> Finding:
    is_missing = old.asset and assets.isdisjoint(_names(old.asset))
    return old._replace(state=GONE, change=GONE, note="no report names this asset now" if is_missing else "")


def _gone(old: Json, assets: set[str]) -> Json:
    was_open = (finding_of(one) for one in old["findings"] if one["state"] in UNCLEARED)
    return old | {
        "state": GONE,
        "change": GONE if old["state"] in UNCLEARED and old["change"] != GONE else None,
        "open_assets": 0,
        "hosts": [],
        "findings": [finding_dict(_gone_finding(one, assets)) for one in was_open],
        "disagreements": [],
    }
