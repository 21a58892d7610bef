"""The features of (report, candidate), by name. Each has a row for each report, and broadcasts over the candidates.

A stored ranker asks for features by name, so a name keeps its meaning. No feature tells the time or the source of
a report, or favours old CVEs as their plain number of references would: what is learned from old exploits has to hold
for today's mail.
"""

from __future__ import annotations

import numpy as np
import polars as pl

from samewise.core.logistic import logit
from samewise.vulns.ranking import kernels, version_kernels
from samewise.vulns.ranking.beliefs import beliefs, from_other_entries, joint_beliefs, lead
from samewise.vulns.ranking.index import Index
from samewise.vulns.ranking.overlap import COMPARISONS, Overlap
from samewise.vulns.ranking.profile import version_numbers
from samewise.vulns.ranking.queries import Queries
from samewise.vulns.ranking.ragged import Array
from samewise.vulns.ranking.terms import Field, term_keys
from samewise.vulns.ranking.wording import word_order

Features = dict[str, Array]

UNKNOWN = -1.0  # where a side does not say; every known value is larger
_COVERED_BOTH_WAYS = [name for name, sides in COMPARISONS.items() if sides.cve in list(Field)]
_SCREENING_LEADS = "search", "search_head", "title", "text", "product", "cve_text_back", "cve_product_back", "kind"
_DETAILED = "everything", "title", "text", "product", "identifier", "kind", "version", "weakness", "link"
_FOR_CONFIDENCE = (
    *("report_several flaws", "like_leader", "days_from_leader", "twins", "entries", "title_cover", "text_asked"),
    *("batch_belief", "same_day", "kind_cover", "kind_asked", "named", "advisory_ids", "advisory_day", "letters"),
    *("unlisted", "version_asked"),
)
_BATCH_ROWS = 30  # of the index, between CVEs that got their ids together
_PEER_ROWS = np.array([-900, -500, -200, 200, 500, 900])  # away: CVEs of the same age, but of other products
_MARKED_KINDS = (
    *("several flaws", "unspecified flaw", "local attacker", "remote attacker"),
    *("denial of service", "code execution", "information disclosure"),
)


def screening_features(overlap: Overlap, index: Index, candidates: Array, search_scores: Array) -> Features:
    """What is cheap enough for every candidate."""
    queries = overlap.queries
    features = {"search": search_scores[0], "search_head": search_scores[1]}
    features |= _covers(overlap, index, candidates) | _dates(queries, index, candidates)
    features |= _versions(queries, index, candidates) | _ratings(queries, index, candidates)
    features |= _attention(queries, index, candidates)
    for name in _SCREENING_LEADS:
        best = features[name].max(axis=1, keepdims=True)
        features[f"{name}_of_best"] = _share(features[name], best)
    return features


def ranking_features(
    overlap: Overlap, index: Index, candidates: Array, screening: Features, scores: Array, belief: Array
) -> Features:
    """For the shortlist: the screening's features and result, closer comparisons, and the lead in each."""
    queries = overlap.queries
    features = {name: values for name, values in screening.items() if not name.endswith("_of_best")}
    features |= _telling_terms(overlap, belief) | _phrases(queries, index, candidates) | {"screening": scores}
    features |= word_order(queries, index, candidates) | _version_details(queries, index, candidates)
    features |= _standing(queries, index, candidates) | _among_the_likely(index, candidates, belief)
    named = np.max([features[name] for name in ("product_cover", "cve_product_back", "cve_name_back")], axis=0)
    features["named"], features["named_version_agrees"] = named, named * np.maximum(features["version_agrees"], 0)
    features |= _leads(features, candidates)
    features |= _sizes(overlap, index, candidates) | _effects(index, candidates) | _rivals(index, candidates)
    features |= {"screening_belief": belief, "screening_total": belief.sum(axis=1, keepdims=True)}
    return features | _advisory(queries.advisory, candidates, index.profile.day[candidates], scores)


def learned_features(ranking: Features, association: Array, unlisted: Array) -> Features:
    """From what the associations and the prior say."""
    belief, scores = ranking["screening_belief"], ranking["screening"] + association
    usual = (association * belief).sum(axis=1, keepdims=True) / belief.sum(axis=1, keepdims=True)
    return {
        "unlisted": unlisted,
        "association": association,
        "association_above_usual": association - usual,
        "associated": scores,
        "associated_lead": lead(scores),
        "associated_belief": beliefs(scores),
    }


