"""AttrGNN, CEAM and their baselines."""
