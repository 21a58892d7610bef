"""Telling a document's kind from its content, and handing each of its records to that kind's reader."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Any

from samewise.core.errors import InputError
from samewise.vulns.archives import Document
from samewise.vulns.readers.copies import Copies
from samewise.vulns.readers.fields import BrokenRecord
from samewise.vulns.readers.formats import XML_ROOTS, Format, format_of
from samewise.vulns.readers.lists import Lists
from samewise.vulns.readers.plain import Doubts, plain_report
from samewise.vulns.report import Problem, Report
from samewise.vulns.sources import Record, records_of

if TYPE_CHECKING:
    from samewise.io.readers.table import Table

_JSON = re.compile(rb'\{\s*(?:["\'}]|\Z)|\[\s*(?:[\[{\]"]|\Z)|[^\n]*\n\{"')
_MARKUP = re.compile(rf"<(?:\?xml|!DOCTYPE|(?:{'|'.join(XML_ROOTS)})\b)".encode(), re.IGNORECASE)
_HTML = re.compile(rb"<(?:!DOCTYPE html|html)", re.IGNORECASE)
_MAIL_HEAD = re.compile(rb"(?:From \S[^\n]*\n)?((?:[!-9;-~]+:[^\n]*\n(?:[ \t][^\n]+\n)*+)++)")
# What a record of the wrong shape raises in a reader that takes its shape for granted.
_MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError)


@dataclass
class Collector:
    """Takes documents and records of any kind, and keeps their reports and their faults."""

    encoding: str | None = None
    copies: Copies = field(default_factory=Copies)
    lists: Lists = field(default_factory=Lists)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on what files hold or lack besides their records
    doubts: dict[str, Doubts] = field(default_factory=lambda: defaultdict(Doubts))  # by file

    def document(self, document: Document) -> None:
        head = document.head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
        if self.lists.take(document, self.problems):
            return
        if _JSON.match(head) or (head and re.search(r"\.(?:nd)?jsonl?(?:\.\w+)?$", document.name) and b"{" in head):
            for record in records_of(document, self.problems, self.encoding):
                self.record(record)
        elif _MARKUP.match(head) and not _HTML.search(head):
            self._xml(document)
        else:
            self._whole(document.read(), document.name, is_page=bool(_HTML.search(head)))

    def record(self, record: Record) -> None:
        value, file, place = record
        if known := format_of(value):
            self._entries(known, value, file, place)
        else:
            self._attempt(file, place, "report", plain_report, value, self.doubts[file], place)

    def tables(self, tables: Iterable[Table]) -> None:
        from samewise.vulns.readers.tables import table_reports, without_totals

        for table in map(without_totals, tables):
            self.notes += table.notes
            if table.sheet and not table.notes:
                self.notes.append(f"{table.name}: read the sheet {table.sheet!r}.")
            for found, place in table_reports(table, self.doubts[table.name]):
                if isinstance(found, Report):
                    self._keep(found, table.name, place)
                else:
                    self.problems.append(Problem(table.name, place, str(found)))

    def _entries(self, known: Format, document: Any, file: str, place: str) -> None:
        number = 0
        try:
            for entry in known.entries(document):
                if isinstance(entry, str):
                    self.notes.append(f"{file or place}: {entry}")
                else:
                    number += 1
                    where = place if known.is_single else f"{place}, entry {number}".lstrip(", ")
                    self._attempt(file, where, known.name, entry)
        except (InputError, *_MISSHAPEN) as error:
            self.problems.append(Problem(file, place, _cause(error, known.name)))

    def _xml(self, document: Document) -> None:
        from samewise.vulns.readers.markup import elements

        first, around = next(rest := elements(document.stream))
        if not (known := XML_ROOTS.get((around or [first])[0].tag)):
            raise InputError("is XML, but no report that samewise knows", "Export it as CSV, or save its text.")
        self._entries(known, chain([(first, around)], rest), document.name, "")

    def _whole(self, raw: bytes, file: str, *, is_page: bool) -> None:
        from samewise.io.readers.streams import decode
        from samewise.vulns.readers import mail, tables, text

        if raw.startswith(b"PK\x03\x04"):
            return self.tables(tables.workbook_tables(raw, file))
        if raw.startswith((b"PAR1", b"ARROW1")):
            return self.tables([tables.columnar_table(raw, file)])
        if raw.startswith(b"%PDF"):
            raise InputError("is not text", "Save the report as text, or leave this file out.")
        # The parts of a mail declare their own encodings, unless an editor has saved it anew.
        content = "" if _is_mail(raw) else decode(raw, file, self.encoding).replace("\0", "")
        if _is_mail(mailbox := content.encode() or raw):
            for message, place in mail.messages(mailbox.lstrip()):
                self._attempt(file, place, "mail", mail.mail_report, message)
            return None
        if not content.strip():
            raise InputError("the file is empty", "Export it again, or leave it out.")
        if found := tables.delimited_tables(content, file):
            return self.tables(found)
        if re.search(r"\.[ct]sv(?:\.\w+)?$", file, re.IGNORECASE):  # one report of free text would hide the mistake
            raise tables.no_header()
        return self._attempt(file, "", "text", text.text_report, text.html_text(content) if is_page else content)

    def _attempt(self, file: str, place: str, kind: str, reader: Callable[..., Report | None], *arguments: Any) -> None:
        try:
            if report := reader(*arguments):
                self._keep(report, file, place)
        except (InputError, *_MISSHAPEN) as error:
            self.problems.append(Problem(file, place, _cause(error, kind)))

    def _keep(self, report: Report, file: str, place: str) -> None:
        # Nobody else holds the new report yet, and a copy would cost a fifth of the time of reading it.
        object.__setattr__(report, "file", file)
        object.__setattr__(report, "place", place)
        self.copies.add(report)


def _cause(error: Exception, kind: str) -> str:
    if isinstance(error, BrokenRecord | InputError):
        return str(error)
    cause = f"it lacks {error}" if isinstance(error, KeyError) else "a field holds the wrong kind of value"
    return f"is a broken {kind} ({cause}). Check it against its format."


def _is_mail(raw: bytes) -> bool:
    head = _MAIL_HEAD.match(raw[: 1 << 16].lstrip() + b"\n")
    names = set(re.findall(rb"(?m)^([\w-]+):", head[1].lower())) if head else set()
    return len(names & {b"from", b"to", b"subject", b"message-id", b"received", b"mime-version"}) > 1
