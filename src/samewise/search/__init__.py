"""Candidate pairs and their similarities, without an n-by-m matrix."""
