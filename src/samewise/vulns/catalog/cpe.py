"""CPE names, in the form of version 2.3 and in the older URI form."""

from __future__ import annotations

import re
from functools import lru_cache
from urllib.parse import unquote

_COMPONENT = re.compile(r"(?:^|:)((?:\\.|[^:\\])*)")
_ESCAPE = re.compile(r"\\(.)")
_UNSTATED = ("*", "-")


@lru_cache(maxsize=1 << 15)
def parse_cpe(text: str) -> tuple[str, str, str] | None:
    """Vendor, product and version, each empty where the name leaves it open. None if this is no CPE name."""
    if text.startswith("cpe:2.3:"):
        if "\\:" in text or "\\\\" in text:
            parts = [_ESCAPE.sub(r"\1", part) for part in _COMPONENT.findall(text)[3:6]]
        else:
            parts = text.replace("\\", "").split(":", 6)[3:6]
    elif text.startswith(("cpe:/", "p-cpe:/")):
        parts = [unquote(part) for part in text.split(":")[2:5]]
    else:
        return None
    vendor, product, version = parts if len(parts) == 3 else [*parts, "", "", ""][:3]
    return _name(vendor), _name(product), "" if version in _UNSTATED else version


@lru_cache(maxsize=1 << 12)
def _name(part: str) -> str:
    return "" if part in _UNSTATED else part.replace("_", " ")
