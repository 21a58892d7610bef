"""The review page: a person's verdicts on doubtful pairs, saved at once and learned from while they work."""
