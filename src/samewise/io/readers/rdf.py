"""RDF in any syntax into batches of statements."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate, islice

import numpy as np
import polars as pl

from samewise.core.columns.texts import Texts
from samewise.core.errors import InputError
from samewise.core.files import FilePath
from samewise.io.readers import kernels
from samewise.io.readers.blank_nodes import with_stable_labels
from samewise.io.readers.nesting import MAX_NESTING, check_json_nesting, checked_xml, read_declared_text, too_deep
from samewise.io.readers.streams import empty_file, format_suffix, huge_cell, line_blocks, read_text
from samewise.io.readers.triples import STATEMENT_SCHEMA, Statements

SYNTAXES = {
    ".nt": "N-Triples",
    ".ntriples": "N-Triples",
    ".nq": "N-Quads",
    ".nquads": "N-Quads",
    ".ttl": "Turtle",
    ".turtle": "Turtle",
    ".trig": "TriG",
    ".rdf": "RDF/XML",
    ".owl": "RDF/XML",
    ".xml": "RDF/XML",
    ".jsonld": "JSON-LD",
}
_PARSER_EXTENSIONS = {"N-Triples": "nq", "N-Quads": "nq", "Turtle": "ttl", "TriG": "trig", "RDF/XML": "rdf"}
_COMMENTS = re.compile(r"\A(?:\s++|#[^\n]*+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*)?>)*+", re.DOTALL)
_STARTS = {
    "OWL/XML": r"<(\w+:)?Ontology\s(?![^>]*rdf:about)",
    "RDF/XML": r"\Z|<[!?]|<[\w.-]+(:[\w.-]+)?(\s|/>|>\s*</?[\w.-]+(:[\w.-]+)?(\s|/>))",
    "JSON-LD": r"\{|\[\s*\{",
    "OWL's functional syntax": r"(Prefix|Ontology)\s*\(",
    "OWL's Manchester syntax": r"(Prefix|Ontology):",
    "the OBO format": r"format-version:",
}
_HEAD_CHARACTERS = 2**16
_BATCH = 100_000

Statement = tuple[str, str, str | None, str | None, str | None, str | None]


def read_statements(path: FilePath, encoding: str | None = None) -> Iterator[Statements]:
    """A batch at a time. Named graphs are read as one."""
    syntax = SYNTAXES[format_suffix(path)]
    if syntax in ("N-Triples", "N-Quads"):
        for line, block in line_blocks(path, encoding):
            yield from _line_statements(block, syntax, path, line)
    else:
        yield document_statements(*read_document(path, encoding), path)


def read_document(path: FilePath, encoding: str | None) -> tuple[str, str]:
    """The text and its syntax. Editors save ontologies in any syntax as .owl or .rdf, so there the text decides."""
    if (syntax := SYNTAXES[format_suffix(path)]) != "RDF/XML":
        return read_text(path, encoding), syntax
    text = read_declared_text(path, encoding)
    start = _COMMENTS.sub("", text[:_HEAD_CHARACTERS])
    syntax = next((name for name, pattern in _STARTS.items() if re.match(pattern, start)), "Turtle")
    if syntax not in SYNTAXES.values():
        remedy = "Save it as RDF/XML or Turtle, with Protégé's Save as or with `robot convert`."
        raise InputError(f"is in {syntax}, which samewise does not read", remedy, file=path)
    return (checked_xml(text, path) if syntax == "RDF/XML" else text), syntax


def document_statements(text: str, syntax: str, path: FilePath) -> pl.DataFrame:
    if syntax == "JSON-LD":
        if not text.strip():
            raise empty_file(path)
        check_json_nesting(text, path)
    return with_stable_labels(_parsed(text, syntax, path), text)


def _line_statements(text: bytes, syntax: str, path: FilePath, first_line: int) -> Iterator[Statements]:
    """Lines without escapes or odd spacing, which are nearly all, are split in place; the parser gets the rest."""
    terms, (lines, starts, ends) = kernels.split_lines(text)
    yield [Texts(np.frombuffer(text, np.uint8), *term) for term in terms]
    if len(lines):
        others = b"".join(text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True))
        yield _parsed(others.decode(), syntax, path, pl.Series(lines + first_line))


def _parsed(text: str, syntax: str, path: FilePath, line_numbers: pl.Series | None = None) -> pl.DataFrame:
    if syntax not in ("RDF/XML", "JSON-LD"):
        _check_quoted_triples(text, path)
    statements = _statements(text, syntax)
    frames = [pl.DataFrame(schema=STATEMENT_SCHEMA)]
    try:
        while batch := list(islice(statements, _BATCH)):
            frames.append(
                pl.DataFrame(dict(zip(STATEMENT_SCHEMA, zip(*batch, strict=True), strict=True)), STATEMENT_SCHEMA)
            )
    except SyntaxError as error:
        raise _syntax_error(error, syntax, path, line_numbers) from error
    except MemoryError as error:
        if "buffer" not in str(error):
            raise
        raise huge_cell(path, None) from error
    return pl.concat(frames)


def _statements(text: str, syntax: str) -> Iterator[Statement]:
    from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, parse

    # Lenient, because real dumps hold IRIs that are relative or have a space in them.
    quads = parse(text, RdfFormat.from_extension(_PARSER_EXTENSIONS.get(syntax, "jsonld")), lenient=True)
    for quad in quads:
        node, predicate, term = quad.subject, quad.predicate.value, quad.object
        subject = node.value if isinstance(node, NamedNode) else str(node)
        if isinstance(term, Literal):
            yield subject, predicate, None, term.value, term.datatype.value, term.language
        elif isinstance(term, NamedNode):
            yield subject, predicate, term.value, None, None, None
        elif isinstance(term, BlankNode):
            yield subject, predicate, str(term), None, None, None


def _check_quoted_triples(text: str, path: FilePath) -> None:
    if text.count("<<") > MAX_NESTING:
        marks = re.findall(r"""(?s)<<|>>|<[^<>\s]*>|"{3}.*?"{3}|"(?:[^"\\\n]++|\\.)*+"?|#[^\n]*""", text)
        if max(accumulate((mark == "<<") - (mark == ">>") for mark in marks)) > MAX_NESTING:
            raise too_deep(path, None)


def _syntax_error(error: SyntaxError, syntax: str, path: FilePath, line_numbers: pl.Series | None) -> InputError:
    if "LoadDocumentCallback" in error.msg:
        cause = "its @context is a remote document, and those are never fetched"
        return InputError(cause, "Put the context itself in the file, or convert the file to N-Triples.", file=path)
    line = error.lineno
    if line and line_numbers is not None:
        if error.offset == 1 and "followed by a dot" in error.msg:  # missed only when the next statement starts
            line = max(line - 1, 1)
        line = line_numbers[min(line, len(line_numbers)) - 1]
    reason = re.sub(r"^Parser error (at|between) line [^:]*: ", "", error.msg)[:200]
    remedy = "Mend it or, if the file is cut off, export it again. The file's extension must name its format."
    return InputError(f"is not valid {syntax}: {reason}", remedy, file=path, place=f"line {line}" if line else None)
