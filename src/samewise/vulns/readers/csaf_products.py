"""The product tree of a CSAF document."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from samewise.vulns.packages import DISTRIBUTED, identified, scheme_of
from samewise.vulns.readers.formats import Json
from samewise.vulns.report import Asset, Product
from samewise.vulns.versions import ALL_VERSIONS


class Entry(NamedTuple):
    """One product id: as a report lists it, and as a statement holds for it."""

    product: Product
    asset: Asset
    platform: Asset = Asset()


def products_of(tree: Json) -> dict[str, Entry]:
    products = dict(_entry(full, Product("", ""), "") for full in tree.get("full_product_names", ()))
    products.update(_leaves(tree.get("branches", ()), Product("", ""), ""))
    for relationship in tree.get("relationships", ()):
        _combine(
            products, relationship, relationship["product_reference"], relationship["relates_to_product_reference"]
        )
    for path in tree.get("product_paths", ()):  # CSAF 2.1
        _combine(products, path, path["beginning_product_reference"], path["subpaths"][-1]["next_product_reference"])
    return products


def _combine(products: dict[str, Entry], relationship: Json, part: str, whole: str) -> None:
    """The component is what has the flaw, and only on that platform."""
    name, own = _entry(relationship["full_product_name"], Product("", ""), "")
    component, platform = products.get(part, own), products.get(whole, own).asset
    # No scanner names a platform as its vendor does, but one build of a distribution's package is made for just one.
    is_build = scheme_of(component.asset) in DISTRIBUTED and component.asset.version and not platform.purl
    products[name] = component._replace(platform=Asset() if is_build else platform)


def _leaves(branches: Iterable[Json], above: Product, version: str) -> Iterator[tuple[str, Entry]]:
    for branch in branches:
        category, name, here, exactly = branch.get("category"), branch.get("name", ""), above, version
        if category == "vendor":
            here = above._replace(vendor=name)
        elif category in ("product_family", "product_name"):
            here = above._replace(name=name if above.name in name else f"{above.name} {name}")
        elif category in ("product_version", "product_version_range"):
            exactly = ALL_VERSIONS if name == "vers:all/*" else name.removeprefix("vers:all/")
            here = above._replace(versions=(exactly,))
        elif category in ("service_pack", "patch_level"):
            exactly = f"{version} {name}".strip()
        if product := branch.get("product"):
            yield _entry(product, here, exactly)
        yield from _leaves(branch.get("branches", ()), here, exactly)


def _entry(full: Json, product: Product, version: str) -> tuple[str, Entry]:
    name = product.name or full["name"]
    asset = Asset("product", name, version if version != name else "", product.vendor)
    if helper := full.get("product_identification_helper"):
        # Beside a package URL, the "version" of a distribution's package is its whole file name.
        version = "" if re.match(r"[a-z][\w+.-]*-\d|[a-z][\w-]*$", asset.version, re.IGNORECASE) else asset.version
        purls = [*filter(None, [helper.get("purl")]), *helper.get("purls", ())]
        asset = identified([*purls, helper.get("cpe", "")], asset._replace(version=version) if purls else asset)
        if asset.purl and (epoch := re.search(rf"-(\d+:){re.escape(asset.version)}", full["name"])):
            asset = asset._replace(version=epoch[1] + asset.version)  # which package URLs often lack
    is_package = asset.kind == "package" and not product.name
    listed = Product(product.vendor, asset.name, (asset.version,)) if is_package else product._replace(name=name)
    return full["product_id"], Entry(listed, asset)
