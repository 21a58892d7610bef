"""What a source holds: its values in one spelling, its names, and which of its columns pair with the other's."""
