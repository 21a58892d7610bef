"""Latitude and longitude: finding them, and the channel of places that lie close together."""

from __future__ import annotations

import re

import numpy as np

from samewise.core.graph import Index, short_name
from samewise.core.pairs import Floats
from samewise.profile.values import Holdings, Values

LATITUDE = re.compile(r"(?:^|[^a-z])lat(?:itude)?(?:$|[^a-z])")
LONGITUDE = re.compile(r"(?:^|[^a-z])(?:lon|lng|long|longt?itude)(?:$|[^a-z])")
EARTH_RADIUS_KM = 6371


def coordinate_attributes(attributes: list[str] | tuple[str, ...]) -> tuple[str, ...]:
    """The latitude and the longitude among these, or nothing."""
    spelled = {re.sub(r"(?<=[a-z])(?=[A-Z])", " ", short_name(name)).lower(): name for name in attributes}
    found = [[name for text, name in spelled.items() if axis.search(text)] for axis in (LATITUDE, LONGITUDE)]
    return (found[0][0], found[1][0]) if all(found) else ()


def degrees(values: Values, side: Holdings, axes: tuple[str, ...]) -> Floats:
    """Each entity's latitude and longitude, or NaN. Exports write 0, 0 for a place that is not known."""
    numbers = np.full((2, side.entity_count), np.nan)
    for row, attribute in zip(numbers, axes, strict=True):
        held = side.under([attribute])
        row[side.entity[held]] = values.numbers[side.value[held]]
    return np.where(numbers.any(0), numbers, np.nan)


def kilometres(values: Values, axes: tuple[tuple[str, ...], tuple[str, ...]], left: Index, right: Index) -> Floats:
    """Between the records of some pairs, given each side's latitude and longitude; NaN where one is missing."""
    lat_a, lon_a = np.radians(degrees(values, values.left, axes[0])[:, left])
    lat_b, lon_b = np.radians(degrees(values, values.right, axes[1])[:, right])
    haversine = np.sin((lat_a - lat_b) / 2) ** 2 + np.cos(lat_a) * np.cos(lat_b) * np.sin((lon_a - lon_b) / 2) ** 2
    return np.asarray(2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(haversine.clip(0, 1))))
