"""Merging reports into one entry for each flaw, and exporting those."""

FLAW_FORMATS: tuple[str, ...] = (".jsonl", ".html", ".csv", ".tsv", ".xlsx", ".parquet", ".arrow")
FLAW_FORMATS += (".osv.jsonl", ".osv.json", ".osv.zip", ".stix.json", ".openvex.json")
