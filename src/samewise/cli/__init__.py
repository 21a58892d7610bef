"""The command: arguments, progress and messages. Its modules import numeric libraries only inside commands."""

from __future__ import annotations

import io
import sys

from samewise.errors import InputError


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # results are UTF-8, whatever the locale
    try:
        from samewise.cli.app import app

        app(prog_name="samewise")
    except (InputError, OSError) as error:
        print(f"samewise: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
