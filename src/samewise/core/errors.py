"""The one error that users can mend themselves."""

from __future__ import annotations

from os import PathLike


class InputError(ValueError):
    """A fault in a user's file or option. The message holds the file, the place, the cause and the remedy."""

    def __init__(
        self, cause: str, remedy: str = "", *, file: str | PathLike[str] | None = None, place: str | None = None
    ) -> None:
        self.cause, self.remedy, self.file, self.place = cause, remedy, file, place
        where = ", ".join(str(part) for part in (file, place) if part)
        super().__init__(f"{where + ': ' if where else ''}{cause.rstrip('.')}. {remedy}".rstrip())
