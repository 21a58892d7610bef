"""Files and data frames into graphs and pairs."""
