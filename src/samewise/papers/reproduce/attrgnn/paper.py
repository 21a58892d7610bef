"""The rows of the reproduction, and what Liu et al. (EMNLP 2020) print for them in Tables 3, 4 and 5."""

from __future__ import annotations

ROWS = {
    "mtranse": "MTransE",
    "gcn-align": "GCN-Align",
    "namebert": "NameBERT",
    "name": "Name channel",
    "literal": "Literal channel",
    "digital": "Digital channel",
    "structure": "Structure channel",
    "no-name": "Without Name",
    "no-relations": "Without relations",
    "mixed": "MixAttrGNN",
    "average": "AttrGNN, average",
    "svm": "AttrGNN, SVM",
    "default": "Default method",
}
SETTINGS = ("regular", "hard")
GRID_NAMES = ("full", "halving", "none")

DBP15K = ("zh_en", "ja_en", "fr_en")
DWY100K = ("wd_dbp", "yg_dbp")
COMPLEMENTARY = dict(zip(DBP15K, (0.19, 0.09, 0.05), strict=True))  # section 4.2.1

# Hits@1 and Hits@10 in per cent, and MRR, for each data set in turn.
_TABLES = {
    (DBP15K, "regular"): """
        mtranse     30.83 61.41 .364  27.86 57.45 .349  24.41 55.55 .335
        JAPE        41.18 74.46 .490  36.25 68.50 .476  32.39 66.68 .430
        AlignE      47.18 79.19 .581  44.76 78.89 .563  48.12 82.43 .599
        BootEA      62.94 84.75 .703  62.23 85.39 .701  65.30 87.44 .731
        gcn-align   41.25 74.38 .549  39.91 74.46 .546  37.29 74.49 .532
        MuGNN       49.40 84.40 .611  50.10 85.70 .621  49.50 87.00 .621
        namebert    60.36 71.00 .642  74.53 83.57 .779  87.44 92.06 .891
        MultiKE     43.70 51.62 .466  57.00 64.26 .596  71.43 76.08 .733
        GraphMatch  67.93 78.48 -     73.97 87.15 -     89.38 95.24 -
        RDGCN       70.75 84.55 .749  76.74 89.54 .812  88.64 95.72 .908
        average     79.60 92.93 .845  78.33 92.08 .834  91.85 97.77 .910
        svm         77.72 92.00 .829  76.25 90.88 .816  94.24 98.67 .959""",
    (DWY100K, "regular"): """
        mtranse     28.12 51.95 .363  25.15 49.29 .334
        JAPE        31.84 58.88 .411  23.57 48.41 .320
        IPTransE    34.85 63.84 .447  29.74 55.76 .386
        BootEA      74.79 89.84 .801  76.10 89.44 .808
        KDCoE       57.19 69.53 .618  42.71 48.30 .446
        gcn-align   47.70 75.96 .577  60.05 84.14 .686
        MuGNN       61.60 89.70 .714  74.10 93.70 .810
        namebert    83.32 90.15 .860  99.85 99.99 .999
        AttrE       38.96 66.77 .487  23.24 42.70 .300
        MultiKE     91.86 96.26 .935  88.03 95.32 .906
        average     96.08 98.86 .972  99.89 99.99 .999
        svm         85.50 93.73 .884  99.96 100.0 1.00""",
    (DBP15K, "hard"): """
        JAPE        34.97 56.63 .451  31.07 52.03 .410  25.30 48.29 .361
        AlignE      40.09 69.94 .501  37.42 69.19 .479  38.01 71.28 .492
        BootEA      51.26 74.60 .593  49.31 74.64 .578  51.28 76.93 .603
        gcn-align   36.59 64.66 .464  33.94 65.30 .448  30.32 63.69 .414
        MuGNN       40.64 74.58 .521  39.86 75.33 .515  40.71 78.26 .531
        namebert    38.36 55.06 .444  60.03 74.47 .654  79.02 86.89 .820
        MultiKE     27.92 35.21 .306  48.18 55.68 .509  64.69 69.54 .665
        GraphMatch  50.06 66.93 -     60.26 71.78 -     83.50 90.47 -
        RDGCN       60.44 76.60 .662  68.19 83.77 .737  82.87 93.12 .866
        average     66.21 81.81 .719  75.72 88.76 .805  86.41 94.67 .894
        svm         65.90 81.16 .716  77.39 90.33 .821  88.64 95.64 .912""",
}

Printed = tuple[float, float, float | None]


def printed(dataset: str, setting: str) -> dict[str, Printed]:
    """The paper's Hits@1, Hits@10 and MRR, as shares. A key that is not in ROWS is a baseline that is only quoted."""
    found: dict[str, Printed] = {}
    for (datasets, kind), table in _TABLES.items():
        if dataset in datasets and kind == setting:
            for row, *figures in map(str.split, table.strip().splitlines()):
                hits1, hits10, mrr = figures[3 * datasets.index(dataset) :][:3]
                found[row] = float(hits1) / 100, float(hits10) / 100, None if mrr == "-" else float(mrr)
    return found
