"""CycloneDX from version 1.4 on: the vulnerabilities of a bill of materials, and VEX."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from urllib.parse import unquote

from samewise.vulns.cvss import rating
from samewise.vulns.packages import identified, image, parse_purl, repository
from samewise.vulns.readers.fields import BrokenRecord, day, moment
from samewise.vulns.readers.formats import Entries, Json
from samewise.vulns.readers.scans import given, scan_report
from samewise.vulns.report import FIXED, INVESTIGATING, NOT_AFFECTED, OPEN, SCAN, VEX, Asset, Finding, Report

_STATES = {"exploitable": OPEN, "in_triage": INVESTIGATING, "resolved": FIXED, "resolved_with_pedigree": FIXED}
_STATES |= {"not_affected": NOT_AFFECTED, "false_positive": NOT_AFFECTED}


def entries(document: Json) -> Entries:
    if not document.get("vulnerabilities"):
        yield "it lists no vulnerabilities. To find those of its components, give it to a scanner."
    bill = _Bill(document)
    yield from (partial(bill.report, flaw) for flaw in document.get("vulnerabilities") or ())


class _Bill:
    def __init__(self, document: Json) -> None:
        metadata = document.get("metadata") or {}
        self.time, self.author = moment(metadata.get("timestamp")), _author(metadata)
        root = metadata.get("component") or {}
        serial = (document.get("serialNumber") or "").replace("urn:uuid:", "urn:cdx:")
        self.root, self.root_ref = _asset(root, serial, is_root=True) if root else Asset(), root.get("bom-ref") or ""
        parts = _nested(
            [*root.get("components", ()), *(document.get("components") or ()), *document.get("services", ())]
        )
        self.serial, self.parts = serial, {part.get("bom-ref") or part.get("purl"): part for part in parts}

    def report(self, flaw: Json) -> Report:
        ratings: list[Json] = flaw.get("ratings") or []
        names = given(flaw.get("id"), *(other["id"] for other in flaw.get("references") or ()), flaw.get("bom-ref"))
        return scan_report(
            "cyclonedx",
            names[0] if names else "",
            "",
            "\n\n".join(given(flaw.get("description"), flaw.get("detail"))),
            [finding for target in flaw.get("affects") or [{}] for finding in self._findings(flaw, target)],
            aliases=[name for name in names[1:] if name != flaw.get("bom-ref")],
            cwe=[f"CWE-{number}" for number in flaw.get("cwes") or ()],
            cvss=[
                # A score of 0 is one product's, after VEX has cleared it.
                rating(one.get("vector") or "", one.get("score") or None, one["method"][5])
                for one in ratings
                if one.get("method", "").startswith("CVSSv")
            ],
            severity=next((one["severity"] for one in ratings if one.get("severity", "none") != "none"), ""),
            solution="\n".join(given(flaw.get("recommendation"), flaw.get("workaround"))),
            published=day(flaw.get("published")),
            references=given(flaw.get("source", {}).get("url"), *(one["url"] for one in flaw.get("advisories") or ())),
            withdrawn=bool(flaw.get("rejected")),
        )

    def _findings(self, flaw: Json, target: Json) -> Iterator[Finding]:
        analysis, ref = flaw.get("analysis") or {}, target.get("ref") or self.root_ref
        if (state := analysis.get("state")) and state not in _STATES:
            raise BrokenRecord(f"has the state {state!r}. CycloneDX knows {', '.join(_STATES)}.")
        said = Finding(
            state=_STATES.get(state or "", OPEN),
            justification=analysis.get("justification") or "false_positive" * (state == "false_positive"),
            note=" ".join(given(analysis.get("detail"), *analysis.get("response", ()))),
            by=self.author,
            time=moment(analysis.get("lastUpdated") or analysis.get("firstIssued") or flaw.get("updated")) or self.time,
            basis=VEX,
        )
        if "#" in ref and ref.partition("/")[0] == self.serial:
            ref = unquote(ref.partition("#")[2])
        if is_listed := ref in self.parts:
            inner, seen = (
                _asset(self.parts[ref], f"{self.serial}#{unquote(ref)}" if self.serial else ""),
                said._replace(basis=SCAN),
            )
            yield seen._replace(
                asset=self.root, package=inner, fixes=_fixes(target), time=said.time if state else self.time
            )
            where = said._replace(asset=self.root, package=inner)
        elif ref == self.root_ref:
            where = said._replace(asset=self.root)
        else:
            where = said._replace(package=_linked(ref), asset=Asset() if ref.startswith("urn:cdx:") else self.root)
        if state or not is_listed:
            yield from _by_version(where, target.get("versions") or [], is_analysed=bool(state))


def _by_version(said: Finding, versions: list[Json], *, is_analysed: bool) -> Iterator[Finding]:
    """The analysis is of the versions that are affected, or of all that are listed if none is."""
    end = "package" if said.package else "asset"
    statuses = [one.get("status", "affected") for one in versions]
    for one, status in zip(versions, statuses, strict=True):
        state = {"unaffected": NOT_AFFECTED, "unknown": INVESTIGATING}.get(status, said.state)
        found = said._replace(**{end: getattr(said, end)._replace(version=one.get("version") or one["range"])})
        is_meant = status == "affected" or (is_analysed and "affected" not in statuses and said.state != OPEN)
        yield found if is_meant else found._replace(state=state, justification="", note="")
    if not versions:
        yield said


def _fixes(target: Json) -> tuple[str, ...]:
    return given(*(one.get("version") for one in target.get("versions") or () if one.get("status") == "unaffected"))


def _linked(ref: str) -> Asset:
    """A component that is not listed here: by its package URL, or by a link into another bill."""
    bill, _, inner = ref.partition("#") if ref.startswith("urn:cdx:") else ("", "", ref)
    inner = inner if parse_purl(inner) else unquote(inner)
    link = f"{bill.partition('/')[0]}#{unquote(inner)}".removesuffix("#") if bill else ""
    return identified([inner if parse_purl(inner) else "", link], Asset("package", inner or bill))


def _asset(component: Json, link: str, *, is_root: bool = False) -> Asset:
    name, version, purl = component["name"], component.get("version") or "", component.get("purl") or ""
    if is_root and component.get("type") == "container":
        tagged = name if ":" in name or not version else f"{name}{'@' if ':' in version else ':'}{version}"
        return image(tagged, version, unquote(purl))
    if is_root and not purl and (component.get("type") == "file" or name == "."):
        return repository(name)
    vendor = (component.get("supplier") or {}).get("name") or component.get("group") or ""
    named = Asset("product" if is_root else "package", name, version, vendor)
    return identified([purl, component.get("cpe", ""), link], named)


def _nested(components: Iterable[Json]) -> Iterator[Json]:
    for component in components:
        yield component
        yield from _nested((*(component.get("components") or ()), *component.get("services", ())))


def _author(metadata: Json) -> str:
    tools = metadata.get("tools") or []
    tools = [*tools.get("components", ()), *tools.get("services", ())] if isinstance(tools, dict) else tools
    makers = (metadata.get(role) or {} for role in ("manufacturer", "supplier", "manufacture"))
    return next((one["name"] for one in (*metadata.get("authors", ()), *makers, *tools) if one.get("name")), "")
