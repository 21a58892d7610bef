"""Two sources and their links into one table or one graph."""

from samewise.pipeline.joining.joined import JOIN_FORMATS, Joined, join

__all__ = ["JOIN_FORMATS", "Joined", "join"]
