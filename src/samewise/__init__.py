"""Tells which things in two sources are the same, how sure that is, and why."""
