"""How users name a table in a database: `crm.duckdb#people`, or `postgresql://ann@host/crm#sales.people`."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from samewise.core.errors import InputError

Engine = Literal["duckdb", "sqlite", "postgresql"]

_FILE = re.compile(r"(.+?\.(duckdb|ddb|sqlite3?|db))(?:#(.*))?", re.IGNORECASE | re.DOTALL)
_SCHEME = r"postgres(?:ql)?(?:\+\w+)?:"  # SQLAlchemy's URLs name a driver after the plus
_URL = re.compile(
    rf"{_SCHEME}//(?:(?P<user>[^:/?#]*)(?::(?P<password>[^/?#]*))?@)?"
    r"(?P<place>[^@?#]*)(?:\?(?P<settings>\w+=[^&#]*(?:&\w+=[^&#]*)*))?(?:#(?P<table>[^@#]*))?",
    re.IGNORECASE,
)
_SECRETS = ("password", "sslpassword", "oauth_client_secret", "scram_client_key", "scram_server_key")

_set_aside: dict[Path, Address] = {}


@dataclass(frozen=True)
class Address:
    engine: Engine
    database: str  # a file, or a URL without its passwords
    table: str  # empty if none is named
    secrets: tuple[tuple[str, str], ...] = field(default=(), repr=False, compare=False)  # as libpq's settings

    @property
    def file(self) -> Path | None:
        return None if self.engine == "postgresql" else Path(self.database)

    def __str__(self) -> str:
        return f"{self.database}#{self.table}" if self.table else self.database


def address_of(source: object) -> Address | None:
    """None for all that names no database."""
    if not isinstance(source, str | os.PathLike):
        return None
    if re.match(f"{_SCHEME}/", text := str(source), re.IGNORECASE):
        return _set_aside.get(Path(text)) or _server(text)
    if not (named := _FILE.fullmatch(text)) or Path(named[1]).is_dir() or (named[3] and Path(text).exists()):
        return None
    file, suffix = named[1], named[2].lower()
    is_duckdb = suffix in ("duckdb", "ddb") or (suffix == "db" and _starts_as_duckdb(Path(file)))
    return Address("duckdb" if is_duckdb else "sqlite", file, named[3] or "")


def without_password(argument: str) -> str:
    """A command's argument, less the password of a URL in it, which `address_of` finds again.

    So the parser's messages and all that handles paths never see one, and it does no harm that a Path drops a slash.
    """
    if not (found := re.match(rf"([^=]*=|-o)?({_SCHEME}//.*)", argument, re.IGNORECASE | re.DOTALL)):
        return argument
    address = _server(found[2])
    _set_aside[Path(str(address))] = address
    return f"{found[1] or ''}{address}"


def _server(url: str) -> Address:
    parts = _URL.fullmatch(url)
    # A password with a bare / or # would pass for a port and a table.
    if not parts or re.search(r":(?!\d*(?:,|$))", re.sub(r"\[.*?]", "", parts["place"].partition("/")[0])):
        remedy = (
            "Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE#TABLE as a string, "
            "with %2F, %3F, %23, %40 and %26 for a /, ?, #, @ or & within a part."
        )
        raise InputError("a PostgreSQL URL cannot be understood", remedy)
    secrets = {"password": unquote(parts["password"])} if parts["password"] else {}
    settings = []
    for setting in parts["settings"].split("&") if parts["settings"] else ():
        name, _, value = setting.partition("=")
        if name.lower() in _SECRETS:
            secrets[name.lower()] = unquote(value)
        else:
            settings.append(setting)
    user = f"{parts['user'].replace('@', '%40')}@" if parts["user"] else ""
    database = f"postgresql://{user}{parts['place']}{'?' * bool(settings)}{'&'.join(settings)}"
    return Address("postgresql", database, unquote(parts["table"] or ""), tuple(secrets.items()))


def _starts_as_duckdb(file: Path) -> bool:
    """Both engines' files are called .db."""
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(12)[8:] == b"DUCK"
