"""Whether a statement's product is the thing that was scanned. In doubt it is not, and the finding stays open."""

from __future__ import annotations

import re
from functools import lru_cache

from packageurl import PackageURL

from samewise.vulns.catalog.cpe import parse_cpe
from samewise.vulns.ordering import holds
from samewise.vulns.packages import DISTRIBUTED, distribution, parse_purl, release_of, scheme_of
from samewise.vulns.report import Asset, Finding

_ANY_MACHINE = ("src", "source", "noarch", "all")


def covers(statement: Finding, finding: Finding) -> bool:
    if not ports(statement) <= ports(finding):
        return False
    # A link into one bill of materials says nothing of the same package in another.
    ours, theirs = _links(statement.package), _links(finding.package)
    if not statement.asset and ours and theirs and ours.isdisjoint(theirs):
        return False
    if statement.asset and statement.package:
        return is_meant(statement.asset, finding.asset) and is_meant(statement.package, finding.package)
    return any(is_meant(statement.asset or statement.package, seen) for seen in (finding.package, finding.asset))


def ports(finding: Finding) -> set[str]:
    """Its locations, where 443 and 443/tcp are one."""
    return {location.removesuffix("/tcp") for location in finding.locations}


@lru_cache(maxsize=1 << 16)
def keys(asset: Asset) -> frozenset[str]:
    """Two things that `is_meant` holds for share one of these, and so do two versions of one package."""
    spelled = (f"{asset.vendor} {asset.name} {asset.version}", f"{asset.name} {asset.version}")
    names = (*(name for _, name, _ in _spellings(asset)), *spelled)
    last_steps = (_plain(re.split("[/:]", name)[-1]) for name in names)
    return frozenset((*last_steps, *asset.aliases)) if asset else frozenset()


@lru_cache(maxsize=1 << 16)
def is_meant(stated: Asset, seen: Asset) -> bool:
    if not stated or not seen or (stated.kind == "host") != (seen.kind == "host"):
        return False
    if stated.kind == "host":
        return stated.name == seen.name
    if shared := [name for name in stated.aliases if name in seen.aliases and not parse_cpe(name)]:
        return not stated.version or not seen.version or shared[0].startswith("sha256:") or _fits(stated.version, seen)
    if stated.kind == "image":  # a digest names one build, whatever its tag
        is_named = seen.name == stated.name or ("/" not in stated.name and seen.name.endswith(f"/{stated.name}"))
        return seen.kind == "image" and not stated.aliases and is_named and stated.version in ("", seen.version)
    if stated.purl and seen.purl:
        return is_same_package(stated, seen) and _fits(stated.version, seen)
    if _plain(stated.name) in (
        _plain(f"{seen.vendor} {seen.name} {seen.version}"),
        _plain(f"{seen.name} {seen.version}"),
    ):
        return not stated.version and _is_maker(stated.vendor, seen.vendor, seen)
    return any(
        _plain(name) in (_plain(other), _plain(re.split("[/:]", other)[-1]) if not stated.purl else None)
        and _is_maker(vendor, maker, seen)
        and _fits(version, seen._replace(version=installed))
        for vendor, name, version in _spellings(stated)
        for maker, other, installed in _spellings(seen)
    )


def is_same_package(stated: Asset, seen: Asset) -> bool:
    """By their package URLs, versions apart. What only one of them says, such as the machine, does not count."""
    one, other = parse_purl(stated.purl), parse_purl(seen.purl)
    if not one or not other or (one.type, one.name.lower()) != (other.type, other.name.lower()):
        return False
    makers = {distribution(url) if url.type in DISTRIBUTED else (url.namespace or "").lower() for url in (one, other)}
    may_lack_namespace = one.type in (*DISTRIBUTED, "maven")
    machines = {_qualifier(url, "arch") for url in (one, other)} - {"", *_ANY_MACHINE}
    is_one_release = all(ours == theirs for ours, theirs in zip(release_of(one), release_of(other), strict=False))
    return len(makers - {""} if may_lack_namespace else makers) <= 1 and len(machines) <= 1 and is_one_release


def _links(package: Asset) -> set[str]:
    return {name for name in package.aliases if name.startswith("urn:cdx:")}


def _qualifier(url: PackageURL, name: str) -> str:
    return str(dict(url.qualifiers).get(name, ""))


def _fits(version: str, seen: Asset) -> bool:
    return not version or holds(version, seen.version, scheme_of(seen))


def _is_maker(stated: str, seen: str, asset: Asset) -> bool:
    """A vendor's product is no package of a registry that merely has its name."""
    ours, theirs = _plain(stated), _plain(seen)
    if ours and theirs:
        return f"{ours} ".startswith(f"{theirs} ") or f"{theirs} ".startswith(f"{ours} ")
    return not ours or not asset.purl or ours.split()[0] in re.split(r"[\W_]+", asset.purl.lower())


def _spellings(asset: Asset) -> list[tuple[str, str, str]]:
    """Vendor, name and version: its own, and those of its CPE names."""
    cpes = (cpe for cpe in map(parse_cpe, asset.aliases) if cpe and cpe[1])
    return [
        (asset.vendor, asset.name, asset.version),
        *((vendor, name, asset.version or own) for vendor, name, own in cpes),
    ]


def _plain(name: str) -> str:
    return " ".join(re.sub(r"[_,-]", " ", name.lower()).split())
