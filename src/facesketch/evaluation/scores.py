"""From score matrices to the figures that papers report.

A score matrix is queries×gallery, and a higher score means more alike. Unless a function takes
`mates`, query i's true match, its mate, is gallery entry i. A picture in which no face was found
has `NO_FACE` for every score.
"""

import numpy as np
from scipy import stats

NO_FACE = -np.inf


def ranks(scores: np.ndarray) -> np.ndarray:
    """The rank of each query's mate, from 1. A tie counts against it, and no face ranks as inf."""
    genuine = scores.diagonal()
    return np.where(genuine == NO_FACE, np.inf, (scores >= genuine[:, None]).sum(axis=1))


def match_curve(scores: np.ndarray, up_to: int = 10) -> np.ndarray:
    """The cumulative match curve: the percentage of mates within rank 1, 2, … `up_to`."""
    return 100 * (ranks(scores)[:, None] <= np.arange(1, up_to + 1)).mean(axis=0)


def rank_one(scores: np.ndarray) -> float:
    """The percentage of queries whose mate comes first."""
    return float(match_curve(scores, 1)[0])


def verification(scores: np.ndarray, false_accepts: float = 0.001) -> float:
    """The percentage of mates accepted, at the threshold that accepts this share of impostors."""
    impostors = scores[(np.eye(*scores.shape) == 0) & (scores != NO_FACE)]
    threshold = np.quantile(impostors, 1 - false_accepts, method="higher")
    return float(100 * np.mean(scores.diagonal() > threshold))


def distance_scores(queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """Q×G scores that rank by Euclidean distance, from Q×D and G×D vectors."""
    return 2 * queries @ gallery.T - np.square(gallery).sum(axis=1)


def interval(values: np.ndarray) -> float:
    """Half the width of the mean's 95% confidence interval, by Student's t."""
    return float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))


def mate_ranks(scores: np.ndarray, own: np.ndarray, mates: np.ndarray) -> np.ndarray:
    """The rank of each mate among other people's photos alone, in the order of `mates.nonzero()`.

    All three are queries×gallery. `own` is true for every photo of the query's person, and `mates`
    for those of them that are sought.
    """
    queries, photos = np.nonzero(mates)
    strangers = np.where(own, -np.inf, scores)[queries]
    return 1 + (strangers >= scores[queries, photos][:, None]).sum(axis=1)


def by_person(values: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Each person's mean value, so that somebody with many photos counts once."""
    numbers = np.unique(people, return_inverse=True)[1]
    return np.bincount(numbers, values) / np.bincount(numbers)
