"""Tables in DuckDB, SQLite and PostgreSQL. A driver is imported when its first table is named."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from typing import TYPE_CHECKING

from samewise.core.databases.address import Address, address_of
from samewise.core.errors import InputError

if TYPE_CHECKING:
    from samewise.core.databases.database import Database

__all__ = ["Address", "address_of", "connected", "driver_for"]

_DRIVERS = {"duckdb": "DuckDB", "sqlite": "SQLite", "postgresql": "PostgreSQL"}


def driver_for(address: Address) -> type[Database]:
    name = _DRIVERS[address.engine]
    try:
        driver: type[Database] = getattr(import_module(f"{__name__}.{address.engine}"), name)
    except ImportError as error:
        remedy = f"In samewise's folder, run: pip install '.[{address.engine}]'"
        raise InputError(f"the driver for {name} is not installed", remedy, file=str(address)) from error
    return driver


@contextmanager
def connected(address: Address, *, to_write: bool = False) -> Iterator[Database]:
    """What is not committed when the block ends is undone. The driver's errors become InputErrors."""
    driver = driver_for(address)
    if not to_write and address.file and not address.file.is_file():
        raise InputError("there is no such file", "Check the path.", file=address.file)
    try:
        database = driver(address, to_write=to_write)
        with closing(database.connection):
            yield database
        return
    except driver.errors as error:
        cause = " ".join(str(error).split())
    # Outside the handler, since the driver's error holds the connection's settings.
    if to_write:
        raise InputError(f"cannot be written: {cause}", "The database is as it was.", file=str(address))
    raise InputError(f"{driver.__name__} says: {cause}", file=str(address))
