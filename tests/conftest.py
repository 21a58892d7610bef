import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest.mock import patch

import pytest
from hypothesis import settings

from samewise.apps.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The longest test goes first, so that the other worker has the rest to do meanwhile."""
    items.sort(key=lambda item: item.path.name != "test_install.py")


@dataclass
class Outcome:
    code: int
    out: str
    err: str


def run_command(*arguments):
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
    code = 0
    with patch.object(sys, "argv", ["samewise", *map(str, arguments)]), redirect_stdout(out), redirect_stderr(err):
        try:
            main()
        except SystemExit as stop:
            code = stop.code or 0
    return Outcome(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


@pytest.fixture(scope="session")
def run():
    """Run the command in this process."""
    return run_command


@pytest.fixture
def verdicts(tmp_path):
    """Write a decisions file from rows such as "a b same"."""

    def write(*rows):
        (path := tmp_path / "decisions.tsv").write_text("\n".join(["left right verdict", *rows, ""]).replace(" ", "\t"))
        return path

    return write
