"""From score matrices to the figures that papers report. Query i belongs to gallery entry i."""

import numpy as np
from scipy import stats


def ranks(scores: np.ndarray) -> np.ndarray:
    """Each query's own entry's rank, from 1. A tie counts against it."""
    return (scores >= scores.diagonal()[:, None]).sum(axis=1)


def match_curve(scores: np.ndarray, up_to: int = 10) -> np.ndarray:
    """The percentage found within each rank."""
    return 100 * (ranks(scores)[:, None] <= np.arange(1, up_to + 1)).mean(axis=0)


def rank_one(scores: np.ndarray) -> float:
    return float(match_curve(scores, 1)[0])


def verification(scores: np.ndarray, false_accepts: float = 0.001) -> float:
    """The percentage of true pairs above the one threshold that admits that share of the false."""
    unrelated = scores[np.eye(len(scores), scores.shape[1]) == 0]
    threshold = np.quantile(unrelated, 1 - false_accepts, method="higher")
    return float(100 * np.mean(scores.diagonal() > threshold))


def distance_scores(queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """Scores that rank by Euclidean distance."""
    return 2 * queries @ gallery.T - np.square(gallery).sum(axis=1)


def interval(values: np.ndarray) -> float:
    """Half the width of the mean's 95% confidence interval."""
    return float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))
