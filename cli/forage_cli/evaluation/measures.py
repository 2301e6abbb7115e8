"""Measures of a run, query by query, and whether two runs differ by more than chance."""

from collections.abc import Mapping, Sequence

import ir_measures
import numpy as np
from ir_measures import AP, RR, P, R, nDCG
from scipy.stats import permutation_test

# Each query's documents with their grades; above 0 is relevant.
Qrels = Mapping[str, Mapping[str, int]]
# Each query's documents, best first.
Run = Mapping[str, Sequence[str]]
# By measure, then by query.
Results = dict[str, dict[str, float]]

_RESAMPLES = 9_999


def measure(qrels: Qrels, run: Run, recall_at: Sequence[int] = (10, 100)) -> Results:
    """MAP, MRR, P@1, P@3, nDCG@10 and R@k. A judged query that the run lacks scores 0."""
    names = {AP: "MAP", RR: "MRR", P @ 1: "P@1", P @ 3: "P@3", nDCG @ 10: "nDCG@10"}
    names |= {R @ k: f"R@{k}" for k in recall_at}
    results = {name: dict.fromkeys(qrels, 0.0) for name in names.values()}
    judged = {query: dict(grades) for query, grades in qrels.items()}
    scored = {query: scores_of(run[query]) for query in qrels if run.get(query)}
    for found in ir_measures.iter_calc(list(names), judged, scored):
        results[names[found.measure]][found.query_id] = found.value
    return results


def scores_of(ranked: Sequence[str]) -> dict[str, float]:
    """trec_eval orders by score and breaks ties its own way, so scores are made from the ranks."""
    return {id: float(len(ranked) - rank) for rank, id in enumerate(ranked)}


def means(results: Results) -> dict[str, float]:
    return {name: float(np.mean(list(values.values()))) for name, values in results.items()}


def p_value(first: Mapping[str, float], second: Mapping[str, float]) -> float:
    """The two-sided, paired randomisation test of the mean over queries. It is seeded, so it repeats."""
    # Queries on which the runs agree cannot change the outcome.
    gaps = np.array([first[query] - second[query] for query in first if first[query] != second[query]])
    if len(gaps) < 2:
        return 1.0
    test = permutation_test(
        (gaps,), np.mean, permutation_type="samples", n_resamples=_RESAMPLES, batch=500, rng=0
    )
    return float(test.pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected for how many runs were compared, as one of many would pass by luck."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(float(p), 1.0) for p in corrected]
