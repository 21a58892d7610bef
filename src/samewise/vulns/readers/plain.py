"""Plain reports: a JSON object or a table row with an id and any of a few named fields."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from samewise.vulns.citations import CVE_ID
from samewise.vulns.cvss import VECTOR, rating
from samewise.vulns.readers.fields import BrokenRecord, content_id, day, is_missing, make_report
from samewise.vulns.report import Cvss, Report

CONTENT = ("title", "description", "vendor", "product", "version", "cwe", "cvss", "published", "credit", "references")
FIELDS = ("id", *CONTENT, "cve", "source", "aliases", "advisory", "hosts")
SUBSTANCE = frozenset({"title", "description", "product", "cve"})
_SEPARATORS = re.compile(r"[,;|]?\s+|[,;|](?=http)")


def plain_report(record: Mapping[str, Any], unclear_date: Callable[[], None]) -> Report:
    values = {name: _texts(name, value) for key, value in record.items() if (name := key.strip().lower()) in FIELDS}
    if "id" not in values and SUBSTANCE.isdisjoint(values):
        raise BrokenRecord(f"is no report that samewise knows. A plain report has {', '.join(FIELDS[:12])}.")
    fields: dict[str, Any] = dict(values)
    for name in values.keys() & {"id", "title", "description", "source", "advisory"}:
        fields[name] = "\n".join(values[name])
    for name in values.keys() & {"references", "aliases", "hosts"}:
        fields[name] = _SEPARATORS.split(" ".join(values[name]))
    if not fields.get("id", "").strip():
        fields["id"] = content_id(
            *(value for name in sorted(values) for value in values[name] if not is_missing(value))
        )
    names = [fields["id"].strip(), *fields.get("aliases", ())]
    fields["cve"] = [*values.get("cve", ()), *filter(CVE_ID.fullmatch, names)]
    fields["aliases"] = [name for name in names[1:] if not CVE_ID.fullmatch(name)]
    fields["source"] = fields.get("source", "").strip() or "plain"
    fields["cvss"] = _ratings(values.get("cvss", []))
    given = "".join(values.get("published", ())[:1])
    fields["published"] = day(given)
    if not fields["published"] and not is_missing(given) and not given.startswith("0001"):
        unclear_date()
    return make_report(**fields)


def _texts(name: str, value: Any) -> list[str]:
    if isinstance(value, str):
        return [value]
    items = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(item, dict | list) for item in items):
        raise BrokenRecord(f"its {name} is nested. Give text or a list of texts.")
    return [str(item) for item in items if item is not None]


def _ratings(values: list[str]) -> list[Cvss | None]:
    several = [found[0] for value in values for found in VECTOR.finditer(value)]
    return [rating(value) for value in (several if len(several) > len(values) else values)]
