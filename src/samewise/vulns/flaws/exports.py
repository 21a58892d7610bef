"""Flaws as JSON Lines, a page, a table, OSV, STIX or OpenVEX."""

from __future__ import annotations

import zipfile
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from itertools import chain
from typing import Any

import orjson

from samewise.core.errors import InputError
from samewise.io.writers.formats import TABLE_FORMATS, Output, check_output
from samewise.io.writers.tables import opened, write_table
from samewise.vulns.flaws import FLAW_FORMATS
from samewise.vulns.flaws.flaw import Flaw
from samewise.vulns.flaws.openvex import openvex_document
from samewise.vulns.flaws.osv import osv_record
from samewise.vulns.flaws.stix import stix_bundle
from samewise.vulns.flaws.table import flaw_table

Json = dict[str, Any]


def write_flaws(flaws: Sequence[Flaw], gone: Sequence[Json], path: Output) -> None:
    """JSON Lines keep all that is `gone`, so that its return is known. People see only what has just gone."""
    ending = check_output(path, FLAW_FORMATS)
    listed = chain((flaw.to_dict(with_files=True) for flaw in flaws), (old for old in gone if old["change"]))
    if ending in TABLE_FORMATS:
        from samewise.io.writers.workbook import MAX_CELL_CHARACTERS

        return write_table(flaw_table([*listed], MAX_CELL_CHARACTERS if ending == ".xlsx" else None), path)
    with opened(path) as stream:
        if ending == ".html":
            from samewise.vulns.flaws.page import page

            stream.write(page([*listed]).encode())
        elif ending == ".stix.json":
            stream.write(_indented(stix_bundle(flaws)))
        elif ending == ".openvex.json":
            stream.write(_indented(_openvex(flaws, path)))
        elif ending == ".osv.json":
            stream.write(_indented([osv_record(flaw) for flaw in flaws]))
        elif ending == ".osv.zip":
            stream.write(_zipped(map(osv_record, flaws)))
        elif ending == ".osv.jsonl":
            stream.writelines(_lines(map(osv_record, flaws)))
        else:
            stream.writelines(_lines(chain(map(Flaw.to_dict, flaws), gone)))
    return None


def _openvex(flaws: Sequence[Flaw], path: Output) -> Json:
    if not (document := openvex_document(flaws))["statements"]:
        cause = "was not written: OpenVEX needs a statement, and no report has a finding on an asset or a package"
        raise InputError(cause, "Add a scan or a VEX document to the reports, or choose another format.", file=path)
    return document


def _lines(records: Iterable[Json]) -> Iterator[bytes]:
    return (orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in records)


def _indented(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def _zipped(records: Iterable[dict[str, Any]]) -> bytes:
    """A file for each record, as OSV's databases publish them. ZipInfo's fixed date keeps the bytes the same."""
    with zipfile.ZipFile(content := BytesIO(), "w") as archive:
        for record in records:
            archive.writestr(zipfile.ZipInfo(f"{record['id']}.json"), _indented(record), zipfile.ZIP_DEFLATED)
    return content.getvalue()