def confidence_features(ranking: Features, scores: Array, candidates: Array, advisory: Array) -> Features:
    belief = beliefs(scores)
    features = {
        "score": scores,
        "lead": lead(scores),
        "belief": logit(belief),
        "best_belief": belief.max(axis=1, keepdims=True),
        "total_belief": belief.sum(axis=1, keepdims=True),
        "joint_gain": logit(joint_beliefs(scores, candidates, advisory)) - logit(belief),
        "taken": from_other_entries(belief, candidates, advisory),
    }
    return features | {name: ranking[name] for name in _FOR_CONFIDENCE}


def _covers(overlap: Overlap, index: Index, candidates: Array) -> Features:
    weights = overlap.queries.idf * overlap.queries.trust
    features, asked, plain = overlap.shared(weights), overlap.asked(weights), overlap.shared(overlap.queries.idf)
    for name in COMPARISONS:
        # Advisories nearly always share a reference with their CVE, and mails do not: lacking one must say nothing.
        if not name.startswith("cve_") and name != "link":
            features[f"{name}_cover"] = _share(features[name], asked[name])
    mass = index.mass[candidates]
    for name in _COVERED_BOTH_WAYS:
        features[f"{name}_back"] = _share(plain[name], mass[..., list(Field).index(COMPARISONS[name].cve)])
    # What the title says beyond the product's name is what tells one flaw of a product from another.
    features["title_rest"] = features["title"] - features["title_in_names"]
    features["title_rest_cover"] = _share(features["title_rest"], asked["title"] - features["title_in_names"])
    features["title_missing"] = asked["title"] - features["title_anywhere"]
    return features


def _dates(queries: Queries, index: Index, candidates: Array) -> Features:
    mine, theirs = queries.profile.day[:, None], index.profile.day[candidates]
    known = (mine != 0) & (theirs != 0)
    return {
        "days_later": np.where(known, theirs - mine, -1e5),
        "nearness": np.where(known, 10 - np.log1p(np.abs(theirs - mine)), UNKNOWN),
        "id_years_later": np.where(mine != 0, _id_years(index, candidates) - mine / 365.25, -99),
    }


def _attention(queries: Queries, index: Index, candidates: Array) -> Features:
    """Flaws that drew attention are asked about more often. A dated report may be the first to draw any."""
    references, exploits, score = np.moveaxis(index.attention[candidates].astype(np.float32), 2, 0)
    peers = index.attention[np.clip(candidates[..., None] + _PEER_ROWS, 0, len(index) - 1), 0]
    above_peers = np.log1p(references) - np.log1p(peers, dtype=np.float32).mean(axis=2)
    features = {"cve_references": 6 + above_peers, "cve_exploits": exploits, "cve_score": score}
    return {name: np.where(queries.profile.day[:, None] == 0, values, UNKNOWN) for name, values in features.items()}


def _id_years(index: Index, candidates: Array) -> Array:
    digits = index.ids[candidates].view(np.uint8).reshape(*candidates.shape, -1)[..., 4:8] - 48
    years: Array = digits @ np.array([1000, 100, 10, 1], np.float32) - 1970
    return years


def _versions(queries: Queries, index: Index, candidates: Array) -> Features:
    covered, nearest, above, meet, *_ = version_kernels.version_gaps(
        queries.profile.versions, index.profile.versions, candidates
    )
    features = {
        "version_covered": covered,
        "version_meets": meet,
        "version_nearness": 17 - np.log10(1 + nearest),
        "version_highest_nearness": 17 - np.log10(1 + np.abs(above)),
        "version_higher": np.sign(above) + 1,
    }
    return {name: np.where(np.isnan(covered), UNKNOWN, values) for name, values in features.items()}


def _version_details(queries: Queries, index: Index, candidates: Array) -> Features:
    """A CVE's prose often names the very version that the report does, where its list of versions does not."""
    mine, prose = queries.profile.versions, version_numbers(index.profile.text.take(np.maximum(candidates.ravel(), 0)))
    in_order = np.arange(candidates.size, dtype=np.int32).reshape(candidates.shape)
    covered, nearest, above, _, equal, held, agrees = version_kernels.version_gaps(mine, prose, in_order)
    features = {
        "prose_version_covered": covered,
        "prose_version_nearness": 17 - np.log10(1 + nearest),
        "prose_version_highest_nearness": 17 - np.log10(1 + np.abs(above)),
        "prose_version_higher": np.sign(above) + 1,
        "prose_version_equal": equal,
        "prose_version_held": held,
    }
    *_, equal, held, listed = version_kernels.version_gaps(mine, index.profile.versions, candidates)
    features |= {"version_equal": equal, "version_held": held, "version_agrees": np.fmax(agrees, listed)}
    return {name: np.nan_to_num(values, nan=UNKNOWN) for name, values in features.items()}


