"""Merging reports into one entry for each flaw, and exporting those."""

FLAW_FORMATS = (".jsonl", ".csv", ".tsv", ".xlsx", ".parquet", ".osv.jsonl", ".osv.json", ".osv.zip", ".stix.json")
