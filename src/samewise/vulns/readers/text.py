"""Free text: an advisory saved as a text file or a web page, or the body of a mail."""

from __future__ import annotations

import re
from html.parser import HTMLParser
from typing import Any

from samewise.vulns.citations import cwe_ids, urls
from samewise.vulns.cvss import ratings_in
from samewise.vulns.readers.fields import content_id, day, make_report
from samewise.vulns.report import Report

_LABELS = {
    "title": "title|subject|advisory title|exploit title",
    "vendor": "vendor|manufacturer",
    "product": "products?|software|package|affected (?:products?|software|packages?)",
    "version": r"versions?|(?:affected|vulnerable) versions?|versions? affected",
    "credit": "credits?|(?:discovered|found|reported) by|discoverer|exploit author",
    "published": "date|published|(?:release|publication|disclosure) date",
}
_LABELLED = re.compile(
    rf"^[ \t#*-]{{0,8}}(?:{'|'.join(f'(?P<{field}>{labels})' for field, labels in _LABELS.items())})"
    r"(?:\(s\))?[ \t*.]{0,30}:[ \t*]*(?P<value>\S.*)",
    re.IGNORECASE | re.MULTILINE,
)
_HEADLINE = re.compile(r"[\s=#*-]*+(.{1,200})(?:\Z|\n(?=[ \t]*(?:\n|[=~-]{3}|[\w ]{2,30}:)))")
_BLOCKS = ("p", "div", "h1", "h2", "h3", "title")


def text_report(text: str) -> Report:
    text = re.sub(r"\r\n?", "\n", text).strip()
    headline = _HEADLINE.match(text)
    title = next((line["value"] for line in _LABELLED.finditer(text) if line["title"]), "")
    if headline and not title and not _LABELLED.match(text):
        title, text = headline[1], text[headline.end() :].lstrip("=~-\n")
    return prose_report(f"text:{content_id(title, text)}", title, text, source="text")


def prose_report(id: str, title: str, body: str, **fields: Any) -> Report:
    """A report with what the text states beyond doubt: lines such as `Product: ...`, vectors, CWE ids and links."""
    stated: dict[str, list[str]] = {field: [] for field in _LABELS}
    for line in _LABELLED.finditer(body):
        stated[next(field for field in _LABELS if line[field])].append(line["value"])
    return make_report(
        id,
        title,
        body,
        **{field: stated[field] for field in ("vendor", "product", "version", "credit")},  # type: ignore[arg-type]
        published=next(filter(None, map(day, stated["published"])), None),
        cwe=cwe_ids(f"{title}\n{body}"),
        cvss=ratings_in(body),
        references=urls(body),
        **fields,
    )


def html_text(html: str) -> str:
    parser = _Page()
    parser.feed(re.sub(r"<(?![^<>]*>)", "&lt;", html))  # the parser takes quadratic time over tags that never close
    parser.close()
    return "".join(parser.parts)


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.parts.append("\n\n" if tag in _BLOCKS else "\n" if tag in ("br", "tr", "li") else " " * (tag == "td"))

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style"):
            self.parts.append(data)
