"""Strings and runs of numbers as plain arrays, which compiled loops can read and threads can share."""
