"""Tying vulnerability reports to their CVEs, and merging those that describe one flaw."""
