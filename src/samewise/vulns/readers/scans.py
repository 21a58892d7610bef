"""What the readers of package scanners and of VEX share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from samewise.vulns.citations import CVE_ID
from samewise.vulns.packages import is_distributions_advisory, osv_ecosystem
from samewise.vulns.readers.fields import BrokenRecord, make_report
from samewise.vulns.report import SCAN, Finding, Product, Report
from samewise.vulns.versions import Range

_INTERVAL = re.compile(r"([\[(])\s*([^,\])\s]*)\s*(,?)\s*([^,\])\s]*)\s*([\])])")
_BOUND = re.compile(r"([<>]=?|=)?\s*v?(\d[^\s,]*)")


def scan_report(
    source: str,
    name: str,
    title: str | None,
    description: str | None,
    findings: Sequence[Finding],
    *,
    aliases: Iterable[str | None] = (),
    ranges: Iterable[str] = (),
    **fields: Any,
) -> Report:
    """What a tool says under the flaw's public id, such as a CVE or a GHSA. `ranges` are the affected versions."""
    if not name.strip():
        raise BrokenRecord("has no id for its vulnerability. Export the file again.")
    name = name.strip().upper() if CVE_ID.fullmatch(name.strip()) else name.strip()
    names = [name, *filter(None, aliases)]
    cves = [one for one in names if CVE_ID.fullmatch(one)]
    is_downstream = bool(cves) and is_distributions_advisory(name)
    versions = tuple(str(span) for text in ranges for span in spans(text))
    packages = [finding.package for finding in findings if finding.basis == SCAN]
    return make_report(
        f"{source}:{name}",
        title or "",
        description or "",
        source=source,
        cve=cves,
        aliases=[one for one in names if one not in cves and not (cves and is_distributions_advisory(one))],
        upstream=tuple(cves) if is_downstream else (),
        affected=[Product(one.vendor, one.name, versions, osv_ecosystem(one)) for one in packages],
        findings=findings,
        read_claims=False,
        **fields,
    )


def spans(text: str) -> Iterator[Range]:
    """Of `>= 1.0, < 2.0 || = 3.0`, `1.0 - 2.0` and `[1.0,2.0)`. What is written otherwise is left out."""
    for opening, low, comma, high, closing in _INTERVAL.findall(text):
        yield Range(low, high if comma else low, opening == "[" or not low, closing == "]" or not high)
    for part in [] if _INTERVAL.search(text) else text.split("||"):
        part = re.sub(r"(\S+) - (\S+)", r">=\1 <=\2", part)
        bounds = {sign or "=": version for sign, version in _BOUND.findall(part)}
        if part.strip() == "*":
            yield Range()
        elif bounds and not _BOUND.sub("", part).strip(", "):
            low, high = (bounds.get("=") or bounds.get(f"{sign}=") or bounds.get(sign, "") for sign in "><")
            yield Range(
                "" if low in ("0", "0.0.0") and high != low else low, high, ">" not in bounds, "<" not in bounds
            )


def given(*values: str | None) -> tuple[str, ...]:
    """Those that are not empty, each once."""
    return tuple(dict.fromkeys(text for value in values if value and (text := value.strip())))


def several(value: str | Iterable[str] | None) -> tuple[str, ...]:
    """A list, or a text with commas between its items."""
    return given(*(value.split(",") if isinstance(value, str) else value or ()))
