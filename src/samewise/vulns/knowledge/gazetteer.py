"""The vendors, products and versions that the catalogue knows, and finding them in text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import polars as pl

from samewise.vulns.knowledge.words import WORD, is_ordinary, squeezed, words

_LONGEST_NAME = 7  # words
_JOINT = re.compile(r"[ \n]*[-_./&+'’]?[ \n]*")
_VERSION_FOLLOWS = re.compile(r",? (?:versions?\b|before\b|prior to|through\b|up to|<|[vV]?\d+\.\d)")
_OPENS_SENTENCE = re.compile(r"(?:\A|[.:!?\n])\s*\Z")
_COMPANY = re.compile(r"(?:,? (?:Inc|LLC|Ltd|GmbH|AG|Co|Corp|Corporation|Electric|Electronics|Technologies)\b\.?)+")
_NEXT_NAME_WORD = re.compile(r" (?![vV]?\d+\.|[Vv]ersions?\b|CVE-)[A-Z0-9][\w/+-]*")


class Mention(NamedTuple):
    start: int
    end: int
    key: str


class Found(NamedTuple):
    vendors: list[str]
    products: list[tuple[str, str]]  # each with its vendor, if that is known


@dataclass(frozen=True, eq=False)
class Gazetteer:
    """`names` is `Catalog.names()`: vendor, product, number of CVEs, versions."""

    names: pl.DataFrame

    def find(self, text: str) -> Found:
        """Thousands of products are named by ordinary words, so a name counts only with its vendor or by its shape."""
        mentions = list(self._mentions(text))
        firms = list(_longest(m for m in mentions if m.key in self._vendors and _is_written_as_name(text, m)))
        named = {firm.key: firm for firm in reversed(firms)}
        vendors = {key: firm for key, firm in named.items() if self._is_vendor(text, firm)}
        in_vendors = {at for firm in firms if firm.key in vendors for at in range(firm.start, firm.end)}
        products: dict[str, tuple[str, str]] = {}
        for mention in _longest(m for m in mentions if m.key in self._makers and m.start not in in_vendors):
            name, distinctive = _spelled(text, mention), _is_distinctive(text, mention)
            maker = next((named[key] for key in self._makers[mention.key] if _vouches(named.get(key), mention)), None)
            if maker and (distinctive or not name.islower()):
                vendors[maker.key] = maker
                products.setdefault(mention.key, (_spelled(text, maker), name))
            elif distinctive:
                products.setdefault(mention.key, (self._usual_maker(mention.key), name))
        served = {vendor for vendor, _ in products.values()}
        for firm in vendors.values():
            if _spelled(text, firm) not in served and (name := _name_after(text, firm.end)):
                products.setdefault(squeezed(name), (_spelled(text, firm), name))  # one that the catalogue lacks
        stated = {_spelled(text, firm) for firm in vendors.values()}
        return Found(sorted(stated or served - {""}), list(products.values()))

    def versions_in(self, text: str, product: str) -> list[str]:
        """Versions of no usual shape (2019, r14b) that the catalogue lists for the product and that follow its name."""
        following = re.findall(rf"{re.escape(product)} (\w[\w.-]*\w|\d)", text)
        known = {
            version for row in self._rows.get(squeezed(product), ()) if following for version in self._versions[row]
        }
        return [version for version in following if version.lower() in known]

    @cached_property
    def _versions(self) -> pl.Series:
        return self.names["versions"]

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, product in enumerate(self.names["product"]):
            rows.setdefault(squeezed(product.removesuffix(" firmware")), []).append(row)
        return {key: found for key, found in rows.items() if len(key) > 1 and not key.isdigit()}

    @cached_property
    def _makers(self) -> dict[str, dict[str, int]]:
        """Of each product, its vendors with their numbers of CVEs."""
        vendors, cves = [_vendor_key(vendor) for vendor in self.names["vendor"]], self.names["cves"].to_list()
        return {
            key: {vendors[row]: cves[row] for row in sorted(rows, key=cves.__getitem__)}
            for key, rows in self._rows.items()
        }

    @cached_property
    def _vendors(self) -> dict[str, str]:
        return {key: vendor for vendor in self.names["vendor"].unique().sort() if len(key := _vendor_key(vendor)) > 1}

    def _is_vendor(self, text: str, mention: Mention) -> bool:
        """A vendor heads a title or stands before a name. One that NVD named after its product means the product."""
        name = _spelled(text, mention)
        if mention.key in self._makers.get(mention.key, ()) or not name[0].isupper():
            return False
        if mention.start == 0:
            return not is_ordinary(mention.key)
        is_own_word = not all(map(is_ordinary, words(name))) and not name.isupper() and mention.key not in self._makers
        return is_own_word and bool(_name_after(text, mention.end))

    def _usual_maker(self, product: str) -> str:
        makers = self._makers[product]
        maker = max(makers, key=makers.__getitem__)
        return self._vendors.get(maker, "") if makers[maker] >= max(3, 0.8 * sum(makers.values())) else ""

    def _mentions(self, text: str) -> Iterator[Mention]:
        tokens = list(WORD.finditer(text))
        lower = [token[0].lower() for token in tokens]
        for first, token in enumerate(tokens):
            key = ""
            if lower[first] in ("a", "an", "the", "in", "on", "to"):
                continue
            for last in range(first, min(first + _LONGEST_NAME, len(tokens))):
                if key and not _JOINT.fullmatch(text, tokens[last - 1].end(), tokens[last].start()):
                    break
                key += lower[last]
                if key in self._makers or key in self._vendors:
                    yield Mention(token.start(), tokens[last].end(), key)


def _vendor_key(vendor: str) -> str:
    return squeezed(vendor.removesuffix(" project"))


def _longest(mentions: Iterable[Mention]) -> Iterator[Mention]:
    end = 0
    for mention in sorted(mentions, key=lambda mention: (mention.start, -mention.end)):
        if mention.start >= end:
            end = mention.end
            yield mention


def _is_written_as_name(text: str, mention: Mention) -> bool:
    return not text[mention.start : mention.end].islower() or not is_ordinary(mention.key)


def _spelled(text: str, mention: Mention) -> str:
    return " ".join(text[mention.start : mention.end].split())


def _vouches(vendor: Mention | None, product: Mention) -> bool:
    """A vendor named by an ordinary word counts only right before its product."""
    if vendor is None or product.start <= vendor.start < product.end:
        return False
    return not is_ordinary(vendor.key) or 0 < product.start - vendor.end < 3


def _is_distinctive(text: str, mention: Mention) -> bool:
    name = text[mention.start : mention.end]
    parts = words(name)
    if _VERSION_FOLLOWS.match(text, mention.end):
        return not (name.islower() and all(map(is_ordinary, parts)))
    if name.islower() or all(is_ordinary(part) or part.isdigit() for part in parts) or is_ordinary(mention.key):
        return False
    if name.isupper() and len(mention.key) < 6:  # mostly a protocol or a file format
        return False
    opens = _OPENS_SENTENCE.search(text[max(0, mention.start - 4) : mention.start])
    return len(parts) > 1 or not name.istitle() or not opens or mention.start == 0


def _name_after(text: str, start: int) -> str:
    end = start = firm.end() if (firm := _COMPANY.match(text, start)) else start
    for _ in range(4):
        if not (word := _NEXT_NAME_WORD.match(text, end)) or (end > start and is_ordinary(word[0][1:].lower())):
            break
        end = word.end()
    name = text[start:end].strip()
    return "" if all(is_ordinary(word) or word.isdigit() for word in words(name)) else name
