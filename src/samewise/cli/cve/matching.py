"""The commands that fill the catalogue and search it: index, match and train."""

from __future__ import annotations

import typer

commands = typer.Typer()
