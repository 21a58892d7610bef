"""Plain reports: a JSON object or a table row with an id and any of a few named fields."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from samewise.vulns.citations import cve_ids
from samewise.vulns.cvss import VECTOR, rating
from samewise.vulns.readers.fields import BrokenRecord, content_id, day, is_missing, make_report
from samewise.vulns.report import Cvss, Report

CONTENT = ("title", "description", "vendor", "product", "version", "cwe", "cvss", "published", "credit", "references")
FIELDS = ("id", *CONTENT, "cve", "source", "aliases", "advisory", "hosts")


def plain_report(record: Mapping[str, Any]) -> Report:
    values = {name: _texts(name, value) for key, value in record.items() if (name := key.strip().lower()) in FIELDS}
    if not values.keys() & {"id", "title", "description", "cve"}:
        raise BrokenRecord(f"is no report that samewise knows. A plain report has {', '.join(FIELDS[:12])}.")
    for name in ("references", "aliases", "hosts"):
        values[name] = [part for value in values.get(name, ()) for part in re.split(r"[,;|]?\s+|[,;|](?=http)", value)]
    one = {name: "\n".join(values.pop(name, ())) for name in ("id", "title", "description", "source", "advisory")}
    own_id = cve_ids(one["id"]) if re.fullmatch(r"(?i)\s*CVE-\d+-\d+\s*", one["id"]) else []
    identifier = one.pop("id")
    if not identifier.strip():
        identifier = content_id(*one.values(), *(value for name in sorted(values) for value in values[name]))
    return make_report(
        identifier,
        **one | {"source": one["source"].strip() or "plain"},
        cve=[*values.pop("cve", ()), *cve_ids(" ".join(values["aliases"])), *own_id],
        aliases=[alias for alias in values.pop("aliases") if not cve_ids(alias)],
        cvss=_ratings(values.pop("cvss", [])),
        published=day(next(iter(values.pop("published", ())), None)),
        **values,  # type: ignore[arg-type]
    )


def _texts(name: str, value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, dict | list) for item in items):
        raise BrokenRecord(f"its {name} is nested. Give text or a list of texts.")
    return [str(item) for item in items if item is not None and (name == "id" or not is_missing(str(item)))]


def _ratings(values: list[str]) -> list[Cvss | None]:
    several = [found[0] for value in values for found in VECTOR.finditer(value)]
    return [rating(value) for value in (several if len(several) > len(values) else values)]
