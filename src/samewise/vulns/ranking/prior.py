"""The prior: whether a title reads like that of a flaw with a CVE, or like a setting, an exposure or malware.

It is a logistic regression on the title's words, stored as a Vocabulary of width 1.
"""

from __future__ import annotations

import numpy as np

from samewise.vulns.ranking.associations import Vocabulary
from samewise.vulns.ranking.features import Features
from samewise.vulns.ranking.profile import version_numbers
from samewise.vulns.ranking.queries import Queries
from samewise.vulns.ranking.ragged import Array, Ragged
from samewise.vulns.ranking.terms import Field

NO_PRIOR = Vocabulary(np.empty(0, np.uint64), np.empty((0, 1), np.float32))
_VERSIONED = np.uint64(1)
_NAMED = 0.25  # of the weight of a CVE's product or vendor
_MISFIT = 2
_NEAR = 6  # as the feature `nearness`: within 53 days


def title_words(queries: Queries) -> Ragged:
    """To name a version counts as a word, since a setting holds for any."""
    terms = queries.terms
    kept = (terms.fields & int(Field.TITLE) > 0) & (terms.fields & int(Field.VERSION) == 0)
    versioned = np.flatnonzero(np.diff(version_numbers(queries.titles).starts))
    rows = np.concatenate([terms.places.rows[kept], versioned])
    keys = np.concatenate([terms.keys[terms.places.values[kept]], np.full(len(versioned), _VERSIONED)])
    order = np.argsort(rows, kind="stable")
    return Ragged.of_rows(rows[order], keys[order], len(queries))


def unlisted_odds(prior: Vocabulary, queries: Queries) -> Array:
    """What each report's words add to the log odds that it has no CVE, as a column."""
    return prior.sums(title_words(queries))


def misfit(features: Features, elsewhere: Array) -> Array:
    """The log odds that a candidate loses if the title reads like a setting, and nothing ties it to the product.

    Vendors file scanners' generic findings under their own products, in the scanners' very words. Such pairs are too
    few among the lessons for the trees to learn that a copied text is then no evidence. Nor is a package's name, where
    the CVE is `elsewhere` than in its registry: malware takes the names of well-known libraries.
    """
    named = np.max([features[f"cve_{part}_back"] for part in ("product", "name", "vendor")], axis=0) >= _NAMED
    shared = sum(features[name] for name in ("product", "vendor", "version", "version_in_text")) > 0
    stranger = (elsewhere | (~named & ~shared & (features["nearness"] < _NEAR))) & (features["link"] == 0)
    return np.asarray(_MISFIT * np.maximum(features["unlisted"], 0) * stranger)


def shares_only_a_name(features: Features) -> Array:
    """The report is no more than the name of the candidate's product, and so of no flaw, even if that has but one."""
    beyond = "title_rest", "title_missing", "text_asked", "kind_asked", "version_asked", "link"
    return np.asarray(sum(features[name] for name in beyond) < 1e-3)
