"""The commands that tie vulnerability reports to CVEs."""

from __future__ import annotations

import typer

commands = typer.Typer()
