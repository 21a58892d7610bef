"""The catalogue of CVEs: its records, their formats, and the folder that holds them."""

from samewise.vulns.catalog.exploitation import Exploitation
from samewise.vulns.catalog.parsing import parse_cve, read_cves
from samewise.vulns.catalog.record import Affected, Cve
from samewise.vulns.catalog.store import Catalog, default_folder
from samewise.vulns.catalog.update import Indexed, index, update_catalog

__all__ = [
    "Affected",
    "Catalog",
    "Cve",
    "Exploitation",
    "Indexed",
    "default_folder",
    "index",
    "parse_cve",
    "read_cves",
    "update_catalog",
]
