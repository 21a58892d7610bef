"""From compared pairs to the probability that each is one thing."""
