"""AttrGNN (Liu et al., EMNLP 2020). docs/papers/attrgnn.md maps the paper to these modules."""
