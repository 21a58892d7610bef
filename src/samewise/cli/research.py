"""The commands for researchers: split and reproduce."""

from __future__ import annotations

import typer

commands = typer.Typer()