def _standing(queries: Queries, index: Index, candidates: Array) -> Features:
    """How many products a CVE names, and when the ids beside its own came out, if it came out late itself."""
    beside = np.clip(candidates[..., None] + np.arange(-8, 9, 2), 0, len(index) - 1)
    day = index.profile.day[candidates]
    mine, theirs = queries.profile.day[:, None], np.sort(index.profile.day[beside], axis=2)[..., 3]
    return {
        "cve_products_size": index.profile.products.lengths(candidates),
        "cve_delay": np.where(day != 0, day / 365.25 - _id_years(index, candidates), -99),
        "id_nearness": np.where((mine != 0) & (theirs != 0), 10 - np.log1p(np.abs(theirs - mine)), UNKNOWN),
    }


def _among_the_likely(index: Index, candidates: Array, belief: Array) -> Features:
    """When a candidate came out, compared with its rivals. Flaws that one report covers mostly come out as a batch."""
    day, shares = index.profile.day[candidates], (belief / belief.sum(axis=1, keepdims=True))[:, None]
    apart = np.abs(day[:, :, None] - day[:, None])
    batch = (apart <= 1) & (np.abs(candidates[:, :, None] - candidates[:, None]) <= _BATCH_ROWS)
    return {
        "batch_belief": (batch * belief[:, None]).sum(axis=2),
        "days_from_rivals": (np.log1p(apart / 30) * shares).sum(axis=2),
    }


def _ratings(queries: Queries, index: Index, candidates: Array) -> Features:
    """The share of CVSS metrics that agree, in the best pairing of vectors of one version."""
    features = {name: np.full(candidates.shape, UNKNOWN, np.float32) for name in ("cvss", "cvss_access", "cvss_impact")}
    rated = np.flatnonzero(queries.profile.cvss.any(axis=(1, 2)))
    mine, theirs = queries.profile.cvss[rated, None], index.profile.cvss[candidates[rated]]
    for own, other in (0, 0), (0, 1), (2, 2), (3, 3):
        equal = mine[:, :, own] == theirs[:, :, other]
        known = (mine[:, :, own, 0] > 0) & (theirs[:, :, other, 0] > 0)
        for name, part in ("cvss", slice(8)), ("cvss_access", slice(5)), ("cvss_impact", slice(5, 8)):
            share = np.where(known, equal[..., part].mean(axis=2), UNKNOWN)
            features[name][rated] = np.maximum(features[name][rated], share)
    return features


def _telling_terms(overlap: Overlap, belief: Array) -> Features:
    """Covers in which the rarest terms count most, or those that the likely candidates do not all have."""
    queries = overlap.queries
    commonness = overlap.commonness(belief / belief.sum(axis=1, keepdims=True))
    holders = overlap.commonness(np.ones(belief.shape))
    rare = (queries.idf / 10) ** 3 * queries.trust
    telling = queries.idf * queries.trust * (1 - commonness) * (holders > 0)
    own = overlap.shared(queries.trust / np.maximum(holders, 1) ** 2)
    shared, asked = overlap.shared(rare), overlap.asked(rare)
    features = {f"{name}_rare": _share(shared[name], asked[name]) for name in _DETAILED if name != "link"}
    shared, asked = overlap.shared(telling), overlap.asked(telling)
    features |= {f"{name}_outdone": asked[name] - shared[name] for name in _DETAILED}
    return features | {f"{name}_own": own[name] for name in _DETAILED}


def _phrases(queries: Queries, index: Index, candidates: Array) -> Features:
    mine, theirs, features = queries.profile, index.profile, {}
    for name, left, right, size, by_word in (
        ("word_pairs", mine.text, theirs.text, 2, True),
        ("word_runs", mine.text, theirs.text, 4, True),
        ("letters", mine.text, theirs.text, 5, False),
        ("product_letters", mine.products, theirs.products, 3, False),
        ("named_letters", mine.text, theirs.products, 4, False),
    ):
        features[name], features[f"{name}_back"] = kernels.shared_grams(left, right, candidates, size, by_word)
    return features


