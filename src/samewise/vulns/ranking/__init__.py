"""Finding and scoring the CVEs that a report may describe."""
