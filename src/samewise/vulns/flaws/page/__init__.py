"""The work list as one HTML page that needs nothing else."""

from __future__ import annotations

import base64
import hashlib
from collections import defaultdict
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import orjson
from jinja2 import Environment, PackageLoader, StrictUndefined

from samewise.vulns.disagreements import Disagreement
from samewise.vulns.flaws.flaw import LIKELY
from samewise.vulns.flaws.stored import finding_of
from samewise.vulns.ordering import in_order
from samewise.vulns.packages import scheme_of

Json = dict[str, Any]

_SHOWN = "id cve title state change rating score rated_by kev epss open_assets fix solution status aliases candidates"
_LONGEST = 3000  # characters of a description
_LINKS = 6


def page(flaws: Sequence[Json]) -> str:
    lists: dict[bytes, int] = {}  # the CVEs of one bundle share their findings
    shown, steps = [], _upgrade_steps(flaws)
    for flaw in flaws:
        findings = orjson.dumps([_finding(one, steps) for one in flaw["findings"]])
        shown.append(_flaw(flaw) | {"findings": lists.setdefault(findings, len(lists))})
    data = orjson.dumps({"flaws": shown, "findings": [*map(orjson.Fragment, lists)], "likely": LIKELY})
    script, style = (files(__name__).joinpath(name).read_text(encoding="utf-8") for name in ("page.js", "page.css"))
    templates = Environment(loader=PackageLoader(__name__, ""), autoescape=True, undefined=StrictUndefined)
    return templates.get_template("page.html").render(
        data=data.decode().replace("<", "\\u003c"),  # nothing in it can then end its element
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=style,
    )


def _flaw(flaw: Json) -> Json:
    reports: list[Json] = flaw["reports"]
    own = [one for one in (flaw["catalog"], *reports) if one and not one.get("bundle")]
    links = (
        link for one in own[::-1] for link in one.get("references", ()) if link.startswith(("http://", "https://"))
    )
    return {name: flaw[name] for name in _SHOWN.split()} | {
        "description": next((one["description"] for one in (*own, *reports) if "description" in one), "")[:_LONGEST],
        "reports": [
            {
                name: one[name]
                for name in ("id", "source", "title", "link", "evidence", "bundle", "withdrawn")
                if one.get(name)
            }
            for one in reports
        ],
        "disagreements": [str(Disagreement(**one)) for one in flaw["disagreements"]],
        "links": list(dict.fromkeys(links))[:_LINKS],
    }


def _finding(finding: Json, steps: dict[tuple[str, str], int]) -> Json:
    whole = finding_of(finding)
    shown = {
        name: finding.get(name) for name in ("state", "change", "locations", "fixes", "justification", "note", "by")
    }
    shown |= {"asset": str(whole.asset) or finding.get("file"), "package": str(whole.package), "day": whole.time[:10]}
    shown |= {"names": whole.asset.aliases * (whole.asset.kind == "host"), "stated": whole.basis != "scan"}
    shown["report"] = next(iter(whole.reports), "")
    shown["step"] = steps.get((whole.package.name, whole.fixes[0])) if whole.fixes else None
    return {name: value for name, value in shown.items() if value}


def _upgrade_steps(flaws: Sequence[Json]) -> dict[tuple[str, str], int]:
    """Each fixed version's place among its package's, so that the page can name the one that fixes them all."""
    versions: dict[tuple[str, str], set[str]] = defaultdict(set)
    for finding in (finding_of(one) for flaw in flaws for one in flaw["findings"] if "fixes" in one):
        versions[finding.package.name, scheme_of(finding.package)].add(finding.fixes[0])
    return {
        (name, version): step
        for (name, scheme), found in sorted(versions.items())
        for step, version in enumerate(sorted(sorted(found), key=in_order(scheme)), 1)
    }
