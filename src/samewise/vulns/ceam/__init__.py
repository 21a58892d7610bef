"""CEAM for reports and CVEs: their artifacts, and training and ranking against the catalogue."""
