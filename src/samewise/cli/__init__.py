"""The command: arguments, progress and messages. Its modules import numeric libraries only inside commands."""

from __future__ import annotations

import sys

from samewise.errors import InputError


def main() -> None:
    from samewise.cli.app import app

    try:
        app(prog_name="samewise")
    except InputError as error:
        print(f"samewise: {error}", file=sys.stderr)
        sys.exit(2)
