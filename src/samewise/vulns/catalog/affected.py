"""The affected versions of a product in CVE JSON 5, whose `affected` list NVD repeats as `affectedData`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from samewise.vulns.versions import Range, order_of

Json = dict[str, Any]
Entry = tuple[str, str, str]  # vendor, product, version or range

_UNSTATED = {"", "n/a", "na", "unspecified", "unknown", "*", "-"}
_COMMIT = re.compile(r"(?=.*[a-f])[0-9a-f]{12,64}")


def stated_versions(products: Sequence[Json]) -> Iterator[Entry]:
    """Products that are only listed as not affected are left out, unless all are: then the list is one of fixes."""
    for product in list(filter(_may_be_affected, products)) or products:
        names = _stated(product.get("vendor")), _stated(product.get("product") or product.get("packageName"))
        yield from ((*names, version) for version in ("", *map(_spelled, _affected(product))))


def _may_be_affected(product: Json) -> bool:
    steps = [step for entry in product.get("versions") or () for step in (entry, *(entry.get("changes") or ()))]
    default = product.get("defaultStatus")
    return default == "affected" or ({step.get("status") for step in steps} or {default}) != {"unaffected"}


def _affected(product: Json) -> Iterator[Range]:
    entries = [entry for entry in product.get("versions") or () if not _is_of_commits(entry)]
    parts = [part for entry in entries for part in _parts(entry)]
    yield from (span for span, status in parts if status == "affected")
    others = [span for span, status in parts if status != "affected"]
    has_exceptions = any(entry.get("status") == "unaffected" for entry in entries)
    if product.get("defaultStatus") == "affected" and has_exceptions and all(map(_is_ordered, others)):
        yield from _between(others)


def _is_of_commits(entry: Json) -> bool:
    """Commits have no order outside their repository."""
    return any(_COMMIT.fullmatch(entry.get(key) or "") for key in ("version", "lessThan", "lessThanOrEqual"))


def _parts(entry: Json) -> Iterator[tuple[Range, str]]:
    """An entry's range, cut where its status changes."""
    low, status = _stated(entry.get("version")), entry.get("status", "")
    if "lessThan" not in entry and "lessThanOrEqual" not in entry:
        yield Range(low, low), status
        return
    high, with_high = _stated(entry.get("lessThan") or entry.get("lessThanOrEqual")), not entry.get("lessThan")
    low = "" if low == "0" or (low == high and not with_high) else low
    high = high if re.search(r"\d", high) else ""  # as with "All"
    whole = Range(low, high, with_high=with_high)
    for change in sorted(entry.get("changes") or (), key=lambda change: order_of(change["at"])):
        if whole.holds(at := change["at"].strip()) and change["status"] != status:
            if at != low:
                yield Range(low, at, with_high=False), status
            low, status = at, change["status"]
    yield Range(low, high, with_high=with_high), status


def _between(spans: list[Range]) -> Iterator[Range]:
    """The versions that none of the ranges holds."""
    reached: Range | None = None
    for span in sorted(spans, key=lambda span: order_of(span.low)):
        if span.low and not (reached and (reached.holds(span.low) or reached.high == span.low)):
            low, with_low = (reached.high, not reached.with_high) if reached else ("", True)
            if low.endswith(".*"):
                low, with_low = re.sub(r"(\d{1,18})\.\*$", lambda last: str(int(last[1]) + 1), low), True
            if not low or order_of(low) < order_of(span.low):
                yield Range(low, span.low, with_low, with_high=False)
        if not span.high:
            return
        if not reached or order_of(span.high, upper=True) > order_of(reached.high, upper=True):
            reached = span
    # A single version at the end is the fix, whatever the default says of later ones.
    if reached and reached.low != reached.high and not reached.high.endswith("*"):
        yield Range(reached.high, with_low=not reached.with_high)


def _is_ordered(span: Range) -> bool:
    ends = [end for end in (span.low, span.high) if end]
    return bool(ends) and all(end[0].isdigit() and " " not in end and end.rstrip(".*")[-1:].isalnum() for end in ends)


def _spelled(span: Range) -> str:
    if span.low == span.high:
        return span.low
    bounds = (">=" if span.with_low else ">", span.low), ("<=" if span.with_high else "<", span.high)
    return " ".join(sign + version for sign, version in bounds if version)


def _stated(text: str | None) -> str:
    text = (text or "").strip()
    return "" if text.lower() in _UNSTATED else text
