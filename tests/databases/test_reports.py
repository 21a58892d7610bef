import subprocess
import sys

import polars as pl

from samewise import vulns
from samewise.io.writers import write_table


def test_reports_come_from_tables_and_arrow(database, samples, tmp_path):
    file = samples / "vulns" / "reports" / "tickets.csv"
    frame, expected = (
        pl.read_csv(file, infer_schema=False),
        [report.text for report in vulns.read_reports(file).reports],
    )
    for output in (database["tickets"], tmp_path / "tickets.arrow"):
        write_table(frame, output)
    for source in (database["tickets"], tmp_path / "tickets.arrow", frame.to_arrow()):
        assert [report.text for report in vulns.read_reports(source).reports] == expected


def test_reports_come_from_standard_input(samples):
    program = "from samewise import vulns; print(len(vulns.read_reports('-').reports))"
    tickets = (samples / "vulns" / "reports" / "tickets.csv").read_bytes()
    assert subprocess.check_output([sys.executable, "-c", program], input=tickets) == b"3\n"
