"""Calibrating a matcher: how often strangers reach each score, among the validation people."""

import logging
from dataclasses import replace

import numpy as np

from facesketch.evaluation.scores import mate_ranks
from facesketch.recognition.calibration import Calibration

# The teacher's cosine from which two supposed strangers are taken to be one person with two names.
_SAME_TO_THE_TEACHER = 0.55
_SHARES = np.geomspace(0.99, 2e-5, 14)  # of unrelated faces, at which the tail is stored
_FEWEST_COUNTED = 20  # scores above a level; with fewer, the tail is extrapolated in a line
_MARGIN = 0.2  # deviations added to each level, since other people's tails will differ a little
# The error rates for the limits of `Matcher.same_person`, as shares of the pairs of photos.
_FALSE_NON_MATCH_RATE, _FALSE_MATCH_RATE = 0.003, 1e-5


def _tail(plain, scores):
    """The standardised level above which each of `_SHARES` lies. NaN scores are left out."""
    rows = (row[np.isfinite(row)] for row in scores)
    levels = np.concatenate([plain.standardised(row, row) for row in rows])
    counted = np.quantile(levels, 1 - _SHARES[len(levels) * _SHARES >= _FEWEST_COUNTED])
    step = (counted[-1] - counted[-4]) / 3
    return np.append(counted, counted[-1] + step * np.arange(1, len(_SHARES) - len(counted) + 1))


def _calibration(scores, same_identity, mates, populations):
    """A `Calibration` from Q×G scores, with the highest of the tails of the `populations`.

    same_identity, mates: Q×G; true for a query's own person, and for their other sittings.
    populations: pairs of masks, for the queries and for the gallery.
    """
    unrelated = np.where(same_identity, np.nan, scores)
    mean, spread = np.nanmean(unrelated), np.sqrt(np.nanvar(unrelated, axis=1).mean())
    plain = Calibration(float(mean), float(spread), [], [], scores.shape[1])
    tails = np.array([_tail(plain, unrelated[np.ix_(*chosen)]) for chosen in populations])
    ahead = (mate_ranks(scores, same_identity, mates) - 1) / (~same_identity).sum(axis=1)[
        mates.nonzero()[0]
    ]
    # Each query counts once, however many other photos its person has.
    weights = 1 / mates.sum(axis=1)[mates.nonzero()[0]]
    outranked = np.quantile(
        ahead, np.arange(0.005, 1, 0.01), weights=weights, method="inverted_cdf"
    )
    return replace(
        plain,
        levels=(tails.max(axis=0) + _MARGIN).tolist(),
        log_shares=np.log(_SHARES).tolist(),
        outranked=outranked.tolist(),
    )


def calibrated(matcher, validation, groups, teacher_vectors, photo_scores, sketch_scores):
    """The matcher with its calibrations, from the validation photos' and sketches' scores.

    `groups` gives the FairFace group of each of the gallery's photos, or a blank.
    """
    gallery, calibrations = validation.rows[validation.photos], []
    everybody = np.ones(len(gallery), bool)
    for numbers, scores in (
        (validation.photos, photo_scores),
        (validation.sketches, sketch_scores),
    ):
        queries = validation.rows[numbers]
        same_identity = queries["person"][:, None] == gallery["person"]
        mates = same_identity & (queries["sitting"][:, None] != gallery["sitting"])
        same_identity |= (
            teacher_vectors[queries["photo"]] @ teacher_vectors[validation.photos].T
            > _SAME_TO_THE_TEACHER
        )
        anybody = np.ones(len(numbers), bool)
        populations = [(anybody, everybody), (anybody, groups == "")]
        for group in np.unique(groups[groups != ""]):
            members = groups == group
            populations.append((members if numbers is validation.photos else anybody, members))
        calibrations.append(_calibration(scores, same_identity, mates, populations))
        if numbers is validation.photos:
            usual = calibrations[0]
            limits = (
                np.quantile(scores[mates], _FALSE_NON_MATCH_RATE),
                np.quantile(scores[~same_identity], 1 - _FALSE_MATCH_RATE),
            )
            same_person = tuple(float((limit - usual.mean) / usual.spread) for limit in limits)
    logging.info("two photos differ below %.2f, and are alike above %.2f", *same_person)
    return replace(matcher, calibrations=calibrations, same_person=same_person)
