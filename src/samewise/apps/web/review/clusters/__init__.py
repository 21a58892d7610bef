"""The page that reviews clusters: of one source, or of several stacked."""
