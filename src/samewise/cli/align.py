"""The commands that align two sources: demo, align and explain."""

from __future__ import annotations

import typer

commands = typer.Typer()
