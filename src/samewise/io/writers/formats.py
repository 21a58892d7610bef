"""Which format an output's name asks for."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from samewise.core.errors import InputError

Output = str | os.PathLike[str] | None
"""A file, or None for standard output."""

TABLE_FORMATS = (".tsv", ".csv", ".xlsx", ".parquet")
GRAPH_FORMATS = (".nt", ".ttl")
LINK_FORMATS = (*TABLE_FORMATS, ".sssom.tsv", *GRAPH_FORMATS, ".rdf", ".xml")


def check_output(path: Output, formats: Sequence[str] = LINK_FORMATS) -> str:
    """Refuse an output that could not be written, before any work is done. Returns its format, one of `formats`.

    Standard output, a pipe or a device gets the first format.
    """
    if path is None:
        return formats[0]
    target = Path(path)
    folder = target.resolve().parent
    if target.is_dir():
        raise InputError("is a folder", f"Name a file in it, such as {target / f'out{formats[0]}'}.", file=path)
    is_stream = target.exists() and not target.is_file()
    if not is_stream and not folder.is_dir():
        raise InputError(f"the folder {target.parent} does not exist", "Create it, or choose another.", file=path)
    if not is_stream and not os.access(folder, os.W_OK):
        raise InputError(f"the folder {target.parent} is not writable", "Choose another.", file=path)
    fitting = [ending for ending in formats if target.name.lower().endswith(ending)]
    if not fitting and not is_stream:
        cause = f"this output cannot be written as {target.suffix}" if target.suffix else "the name has no extension"
        raise InputError(cause, f"End the name in one of {', '.join(formats)}.", file=path)
    return max(fitting, key=len, default=formats[0])
