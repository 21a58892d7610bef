"""The commands that take a links file: join and evaluate."""

from __future__ import annotations

import typer

commands = typer.Typer()
