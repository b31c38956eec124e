"""How often an unrelated face would reach a score, and how often the right person is found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

_PRIOR_FACES = 15  # a gallery of this size counts for as much as the fitted mean and spread
_SMALLEST_GALLERY = 20  # photos; among fewer, a chance is called extrapolated
_TAIL_POINTS = 12
_FEWEST_IN_TAIL = 10  # scores above the last point of a fitted tail
# A spread that is estimated from n scores is uncertain, so its square is raised by this over n.
# It is what keeps false leads under 5% in galleries of 20 to 300 validation faces.
_UNCERTAINTY = 12


@dataclass(frozen=True)
class Calibration:
    """The distribution of a matcher's scores between unrelated faces (impostor scores).

    Some sketches resemble everybody, so a score is first standardised to a z-score, by the mean
    and the standard deviation of the same query's other scores. Files store the fields by name.

    mean, spread: the mean and standard deviation of impostor scores in general, as a prior.
    levels, log_shares: the upper tail, as rising z-scores and the log of the share above each.
    faces: the most unrelated faces that those were counted among; 0 if they were not counted.
    outranked: for true matches from another day, evenly spaced quantiles of the share of unrelated
        faces that scored higher.
    """

    mean: float
    spread: float
    levels: Sequence[float]
    log_shares: Sequence[float]
    faces: int
    outranked: Sequence[float] = ()

    @classmethod
    def fit(cls, unrelated: Sequence[np.ndarray]) -> Calibration:
        """From each held-out query's scores against people other than its own."""
        mean = float(np.mean([row.mean() for row in unrelated]))
        spread = float(np.sqrt(np.mean([row.var() for row in unrelated])))
        faces = max(map(len, unrelated))
        plain = cls(mean, spread, [], [], faces)
        z_scores = np.concatenate([plain.standardised(row, row) for row in unrelated])
        shares = np.geomspace(0.99, min(_FEWEST_IN_TAIL / len(z_scores), 0.1), _TAIL_POINTS)
        return cls(
            mean, spread, np.quantile(z_scores, 1 - shares).tolist(), np.log(shares).tolist(), faces
        )

    def unmeasured(self) -> Calibration:
        """A copy to use as a guess, for a kind of query or a matcher that it was not fitted to."""
        return replace(self, faces=0, outranked=())

    def score_at(self, z_score: float) -> float:
        """The score that has this z-score, for a typical query."""
        return self.mean + z_score * self.spread

    def standardised(self, scores: np.ndarray, sample: np.ndarray) -> np.ndarray:
        """The z-scores of `scores`, for a query whose scores over the gallery include `sample`."""
        others = np.sort(sample)[:-1]  # the best may be the person sought
        count = len(others) + _PRIOR_FACES
        mean = (others.sum() + _PRIOR_FACES * self.mean) / count
        variance = (np.square(others - mean).sum() + _PRIOR_FACES * self.spread**2) / count
        return (scores - mean) / np.sqrt(variance * (1 + _UNCERTAINTY / count) + 1e-12)

    def chances(self, scores: np.ndarray, sample: np.ndarray, searched: int) -> np.ndarray:
        """How often the best of `searched` unrelated faces would reach each of `scores`.

        `sample` holds the query's scores against some or all of them.
        """
        z_scores = self.standardised(scores, sample)
        # Beyond its last point the log of the tail is extended linearly, which overstates a chance.
        slope = (self.log_shares[-1] - self.log_shares[-4]) / (
            self.levels[-1] - self.levels[-4] + 1e-9
        )
        further = np.maximum(z_scores - self.levels[-1], 0)
        share = np.exp(np.interp(z_scores, self.levels, self.log_shares) + slope * further)
        return -np.expm1(searched * np.log1p(-share))

    def hit_rate(self, top: int, searched: int) -> float | None:
        """How often a photo from another day is among the first `top` of `searched`, if known."""
        if not self.outranked or searched > self.faces + 1:
            return None
        return float(np.mean(np.multiply(self.outranked, searched - 1) < top - 0.5))

    def limits(self, searched: int) -> dict[str, bool]:
        """Each way for a search to lie beyond what was measured, and whether this one does."""
        most = self.faces + 1
        return {
            "they were not measured for this matcher and kind of query": not self.faces,
            f"they were measured among at most {most} photos": 1 < most < searched,
            f"fewer than {_SMALLEST_GALLERY} photos were searched": searched < _SMALLEST_GALLERY,
        }
