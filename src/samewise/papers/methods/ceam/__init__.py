"""CEAM (Qin and Liao, Cybersecurity Entity Alignment via Masked Graph Attention Networks) and its GNN baselines."""
