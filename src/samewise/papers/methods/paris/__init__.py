"""PARIS (Suchanek et al., PVLDB 2011) and PRASE (Qi et al., IJCAI 2021), two of CEAM's baselines."""
