"""Email addresses, in which every sign counts."""

from __future__ import annotations

from samewise.profile.types.base import Comparing, ValueType, matching

EMAIL = ValueType(
    "email",
    Comparing.CODE,
    matching(r"[^ @]@[^ @]+\.[a-z]{2,}>?$"),
    lambda texts: texts.str.replace(r"^mailto:|^.*<", "").str.strip_suffix(">"),
    r"mail",
)
