"""The rows of the reproduction, and what the paper prints for them."""

from __future__ import annotations

METHODS = {
    "gcn": "GCN",
    "gat": "GAT",
    "graphsage": "GraphSage",
    "r-gcn": "R-GCN",
    "r-gat": "R-GAT",
    "r-graphsage": "R-GraphSage",
    "paris": "PARIS",
    "prase-structure": "PRASE, Structure for BootEA",
    "prase": "PRASE, AttrGNN for MultiKE",
    "cg-mualign": "CG-MuAlign",
    "ceam": "CEAM",
    "tfidf": "Word TF-IDF",
    "default": "Default method",
}
ABLATIONS = {
    "no-aggregation": "Without masked aggregation",
    "no-mask": "Without the mask (mean)",
    "unmasked": "Without the mask alone",
    "no-partition": "Without partitioned attention",
    "profiling-only": "Without non-profiling artifacts",
    "random-negatives": "Without hard negatives",
    "printed": "As printed",
}
SWEEP = "epsilon"
ROWS = (*METHODS, *ABLATIONS, SWEEP)
RATES = (0.003, 0.01, 0.03)

# Precision at recall .95, F1 and PRAUC.
TABLE_5: dict[str, dict[str, tuple[float | None, float, float]]] = {
    "cert": {
        "gcn": (0.198, 0.330, 0.265),
        "gat": (0.201, 0.340, 0.357),
        "graphsage": (0.179, 0.327, 0.303),
        "r-gcn": (0.361, 0.475, 0.421),
        "r-gat": (0.392, 0.610, 0.654),
        "r-graphsage": (0.290, 0.450, 0.413),
        "paris": (None, 0.712, 0.543),
        "prase-structure": (None, 0.731, 0.576),
        "prase": (None, 0.706, 0.512),
        "cg-mualign": (0.470, 0.761, 0.720),
        "ceam": (0.778, 0.843, 0.875),
    },
    "sf": {
        "gcn": (0.139, 0.233, 0.172),
        "gat": (0.165, 0.274, 0.293),
        "graphsage": (0.128, 0.216, 0.207),
        "r-gcn": (0.267, 0.456, 0.412),
        "r-gat": (0.293, 0.541, 0.562),
        "r-graphsage": (0.199, 0.414, 0.382),
        "paris": (None, 0.611, 0.346),
        "prase-structure": (None, 0.620, 0.477),
        "prase": (None, 0.609, 0.398),
        "cg-mualign": (0.328, 0.654, 0.576),
        "ceam": (0.694, 0.787, 0.801),
    },
}
# Precision at recall .95 and F1, as means of both data sets.
TABLE_6 = {
    "no-aggregation": (0.516, 0.712),
    "no-mask": (0.532, 0.763),
    "no-partition": (0.687, 0.790),
    "profiling-only": (0.665, 0.775),
    "ceam": (0.736, 0.815),
}
# Records (section 3.3), then nodes, edges, types of nodes and relations.
TABLE_3 = {
    "cert": (1_136, 4_700, 21_996, 12, 14),
    "sf": (2_410, 7_011, 23_712, 7, 8),
    "nvd": (7_368, 24_069, 82_338, 11, 13),
}
# Links, shared artifacts and all artifacts.
TABLE_4 = {"cert": (987, 514, 19_721), "sf": (1_607, 1_303, 20_000)}
# Section 3.4, of both data sets together: positive pairs, negative pairs, and the share of each that misleads.
FINDINGS = (2_594, 65_710, 0.56, 0.0404)
# Section 7: reports without an id, the share of proposals that were right, and the ids recovered.
RECOVERY = (52, 0.702, 28)


def source_of(dataset: str) -> str:
    """Which of the paper's data sets has this name: "cert", "sf", or "" for neither."""
    letters = "".join(filter(str.isalpha, dataset.lower()))
    return {"certnvd": "cert", "icscertnvd": "cert", "sfnvd": "sf"}.get(letters, "")
