"""The decisions file: what people have said about pairs, one appended row a verdict."""

from samewise.io.verdicts.reading import Verdicts, read_verdicts

__all__ = ["Verdicts", "read_verdicts"]
