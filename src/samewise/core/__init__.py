"""The data as columns, and what every layer needs: threads, checkpoints, files and errors."""
