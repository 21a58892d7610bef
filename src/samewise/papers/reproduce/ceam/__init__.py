"""`samewise reproduce ceam`: the experiments of Qin and Liao."""
