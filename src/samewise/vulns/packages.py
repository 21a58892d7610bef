"""Packages, images and repositories as Assets, from the names that tools and package URLs give them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote, unquote

from packageurl import PackageURL

from samewise.vulns.catalog.cpe import parse_cpe
from samewise.vulns.hosts import host
from samewise.vulns.report import Asset

# A package URL's type (with the namespace, for a distribution), OSV's name for it, and what scanners call it.
_ECOSYSTEMS = {
    "npm": ("npm", "yarn pnpm bun node-pkg"),
    "pypi": ("PyPI", "pip python pipenv poetry uv python-pkg"),
    "maven": ("Maven", "jar pom gradle sbt java-archive jenkins-plugin"),
    "golang": ("Go", "gomod gobinary go-module gomodules golangdep"),
    "cargo": ("crates.io", "rust rustbinary rust-crate"),
    "gem": ("RubyGems", "bundler gemspec"),
    "composer": ("Packagist", "php-composer composer-vendor"),
    "nuget": ("NuGet", "dotnet dotnet-core packages-props paket"),
    "hex": ("Hex", "erlang"),
    "pub": ("Pub", "dart-pub"),
    "swift": ("SwiftURL", ""),
    "conan": ("ConanCenter", ""),
    "cran": ("CRAN", "r-package"),
    "hackage": ("Hackage", ""),
    "github": ("GitHub Actions", "actions github-action"),
    "deb/debian": ("Debian", ""),
    "deb/ubuntu": ("Ubuntu", ""),
    "deb/echo": ("Echo", ""),
    "apk/alpine": ("Alpine", ""),
    "apk/alpaquita": ("Alpaquita", ""),
    "apk/chainguard": ("Chainguard", ""),
    "apk/minimos": ("MinimOS", ""),
    "apk/wolfi": ("Wolfi", ""),
    "rpm/redhat": ("Red Hat", "rhel"),
    "rpm/almalinux": ("AlmaLinux", "alma"),
    "rpm/rocky": ("Rocky Linux", "rocky-linux rockylinux"),
    "rpm/suse": ("SUSE", "sles"),
    "rpm/opensuse": ("openSUSE", "opensuse-leap opensuse-tumbleweed"),
    "rpm/mageia": ("Mageia", ""),
    "rpm/openeuler": ("openEuler", ""),
    "rpm/photon": ("Photon OS", ""),
    "rpm/amazon": ("", "amzn"),
    "rpm/azurelinux": ("", "cbl-mariner mariner"),
    "rpm/centos": ("", ""),
    "rpm/fedora": ("", ""),
    "rpm/oracle": ("", "ol"),
    **dict.fromkeys(("deb", "apk", "rpm", "alpm"), ("", "")),
}
_KNOWN_AS = {
    name.lower(): kind
    for kind, (osv, others) in _ECOSYSTEMS.items()
    for name in (kind.rpartition("/")[2], osv, *others.split())
    if name
}
DISTRIBUTED = ("deb", "apk", "rpm", "alpm")
_DISTRIBUTIONS_ADVISORY = re.compile(
    r"(?:DSA|DLA|DTSA|USN|LSN|RH[SBE]A|R[LX]SA|AL[SBE]A|ELSA|ALAS\w*|GLSA|MGASA|OESA|(?:open)?SUSE-\w+|\w+-CVE)-"
)
_DIGEST = re.compile(r"sha256:[0-9a-f]+")
_OWN_IRI = re.compile(r"urn:samewise:(host|repository|product|package):([^@]+)(?:@(.+))?")


@lru_cache(maxsize=1 << 16)
def parse_purl(text: str) -> PackageURL | None:
    try:
        return PackageURL.from_string(text) if text else None
    except ValueError:
        return None


@lru_cache(maxsize=1 << 16)
def package(name: str, version: str = "", ecosystem: str = "", purl: str = "", *aliases: str) -> Asset:
    """Named as its ecosystem names it, so that two tools agree. A package URL says more than the other values."""
    if not (url := parse_purl(purl) or _made_purl(name.strip(), version, ecosystem)):
        return Asset("package", name.strip(), version.strip(), aliases=aliases) if name.strip() else Asset()
    namespace = None if url.type in (*DISTRIBUTED, "generic") else url.namespace
    name = (":" if url.type == "maven" else "/").join(filter(None, (namespace, url.name)))
    version, epoch = url.version or version.strip(), dict(url.qualifiers).get("epoch")
    version = f"{epoch}:{version}" if epoch and version and ":" not in version else version
    return Asset("package", name, version, purl=url.to_string(), aliases=aliases)


def image(reference: str, *digests: str) -> Asset:
    """From `registry/name:tag@digest`, or as much of it as is given. Docker Hub's names are short, as people type."""
    known = tuple(sorted({digest for text in (reference, *digests) for digest in _DIGEST.findall(text)}))
    name, tag = re.split(r":(?=[^/]*$)|$", _DIGEST.sub("", reference).strip("@ "), maxsplit=1)
    name = re.sub(r"^(?:(?:index\.|registry-1\.)?docker\.io/)?(?:library/)?", "", name.lower())
    if not name:
        return Asset("image", known[0], aliases=known) if known else Asset()
    return Asset("image", name, tag or ("" if "@" in reference else "latest"), aliases=known)


