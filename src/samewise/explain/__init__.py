"""Why two entities were taken for the same, in the user's own words."""
