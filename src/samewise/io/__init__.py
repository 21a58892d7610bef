"""Readers, writers and the decisions file."""
