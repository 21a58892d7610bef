"""Measure CEAM against the whole catalogue, and whether its score would help the default ranker.

    python benchmarks/cve_ceam.py train CATALOG LINKING MODEL      train it on some training reports of each source
    python benchmarks/cve_ceam.py test CATALOG LINKING MODEL       `cve match --method ceam` on the test reports
    python benchmarks/cve_ceam.py parts CATALOG LINKING MODEL      the network and the search, each alone
    python benchmarks/cve_ceam.py feature CATALOG LINKING MODEL    the ranking forest with and without CEAM's score

LINKING is as for cve_ranking.py. The last two use validation reports: training reports that CEAM was not taught.
"""

from __future__ import annotations

import sys
import zlib
from itertools import chain
from pathlib import Path

import numpy as np
from cve_ranking import answered, measure, source_names

from samewise.vulns import Catalog, Report, train
from samewise.vulns.ceam import blend
from samewise.vulns.ceam.ranking import SCORED, NetworkRanker
from samewise.vulns.ceam.shortlists import Shortlists
from samewise.vulns.ranking import fitting
from samewise.vulns.ranking.associating import fit_associations
from samewise.vulns.ranking.beliefs import lead
from samewise.vulns.ranking.features import learned_features
from samewise.vulns.ranking.lessons import lessons
from samewise.vulns.ranking.queries import advisory_of, blocks
from samewise.vulns.ranking.rank import Question

PER_SOURCE = 750  # reports to teach, and as many to validate on


def divided(folder: Path) -> tuple[list[Report], dict[str, list[Report]]]:
    """The reports to teach, and each source's validation reports, which share no CVE and no advisory with those."""
    halves: dict[str, tuple[list[Report], list[Report]]] = {source: ([], []) for source in source_names(folder)}
    for source, own in halves.items():
        lots = {report: zlib.crc32(repr(advisory_of(report)).encode()) for report in answered(folder, source, "train")}
        for report in sorted(lots, key=lambda report: (lots[report], report.id)):
            own[lots[report] % 2].append(report)
    taught = [report for own, _ in halves.values() for report in own[:PER_SOURCE]]
    seen = {cve for report in taught for cve in report.cve}
    return taught, {name: [x for x in own if seen.isdisjoint(x.cve)][:PER_SOURCE] for name, (_, own) in halves.items()}


def scored(ranker: NetworkRanker, lists: Shortlists) -> np.ndarray:
    """The network's log odds for the candidates, in reading order."""
    everyone = np.arange(len(lists.candidates))
    graphs = (lists.graph(part, ranker.model.vectors) for part in np.array_split(everyone, len(everyone) // SCORED + 1))
    return np.concatenate([ranker.model.matcher.on(graph).score(pairs) for graph, pairs in graphs])


def hits(scores: np.ndarray, candidates: np.ndarray, right: np.ndarray) -> np.ndarray:
    return right[np.arange(len(right)), np.where(candidates >= 0, scores, -np.inf).argmax(axis=1)]


def teach(catalog: Catalog, folder: Path, model: Path) -> None:
    (done := train(divided(folder)[0], catalog, method="ceam")).write(model)
    print(f"reports={done.reports} hits1={done.hits:.3f} precision={done.precision:.3f} recall={done.recall:.3f}")


def test(catalog: Catalog, folder: Path, model: Path) -> None:
    withheld = set((folder / "withheld.txt").read_text().split())
    for source in source_names(folder):
        measure(source, answered(folder, source, "test"), catalog, withheld, model, "ceam")


def parts(catalog: Catalog, folder: Path, model: Path) -> None:
    ranker, allowed = NetworkRanker(catalog, model, "ceam", None), np.append(np.ones(len(catalog.index), bool), False)
    for source, reports in divided(folder)[1].items():
        lists = Shortlists.search([Question(report) for report in reports], catalog, ranker.gazetteer, allowed)
        found = lists.candidates
        right = np.array([np.isin(own, catalog.index.rows_of(x.cve)) for own, x in zip(found, reports, strict=True)])
        right &= found >= 0
        features = blend.features(scored(ranker, lists), found, lists.cues)
        scores = {
            "network": features[..., 0],
            "search": lists.cues @ blend.fitted(lists.cues, found, right),  # fitted in place, which favours it
            "both": features @ ranker.model.blend,
        }
        figures = (f"{name}={hits(own, found, right).mean():.3f}" for name, own in scores.items())
        print(source, f"reports={len(reports)} listed={right.any(axis=1).mean():.3f}", *figures, flush=True)


def feature(catalog: Catalog, folder: Path, model: Path) -> None:
    """The built-in ranker has seen the validation reports, so its first stages are fitted anew on CEAM's reports."""
    ranker, index, (taught, by_source) = NetworkRanker(catalog, model, "ceam", None), catalog.index, divided(folder)
    trust = fitting.fit_trust(first := lessons(taught, index), index)
    screening = fitting.fit_screening([lesson.trusting(trust) for lesson in first], index)

    reports = list(chain(*by_source.values()))
    second = [lesson.trusting(trust) for lesson in lessons(reports, index) if not lesson.thin]
    lists = fitting.Shortlists.of(second, index, screening)
    association = fit_associations(second, index, lists.candidates, lists.features["screening"], lists.right)[1]
    features = lists.features | learned_features(lists.features, association, fitting.fit_prior(second)[1])
    answerable = np.concatenate([lesson.answered for lesson in second])
    days = np.concatenate([lesson.queries.profile.day for lesson in second])
    found, no_cues = lists.candidates, np.empty((*lists.candidates.shape, 0))
    described = Shortlists.of(
        [reports[at] for at in chain(*blocks(reports))], days, found, no_cues, catalog, ranker.gazetteer
    )
    score = blend.features(scored(ranker, described), found, no_cues)[..., 0]

    # A feature of noise shows how far any further feature moves the figures.
    trials, plain = {"without": None, "with": score, "noise": np.random.default_rng(0).permutation(score)}, None
    for name, own in trials.items():
        more = {} if own is None else {"ceam": own.astype(np.float32), "ceam_lead": lead(own).astype(np.float32)}
        held_out = lists.extend(None, fitting.RANKING, features | more, np.zeros(1))[1]
        figures = {
            "hits1": hits(held_out, found, lists.right)[answerable].astype(float),
            "loss": fitting.RANKING.loss(held_out, lists.right)[0],
        }
        plain = plain or figures
        changes = {key: values - plain[key] for key, values in figures.items()}
        shown = (
            f"{key}={figures[key].mean():.4f} ({change.mean():+.4f} ± {1.96 * change.std() / len(change) ** 0.5:.4f})"
            for key, change in changes.items()
        )
        print(name, f"reports={len(reports)}", *shown, flush=True)


if __name__ == "__main__":
    job, catalog_folder, data, model_folder = sys.argv[1:]
    jobs = {"train": teach, "test": test, "parts": parts, "feature": feature}
    jobs[job](Catalog.open(catalog_folder), Path(data), Path(model_folder))
