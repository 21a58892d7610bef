"""The files that a run over reports reads."""

from __future__ import annotations

from pathlib import Path

from samewise.core.files import Inputs
from samewise.vulns.catalog.store import MANIFEST, PREFIX, Catalog, Folder, locate


def inputs_of(reading: object, catalog: Catalog | Folder, *others: object) -> Inputs:
    """Users may keep other files in the catalogue's folder and in a model's, so only samewise's own count there."""
    folder = catalog.folder if isinstance(catalog, Catalog) else locate(catalog)
    given = Inputs.of(*others)
    models = (path / "model.json" for path in filter(Path.is_dir, given.files))
    return Inputs.of(reading, folder / MANIFEST, Inputs.under(*folder.glob(f"{PREFIX}*")), given, *models)
