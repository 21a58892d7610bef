"""The tasks that users ask for, as settings of one pipeline."""