def repository(place: str) -> Asset:
    """From a URL or a folder. `.` names none."""
    name = re.sub(r"^\w[\w+]*://(?:[^/@]*@)?|^git@", "", place.strip().replace("\\", "/"))
    name = (name.replace(":", "/", 1) if place.startswith("git@") else name).removeprefix("./").rstrip("/")
    return Asset("repository", name.removesuffix(".git")) if name.strip("./") else Asset()


def identified(identifiers: Iterable[str], unless: Asset = Asset()) -> Asset:  # noqa: B008
    """What package URLs, CPE names, digests or IRIs stand for. Without a package URL, `unless` comes first."""
    names = tuple(dict.fromkeys(filter(None, identifiers)))
    others = tuple(name for name in names if not parse_purl(name))
    if url := next(filter(None, map(parse_purl, names)), None):
        if url.type in ("oci", "docker"):
            return _image_of(url, others)
        return package("", unless.version, "", url.to_string(), *others)
    if unless or not names:
        return unless._replace(aliases=(*unless.aliases, *others))
    if cpe := next((cpe for cpe in map(parse_cpe, names) if cpe and cpe[1]), None):
        return Asset("product", cpe[1], cpe[2], cpe[0], aliases=others)
    if own := _OWN_IRI.fullmatch(names[0]):
        kind, name, version = (unquote(part or "") for part in own.groups())
        return host(name) if kind == "host" else Asset(kind, name, version)
    if re.match(r"\w[\w+]*://|git@", names[0]):
        return repository(names[0])._replace(aliases=others)
    is_image = _DIGEST.search(names[0]) or re.fullmatch(r"[\w.:/-]+:\w[\w.-]*", names[0])
    return image(*names) if is_image and not names[0].startswith("urn:") else Asset("product", names[0], aliases=others)


def iri(asset: Asset) -> str:
    """What `identified` reads back: a package URL where there can be one."""
    if asset.kind == "image":
        known = {"repository_url": asset.name, "tag": asset.version} if not _DIGEST.match(asset.name) else {}
        digest = next(filter(_DIGEST.match, asset.aliases), None)
        return PackageURL("oci", None, asset.name.rpartition("/")[2] if known else "image", digest, known).to_string()
    version = f"@{quote(asset.version, safe='')}" if asset.version else ""
    return asset.purl or f"urn:samewise:{asset.kind}:{quote(asset.name)}{version}"


def scheme_of(asset: Asset) -> str:
    """The type of its package URL, which says how its versions are ordered."""
    return url.type if (url := parse_purl(asset.purl)) else ""


def scheme_named(ecosystem: str) -> str:
    return _kind(ecosystem).partition("/")[0]


def distribution(url: PackageURL) -> str:
    """One spelling for redhat and rhel."""
    return _kind(url.namespace or "").partition("/")[2] or url.namespace or ""


def release_of(url: PackageURL) -> list[str]:
    """The numbers of the distribution's release, which one tool writes `alpine-3.10.9` and another `3.10.9`."""
    return re.findall(r"\d+", dict(url.qualifiers).get("distro", ""))


def osv_ecosystem(asset: Asset) -> str:
    """Empty where OSV has none."""
    if not (url := parse_purl(asset.purl)):
        return ""
    name = _ECOSYSTEMS.get(f"{url.type}/{distribution(url)}" if url.type in DISTRIBUTED else url.type, [""])[0]
    spelled = {"Debian": "Debian:{}", "Alpine": "Alpine:v{}.{}", "Ubuntu": "Ubuntu:{}.{}"}.get(name, name)
    return spelled.format(*release_of(url)) if len(release_of(url)) >= spelled.count("{") else name


def is_distributions_advisory(name: str, ecosystems: Iterable[str] = ()) -> bool:
    schemes = {scheme_named(ecosystem) for ecosystem in ecosystems}
    return bool(_DISTRIBUTIONS_ADVISORY.match(name)) or (bool(schemes) and schemes <= set(DISTRIBUTED))


def _kind(ecosystem: str) -> str:
    return _KNOWN_AS.get(ecosystem.partition(":")[0].strip().lower(), "")


def _made_purl(name: str, version: str, ecosystem: str) -> PackageURL | None:
    kind, _, maker = _kind(ecosystem).partition("/")
    namespace, _, last = (name.replace(":", "/") if kind == "maven" else name).strip("/").rpartition("/")
    if not kind or not last:
        return None
    release = re.search(r":v?(\d[\d.]*)", ecosystem) if maker else None
    qualifiers = {"distro": f"{maker}-{release[1]}"} if release else None
    return parse_purl(PackageURL(kind, maker or namespace or None, last, version.strip(), qualifiers).to_string())


def _image_of(url: PackageURL, others: tuple[str, ...]) -> Asset:
    qualifiers, version = dict(url.qualifiers), url.version or ""
    place = re.sub(r"^\w+://", "", qualifiers.get("repository_url", "")).rstrip("/")
    name = "/".join(filter(None, (url.namespace, url.name)))
    name = place if place == name or place.endswith(f"/{name}") else f"{place}/{name}".lstrip("/")
    found = image(name, version, *others)
    tag = qualifiers.get("tag") or ("" if _DIGEST.match(version) else version)
    return found._replace(version=tag, purl=url.to_string())
