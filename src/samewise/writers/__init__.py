"""Alignments into files."""
