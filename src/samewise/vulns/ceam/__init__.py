"""CEAM for reports and CVEs: their artifacts, and training and ranking against the catalogue."""

from samewise.core.errors import InputError
from samewise.papers.methods.ceam.options import NETWORKS
from samewise.pipeline.methods import require_neural


def is_network(method: str, for_networks: dict[str, object], for_default: dict[str, object]) -> bool:
    """Whether this is CEAM or a baseline. Refuses an unknown method, and an option that goes with another."""
    if method not in ("default", *NETWORKS):
        raise InputError(f"there is no method {method!r} for CVEs", f"Choose one of: default, {', '.join(NETWORKS)}.")
    foreign, takers = (for_default, "default") if method in NETWORKS else (for_networks, ", ".join(NETWORKS))
    for name, value in foreign.items():
        if value:
            raise InputError(f"the method {method} takes no --{name}", f"It goes with: {takers}.")
    if method in NETWORKS:
        require_neural(f"the method {method}")
    return method in NETWORKS
