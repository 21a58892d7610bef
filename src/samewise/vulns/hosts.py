"""Hosts and their ports, however a scanner spells them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from ipaddress import ip_address
from unicodedata import normalize

from samewise.vulns.report import UNCLEARED, Asset, Finding

PORT = re.compile(r"\d+(?:/\w+)?")
_SPELLED = re.compile(
    r"(?:(?P<scheme>\w+)://(?:[^/@]*@)?)?(?P<host>\[[^]]+\]|[^\s:/?#]+)(?::(?P<port>\d+(?:/(?:tcp|udp|sctp)\b)?))?"
    r"(?(scheme)(?:[/?#]\S*)?)(?: \((?P<name>[^()]+)\))?",
    re.IGNORECASE,
)
_USUAL_PORTS = {"http": "80", "https": "443"}


@lru_cache(maxsize=1 << 16)
def host(*names: str) -> Asset:
    """One host with all these names and addresses. It goes by its first address, if it has one."""
    known = dict.fromkeys(address(name) or name.strip().rstrip(".").lower() for name in names)
    first, *others = sorted(filter(None, known), key=lambda name: not address(name)) or [""]
    return Asset("host", first, aliases=tuple(others)) if first else Asset()


@lru_cache(maxsize=1 << 16)
def address(name: str) -> str:
    """An IP address in its standard spelling. Empty for anything else."""
    try:
        found = ip_address(name.strip().strip("[]"))
    except ValueError:
        return ""
    return str(getattr(found, "ipv4_mapped", None) or found)


@lru_cache(maxsize=4096)
def service(port: str, protocol: str = "") -> str:
    """443/tcp, from a port as spreadsheets leave it. Empty for port 0, which stands for the whole host."""
    found = re.fullmatch(r"0*([1-9]\d*)(?:[.,]0+)?(?:\s*/\s*(\w+))?", normalize("NFKC", port).strip())
    return f"{found[1]}/{normalize('NFKC', found[2] or protocol).lower()}".rstrip("/. ") if found else ""


def endpoint(asset: Asset, port: str = "") -> str:
    """10.0.0.7:443/tcp (mail.example.org), with as much of it as is known."""
    name = f"{f'[{asset.name}]' if ':' in asset.name else asset.name}:{port}" if port else asset.name
    return f"{name} ({asset.aliases[0]})" if asset.aliases else name


@lru_cache(maxsize=1 << 16)
def parse_endpoint(text: str) -> tuple[Asset, str]:
    """The host and the port in what `endpoint` wrote, or in a URL."""
    if not (found := _SPELLED.fullmatch(text.strip())):
        bare, _, name = text.removesuffix(")").partition(" (")  # IPv6 without a port
        return host(bare, name), ""
    scheme = (found["scheme"] or "").lower()
    port = service(found["port"] or _USUAL_PORTS.get(scheme, ""), "tcp" if scheme else "")
    return host(found["host"], found["name"] or ""), port


def open_hosts(findings: Iterable[Finding]) -> list[str]:
    """Each host that has the flaw, once for each of its ports."""
    on_hosts = (one for one in findings if one.asset.kind == "host" and one.state in UNCLEARED)
    return sorted(
        {endpoint(one.asset, port) for one in on_hosts for port in [*filter(PORT.fullmatch, one.locations)] or [""]}
    )
