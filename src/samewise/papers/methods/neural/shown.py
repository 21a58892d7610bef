"""A value as `explain` shows it."""

SHOWN_LENGTH = 70


def shown(value: str) -> str:
    line = " ".join(value.split())
    return line if len(line) <= SHOWN_LENGTH else line[: SHOWN_LENGTH - 1] + "…"
