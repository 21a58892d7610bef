"""The version to upgrade to."""

from __future__ import annotations

import re
from collections.abc import Sequence

from samewise.vulns.flaws.scope import is_meant, is_same_package
from samewise.vulns.knowledge.words import squeezed, words
from samewise.vulns.ordering import bare, compare, in_order, is_range, within
from samewise.vulns.packages import DISTRIBUTED, scheme_of
from samewise.vulns.report import UNCLEARED, Asset, Finding, Report
from samewise.vulns.versions import field_ranges


def with_fix(finding: Finding, fixes: Sequence[Asset], record: Report | None) -> Finding:
    """The earliest fixed version after the installed one: the scanner's, else an advisory's, else the catalogue's."""
    installed = finding.package or (finding.asset if finding.asset.kind == "product" else Asset())
    if not installed or finding.state not in UNCLEARED:
        return finding
    scheme = scheme_of(installed)
    advised = finding.fixes or tuple(fix.version for fix in fixes if fix.version and _is_for(fix, installed))
    if not installed.version or is_range(installed.version):
        return finding._replace(fixes=tuple(dict.fromkeys(advised)))
    versions = advised or _catalogued(installed, record)
    later = [version for version in versions if compare(version, installed.version, scheme) > 0]
    return finding._replace(fixes=(min(later, key=in_order(scheme)),) if later else finding.fixes)


def spelled(fixes: Sequence[Asset]) -> list[str]:
    """Each product once, with its fixed versions."""
    versions: dict[str, dict[str, str]] = {}
    for fix in fixes:
        versions.setdefault(fix.name, {}).setdefault(bare(fix.version), fix.version)
    return [f"{name} {', '.join(filter(None, found.values()))}".strip() for name, found in versions.items()]


def _is_for(fix: Asset, installed: Asset) -> bool:
    if fix.purl and installed.purl:
        return is_same_package(fix, installed)
    # A distribution's versions are its own, and it patches old ones.
    is_distributed = scheme_of(fix) in DISTRIBUTED or scheme_of(installed) in DISTRIBUTED
    return not is_distributed and is_meant(fix._replace(version=""), installed)


def _catalogued(installed: Asset, record: Report | None) -> list[str]:
    if record is None or scheme_of(installed) in DISTRIBUTED:
        return []
    own, maker = words(re.split("[/:]", installed.name)[-1]), set(words(installed.purl))
    # log4j-core is a part of Apache's log4j, where its package URL names that maker.
    products = (
        one
        for one in record.affected
        if squeezed(one.name) == "".join(own) or (words(one.name) == own[:1] and one.vendor in maker - set(own))
    )
    spans = (span for one in products for version in one.versions for span in field_ranges(version))
    return [span.high for span in spans if not span.with_high and within(span, installed.version)]
