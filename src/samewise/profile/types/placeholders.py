"""What people write where they have no value."""

PLACEHOLDERS = [
    *("", "-", "--", "---", "?", "??", "???", ".", "...", "n/a", "n.a.", "#n/a", "null", "(null)", "nan", "nil", "\\n"),
    *("none", "(none)", "unknown", "(unknown)", "[unknown]", "unk.", "tbd", "tba", "missing", "undefined", "(blank)"),
    *("not available", "not applicable", "not known", "not specified", "not provided", "no data", "#value!", "#ref!"),
    *(
        "unbekannt",
        "k.a.",
        "k. a.",
        "keine angabe",
        "inconnu",
        "desconocido",
        "sconosciuto",
        "onbekend",
        "desconhecido",
    ),
    *("0000-00-00", "000-000-0000"),
]