def _sizes(overlap: Overlap, index: Index, candidates: Array) -> Features:
    queries, mass = overlap.queries, index.mass[candidates]
    asked = overlap.asked(queries.idf * queries.trust)
    features = {f"{name}_asked": asked[name] for name in ("title", "text", "opening", "identifier", "kind", "version")}
    for field in Field.TEXT, Field.PRODUCT, Field.IDENTIFIER, Field.KIND, Field.VERSION:
        features[f"cve_{str(field.name).lower()}_size"] = mass[..., list(Field).index(field)]
    keys, rows = queries.terms.keys[queries.terms.places.values], queries.terms.places.rows
    for kind, key in zip(_MARKED_KINDS, term_keys("kind:" + pl.Series(_MARKED_KINDS)), strict=True):
        features[f"report_{kind}"] = np.bincount(rows[keys == key], minlength=len(queries))[:, None]
        shared = overlap.pairs[keys[overlap.places] == key]
        features[f"both_{kind}"] = np.bincount(shared, minlength=candidates.size).reshape(candidates.shape)
    return features | {"twins": index.twins[candidates]}


def _effects(index: Index, candidates: Array) -> Features:
    """What a CVE's rating says of the attacker and the harm, which reports mostly put in words."""
    ratings = index.profile.cvss[candidates]
    first = (ratings[..., 0] > 0).argmax(axis=2)
    letters = np.take_along_axis(ratings, first[..., None, None], axis=2)[:, :, 0]
    features = {"cve_local": letters[..., 0] == ord("L")}
    features |= {"cve_unprivileged": letters[..., 2] == ord("N"), "cve_unaided": letters[..., 3] != ord("R")}
    for at, name in enumerate(("confidentiality", "integrity", "availability"), 5):
        features[f"cve_spares_{name}"] = letters[..., at] == ord("N")
    return features


def _rivals(index: Index, candidates: Array) -> Features:
    """How much each candidate resembles the leader, and the leader the runner-up. The shortlist is in order."""
    leaders = index.terms.take(np.maximum(candidates[:, 0], 0))
    pairs, found, fields = kernels.shared_terms(leaders, index.terms, index.fields, candidates)
    day, features = index.profile.day[candidates], {}
    for name, field in ("like_leader", Field.TEXT), ("product_like_leader", Field.PRODUCT):
        weights = index.idf[leaders.values[found]] * (fields & int(field) > 0)
        shared = np.bincount(pairs, weights, candidates.size).reshape(candidates.shape)
        features[name] = _share(shared, shared[:, :1])
    features["days_from_leader"] = np.abs(day - day[:, :1])
    features["same_day"] = (day[:, :, None] == day[:, None, :]).sum(axis=2)
    features["same_product"] = (features["product_like_leader"] > 0.7).sum(axis=1, keepdims=True)
    for name in "like_leader", "product_like_leader", "days_from_leader":
        features[name][:, 0] = features[name][:, 1]
    return features


def _advisory(advisory: Array, candidates: Array, day: Array, scores: Array) -> Features:
    """An advisory's entries are different CVEs, which mostly got their ids and were published together."""
    belief, entries = beliefs(scores), np.bincount(advisory)[advisory, None]
    features = {
        "joint_gain": logit(joint_beliefs(scores, candidates, advisory)) - logit(belief),
        "taken": from_other_entries(belief, candidates, advisory),
    }
    for name, keys in ("day", day), ("month", day // 30), ("ids", candidates // 64):
        others = from_other_entries(belief, keys, advisory) - features["taken"]
        features[f"advisory_{name}"] = _share(others, entries - 1)
    return features | {"entries": entries}


def _leads(features: Features, candidates: Array) -> Features:
    """An empty place counts as a rival that shares nothing, so that a lone candidate leads only by what it has."""
    values = np.array(list(features.values()), np.float32)
    if (candidates < 0).any():
        values = np.where(candidates < 0, np.minimum(values[..., :1], 0), values)
    leads = lead(values.reshape(-1, candidates.shape[1])).reshape(values.shape)
    return dict(zip((f"{name}_lead" for name in features), leads, strict=True))


def _share(part: Array, whole: Array) -> Array:
    return np.where(whole > 1e-4, part / np.maximum(whole, 1e-4), UNKNOWN).astype(np.float32)
