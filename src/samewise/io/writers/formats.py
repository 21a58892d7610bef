"""Which format an output's name asks for."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from samewise.core.databases import Address, address_of, connected, driver_for
from samewise.core.errors import InputError, shown_name
from samewise.core.files import is_standard

Output = str | os.PathLike[str] | None
"""A file, a table in a database, or None or `-` for standard output."""

TYPED_FORMATS = (".parquet", ".arrow")
TABLE_FORMATS = (".tsv", ".csv", ".xlsx", *TYPED_FORMATS)
GRAPH_FORMATS = (".nt", ".ttl")
LINK_FORMATS = (*TABLE_FORMATS, ".sssom.tsv", *GRAPH_FORMATS, ".rdf", ".xml")


def check_output(path: Output, formats: Sequence[str] = LINK_FORMATS) -> str:
    """Refuse an output that could not be written, before any work is done. Returns its format, one of `formats`.

    Standard output, a pipe or a device gets the first format. A table in a database counts as Parquet.
    """
    if path is None or is_standard(path):
        return formats[0]
    if address := address_of(path):
        if ".parquet" not in formats:
            remedy = f"Name a file that ends in one of {', '.join(formats)}."
            raise InputError("this output cannot be written to a database", remedy, file=str(address))
        _check_table(address)
        return ".parquet"
    target = Path(path)
    if target.is_dir():
        raise InputError("is a folder", f"Name a file in it, such as {target / f'out{formats[0]}'}.", file=path)
    is_stream = target.exists() and not target.is_file()
    if not is_stream:
        _check_folder(target)
    fitting = [ending for ending in formats if target.name.lower().endswith(ending)]
    if not fitting and not is_stream:
        cause = f"this output cannot be written as {target.suffix}" if target.suffix else "the name has no extension"
        raise InputError(cause, f"End the name in one of {', '.join(formats)}.", file=path)
    return max(fitting, key=len, default=formats[0])


def _check_folder(file: Path) -> None:
    folder = file.resolve().parent
    if not folder.is_dir():
        raise InputError(
            f"the folder {shown_name(file.parent)} does not exist", "Create it, or choose another.", file=file
        )
    if not os.access(folder, os.W_OK):
        raise InputError(f"the folder {file.parent} is not writable", "Choose another.", file=file)


def _check_table(address: Address) -> None:
    if not address.table:
        raise InputError("no table is named", "End the name in # and a table's, such as #links.", file=str(address))
    if address.file:
        _check_folder(address.file)
    if address.file and not address.file.exists():
        driver_for(address)
    else:
        with connected(address) as database:
            database.target()
