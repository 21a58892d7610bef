"""The parts of a score in a reader's words."""

from __future__ import annotations

from collections.abc import Collection

from samewise.score.problem import REST

_PLAIN = {
    "name": ("Names", "How alike the letters of the two names are."),
    "names": ("Names", "How alike the likest two of their names are, word by word."),
    "learned spellings": ("Translated names", "Words and letters that stand for each other in other matches' names."),
    "words": ("Words", "The words that both have, the rare ones counting most."),
    "values": ("Equal values", "Whole values that both have."),
    "codes": ("Codes", "Words of letters and digits, such as model numbers, that both have."),
    "place": ("Location", "How near their coordinates are."),
    "neighbours": ("Shared neighbours", "Their neighbours are the same, or may be."),
    "relations": ("Same relations", "They are tied to such neighbours in the same way."),
    "two hops": ("Neighbours' neighbours", "The entities two steps away are the same, or may be."),
    "traits": ("Kind of thing", "Their attributes, relations and common words go together, as in other matches."),
    "classes": ("Classes", "It counts against them if no matches join their classes."),
    "habits": ("Written alike", "It counts against them if both seem to come from one catalogue."),
    "fields": ("Paired fields", "How far the fields that both have agree."),
    "ancestors": ("Broader terms", "The terms above them are the same, or may be."),
    "reference": ("Same reference", "Both refer to one entry elsewhere."),
    "property": ("Being properties", "Many ontologies use a property's short name in their own way."),
}
_REST = "All else", "Their other words, their rivals, and how rare a match is."


def plain_part(name: str, parts: Collection[str]) -> tuple[str, str]:
    """The title of one of a score's `parts`, and what it measures. A table's parts are its fields, and the rest."""
    if REST in parts:
        return _REST if name == REST else (name, "")
    return _PLAIN.get(name, (name, ""))
