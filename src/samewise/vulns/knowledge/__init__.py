"""The security knowledge graph of CEAM (Qin and Liao): its schema, its gazetteer, and extraction from text."""
