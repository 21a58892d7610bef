"""One asset for each host and image, whichever of its names a source uses."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from samewise.vulns.hosts import PORT, address
from samewise.vulns.report import SCAN, Asset, Finding, Report


class Inventory:
    """An address is one host. A name joins an address that it was seen with, unless it was seen with several."""

    def __init__(self, assets: Iterable[Asset]) -> None:
        seen = sorted(set(assets))
        hosts = [asset for asset in seen if asset.kind == "host"]
        self._whole = _whole_names(name for asset in hosts for name in (asset.name, *asset.aliases))
        self._one: dict[Asset, Asset] = {}
        self._shared: set[str] = set()  # addresses that serve several names
        self._gather_hosts(hosts)
        self._gather_images([asset for asset in seen if asset.kind == "image"])

    def placed(self, finding: Finding) -> Finding:
        """The finding on its one asset. On an address with several names, its own name is kept as a location."""
        if (asset := self._one.get(finding.asset)) is None:
            return finding
        own = self._names(finding.asset)[:1] if asset.name in self._shared else []
        return finding._replace(asset=asset, locations=(*finding.locations, *own))

    def spots(self, report: Report) -> set[tuple[str, str, str]]:
        """Each port of a host, and each version of a package on an asset, where the report saw its flaw."""
        seen = [self.placed(one) for one in report.findings if one.basis == SCAN]
        ports = {(one.asset.name, port, "") for one in seen for port in one.locations if PORT.fullmatch(port)}
        return ports | {(one.asset.name, one.package.name, one.package.version) for one in seen if one.package}

    def _names(self, asset: Asset) -> list[str]:
        return [self._whole.get(name, name) for name in (asset.name, *asset.aliases) if not address(name)]

    def _gather_hosts(self, hosts: list[Asset]) -> None:
        owners: dict[str, set[str]] = defaultdict(set)  # for each name, the hosts that bear it
        key = {asset: asset.name for asset in hosts if address(asset.name)}
        for asset in key:
            for name in self._names(asset):
                owners[name].add(asset.name)
        # One address of each kind under one name is one host on both networks.
        pairs = (sorted(found, key=lambda one: ":" in one) for found in owners.values() if len(found) == 2)
        twins = {six: four for four, six in pairs if ":" in six and ":" not in four}
        key = {asset: twins.get(name, name) for asset, name in key.items()}
        owners = defaultdict(set, {name: {twins.get(one, one) for one in found} for name, found in owners.items()})
        for asset in sorted((asset for asset in hosts if asset not in key), key=lambda asset: -len(asset.aliases)):
            names = self._names(asset)
            key[asset] = next((min(owners[name]) for name in names if len(owners[name]) == 1), names[0])
            for name in names:
                owners[name] = owners[name] or {key[asset]}
        spellings: dict[str, list[Asset]] = defaultdict(list)
        for asset in hosts:
            spellings[key[asset]].append(asset)
        for name, assets in spellings.items():
            usual = sorted(
                {one for asset in assets for one in self._names(asset)[:1]}, key=lambda one: ("." not in one, one)
            )
            others = (one for asset in assets for one in (*self._names(asset), *filter(address, [asset.name])))
            aliases = tuple(one for one in dict.fromkeys((*usual, *others)) if one != name)
            self._one |= dict.fromkeys(assets, Asset("host", name, aliases=aliases))
            if len({one for asset in assets if address(asset.name) for one in self._names(asset)[:1]}) > 1:
                self._shared.add(name)

    def _gather_images(self, images: list[Asset]) -> None:
        """A tag may have been moved to a new build, so an image keeps the digests that its own source gave."""
        tagged = [asset for asset in images[::-1] if asset.version and asset.aliases and not asset.purl]
        by_digest = {digest: asset for asset in tagged for digest in asset.aliases}
        by_tag: dict[tuple[str, str], list[Asset]] = defaultdict(list)
        for asset in tagged:
            by_tag[asset.name, asset.version].append(asset)
        for asset in images:
            same = [by_digest[digest] for digest in asset.aliases if digest in by_digest] if not asset.version else []
            if known := same or (not asset.aliases and by_tag[asset.name, asset.version]):
                self._one[asset] = known[0]._replace(aliases=tuple(sorted({*known[0].aliases, *asset.aliases})))


def _whole_names(names: Iterable[str]) -> dict[str, str]:
    """For each short name that only one full name starts with, that full name."""
    whole: dict[str, set[str]] = defaultdict(set)
    for name in names:
        if "." in name and not address(name):
            whole[name.partition(".")[0]].add(name)
    return {short: min(found) for short, found in whole.items() if len(found) == 1}
