"""Each format is read by a tool that is not samewise, and then by samewise itself."""

import csv
import subprocess
import sys
from dataclasses import replace

import openpyxl
import polars as pl
import pyarrow.parquet
import pyoxigraph
import pytest
from click.testing import CliRunner
from sssom.cli import main as sssom_command
from sssom.parsers import parse_alignment_xml, parse_sssom_table

from samewise.core.errors import InputError
from samewise.io.readers import read_links
from samewise.io.writers import LINK_FORMATS, TABLE_FORMATS, check_output, write_alignment
from samewise.io.writers.iris import to_iri

pytestmark = pytest.mark.filterwarnings("ignore:::sssom")

PROMISED = ["left", "right", "rank", "confidence", "decision"]


def written(alignment, path):
    write_alignment(alignment, path)
    return path


def asserted(alignment):
    """The matches as IRIs, each with its confidence."""
    rows = alignment.matches.select("left", "right", "confidence").rows()
    return {(to_iri(left, "left"), to_iri(right, "right")): confidence for left, right, confidence in rows}


def mappings(parsed):
    expand = parsed.converter.expand
    return {(expand(row.subject_id), expand(row.object_id)): row.confidence for row in parsed.df.itertuples()}


@pytest.mark.parametrize("ending", LINK_FORMATS)
def test_ids_come_back_unchanged(alignment, tmp_path, ending):
    links = read_links(written(alignment, tmp_path / f"links{ending}"))
    if ending in TABLE_FORMATS:
        assert set(links.select(PROMISED).rows()) == set(alignment.links.select(PROMISED).rows())
    else:
        assert sorted(links.select("left", "right").rows()) == sorted(alignment.matches.select("left", "right").rows())


@pytest.mark.parametrize("ending", LINK_FORMATS)
def test_no_match_is_still_a_readable_file(alignment, tmp_path, ending):
    nothing = replace(alignment, links=alignment.links.filter(decision="no"))
    assert read_links(written(nothing, tmp_path / f"links{ending}"))["right"].count() == 0


@pytest.mark.parametrize("ending", LINK_FORMATS)
def test_bytes_depend_on_the_links_alone(alignment, tmp_path, ending):
    in_pieces = replace(alignment, links=pl.concat(alignment.links.iter_slices(3), rechunk=False))
    first, second = written(alignment, tmp_path / f"a{ending}"), written(in_pieces, tmp_path / f"b{ending.upper()}")
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.parametrize(("ending", "separator"), [(".tsv", "\t"), (".csv", ",")])
def test_delimited_text_has_four_decimals_and_no_formula(alignment, tmp_path, ending, separator):
    with written(alignment, tmp_path / f"links{ending}").open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file, delimiter=separator, strict=True)
    assert header[:5] == PROMISED
    assert [row[3] for row in rows] == [f"{confidence:.4f}" for confidence in alignment.links["confidence"]]
    assert {cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))} == {"-5", "+1.5e3"}
    assert ["lonely", "", "1", "0.0000", "no", "Lonely", "", ""] in rows


def test_standard_output_gets_tsv(alignment, tmp_path, capfdbinary):
    write_alignment(alignment, None)
    assert capfdbinary.readouterr().out == written(alignment, tmp_path / "links.tsv").read_bytes()


def test_workbook_holds_text_and_numbers_only(alignment, tmp_path):
    book = openpyxl.load_workbook(written(alignment, tmp_path / "links.xlsx"))
    cells = [cell for row in book.active.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert not any(cell.hyperlink for cell in cells)
    assert {"007", "=A1", "'=A1", "=1+1", "<r>&amp;</r>", 0.9877} <= {cell.value for cell in cells}
    assert book.properties.created.year == book.properties.modified.year == 2000


def test_parquet_keeps_values_and_types(alignment, tmp_path):
    table = pyarrow.parquet.read_table(written(alignment, tmp_path / "links.parquet"))
    assert table.to_pylist() == alignment.links.to_dicts()


def test_sssom_is_valid(alignment, tmp_path):
    path = written(alignment, tmp_path / "links.sssom.tsv")
    validation = CliRunner().invoke(sssom_command, ["validate", str(path)])
    assert validation.exit_code == 0, validation.exception
    parsed = parse_sssom_table(path)
    in_ascii = {tuple(iri.replace("ö", "%C3%B6") for iri in pair): p for pair, p in asserted(alignment).items()}
    assert mappings(parsed) == in_ascii
    assert set(parsed.df["subject_label"]) == {"'=1+1"}
    assert "#license: https://" in path.read_text()


def test_sssom_names_a_sides_namespace(alignment, tmp_path):
    links = alignment.matches.head(2).with_columns(
        left=pl.Series(["http://a.example/id/10", "http://a.example/id/11"]), right=pl.Series(["x", "y"])
    )
    text = written(replace(alignment, links=links), tmp_path / "links.sssom.tsv").read_text()
    assert "#  left: http://a.example/id/\n" in text
    assert "\nleft:10\t'=1+1\tskos:exactMatch\tright:x\t" in text


@pytest.mark.parametrize("ending", [".nt", ".ttl"])
def test_same_as_holds_the_matches_only(alignment, tmp_path, ending):
    triples = list(pyoxigraph.parse(path=written(alignment, tmp_path / f"links{ending}")))
    assert {triple.predicate.value for triple in triples} == {"http://www.w3.org/2002/07/owl#sameAs"}
    assert sorted((triple.subject.value, triple.object.value) for triple in triples) == sorted(asserted(alignment))


def test_alignment_xml_is_read_by_sssom_and_is_rdf(alignment, tmp_path):
    path = written(alignment, tmp_path / "links.rdf")
    prefixes = {"a": "urn:samewise:", "b": "http://example.org/", "c": "https://other.example/", "d": "urn:isbn:"}
    prefixes["e"] = "http://example.org/id/Köln"  # this parser takes letters beyond ASCII in a namespace only
    assert mappings(parse_alignment_xml(path, prefix_map=prefixes)) == asserted(alignment)
    assert sum(triple.predicate.value.endswith("#map") for triple in pyoxigraph.parse(path=path)) == 20


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("links.docx", r"cannot be written as \.docx.*\.sssom\.tsv"),
        ("links", "no extension"),
        ("absent/links.tsv", "absent does not exist"),
        ("", "is a folder"),
    ],
)
def test_a_hopeless_output_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        check_output(tmp_path / name)


def test_writing_tsv_loads_no_other_formats_library():
    code = "import sys, samewise.io.writers; print(*{'pyoxigraph', 'xlsxwriter', 'yaml'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""
