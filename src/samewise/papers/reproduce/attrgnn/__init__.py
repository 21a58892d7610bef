"""`samewise reproduce attrgnn`: the experiments of Liu et al."""
