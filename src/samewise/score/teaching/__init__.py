"""What verdicts teach about the pairs that nobody has seen, and which pair to ask about next."""
