"""pip-audit's JSON: an object with `dependencies`, or before version 2.0 only that list."""

from __future__ import annotations

from functools import partial

from samewise.vulns.packages import package
from samewise.vulns.readers.formats import Entries, Json
from samewise.vulns.readers.scans import given, scan_report
from samewise.vulns.report import FIXED, Finding, Report


def entries(document: Json) -> Entries:
    upgraded = {fix["name"]: fix["new_version"] for fix in document.get("fixes") or () if "new_version" in fix}
    for dependency in document.get("dependencies", [document]):
        if "skip_reason" in dependency:
            yield f"pip-audit did not check {dependency['name']}."
        yield from (partial(_report, flaw, dependency, upgraded) for flaw in dependency.get("vulns", ()))


def _report(flaw: Json, dependency: Json, upgraded: dict[str, str]) -> Report:
    fixes = given(*flaw.get("fix_versions") or ())
    finding = Finding(package=package(dependency["name"], dependency["version"], "pypi"), fixes=fixes)
    if fixes and (version := upgraded.get(dependency["name"])):
        finding = finding._replace(state=FIXED, note=f"upgraded to {version} by --fix")
    return scan_report("pip-audit", flaw["id"], "", flaw.get("description"), [finding], aliases=flaw.get("aliases", ()))
