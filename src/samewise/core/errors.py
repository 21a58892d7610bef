"""The one error that users can mend themselves."""

from __future__ import annotations

import re
from os import PathLike

STANDARD_STREAM = "-"
"""In place of a file: standard input or output."""

_PASSWORD = re.compile(r"(\w\w:/+[^\s:/]*):.*(?=@)|([?&;]\w*password=)[^&#]*", re.IGNORECASE | re.DOTALL)


class InputError(ValueError):
    """A fault in a user's file or option. The message holds the file, the place, the cause and the remedy."""

    def __init__(
        self, cause: str, remedy: str = "", *, file: str | PathLike[str] | None = None, place: str | None = None
    ) -> None:
        if file and shown_name(file) != str(file):
            file = shown_name(file)
        self.cause, self.remedy, self.file, self.place = cause, remedy, file, place
        where = ", ".join(str(part) for part in (file, place) if part)
        super().__init__(f"{where + ': ' if where else ''}{cause.rstrip('.')}. {remedy}".rstrip())


def shown_name(file: str | PathLike[str]) -> str:
    """What messages and reports call a file or a URL. It holds no password."""
    return "standard input" if str(file) == STANDARD_STREAM else _PASSWORD.sub(r"\1\2", str(file))
